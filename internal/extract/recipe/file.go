package recipe

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
	"github.com/trawlfleet/trawl/internal/job/shape"
)

// A file is a book as people see it.
type file struct {
	Format int `json:"format"`
	Subject
	// Selects is the model's word on whether the prompt picks among like pages.
	Selects *bool        `json:"selects,omitempty"`
	Recipes []fileRecipe `json:"recipes"`
}

type fileRecipe struct {
	Name    string                 `json:"name"`
	URLs    []string               `json:"urls,omitempty"`
	Render  Render                 `json:"render,omitempty"`
	NoMatch bool                   `json:"no_match,omitempty"`
	Where   string                 `json:"where,omitempty"`
	Fields  map[string]fieldRecipe `json:"fields,omitempty"`
}

// Export returns the named recipes, or all that are in use, as a file for people
// to read and edit.
func (b *Book) Export(names ...string) ([]byte, error) {
	templates := slices.DeleteFunc(slices.Clone(b.Templates), func(t *template) bool {
		return !t.hasRecipe() || t.NoMatch && (b.mayHide(t) || !b.maySkip(t))
	})
	if len(names) > 0 {
		templates = nil
	}
	for _, name := range names {
		t := b.find(name)
		if t == nil {
			return nil, fmt.Errorf("there is no recipe named %q", name)
		}
		if !t.hasRecipe() && !t.Imported {
			return nil, fmt.Errorf("%s has no recipe to show: it is %s", name, t.State)
		}
		templates = append(templates, t)
	}
	f := file{Format: Format, Subject: b.Subject, Recipes: []fileRecipe{}}
	if b.Selection.Said > 0 {
		f.Selects = new(b.maySelect())
	}
	for _, t := range templates {
		r := fileRecipe{t.name(), t.URLs, t.Render, t.NoMatch, t.trustedWhere(), map[string]fieldRecipe{}}
		for pointer, field := range t.Fields {
			r.Fields[pointer] = field.exported()
		}
		f.Recipes = append(f.Recipes, r)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // selectors are full of ">"
	encoder.SetIndent("", "  ")
	err := encoder.Encode(f)
	return out.Bytes(), err
}

// exported leaves out the rules that go by position and only second an anchored one
// which has read every value. They disagree with it on odd pages. A learned recipe
// then drops them, but an imported one is never mended, and may have no model to ask.
func (f *field) exported() fieldRecipe {
	if f.Model {
		return fieldRecipe{Model: true}
	}
	recipe := f.fieldRecipe
	if len(f.Rules) > 1 && f.Rules[0].Always && f.Rules[0].IsAnchored() {
		seconds := slices.DeleteFunc(slices.Clone(f.Rules[1:]), func(r *rule.Rule) bool { return r.Family() == rule.Positional })
		recipe.Rules = slices.Concat(f.Rules[:1], seconds)
	}
	return recipe
}

// mayHide reports whether "no match" for t's URLs would cover matches that no
// recipe reads. A file goes by URLs alone, having no layouts to tell them apart.
func (b *Book) mayHide(t *template) bool {
	return slices.ContainsFunc(b.Templates, func(other *template) bool {
		return !other.NoMatch && !other.hasRecipe() && t.sharesURLWith(other)
	})
}

// Import reads a file that [Book.Export] or a person wrote. Its recipes are in
// use at once. They are audited, but never rewritten.
func Import(data []byte) (*Book, error) {
	if len(data) > 4*MaxBytes {
		return nil, fmt.Errorf("the file is larger than the limit of %d KiB", 4*MaxBytes>>10)
	}
	var f file
	if err := decodeStrictly(data, &f); err != nil {
		return nil, err
	}
	if err := checkFormat(f.Format); err != nil {
		return nil, err
	}
	switch {
	case f.Site == "" || strings.ContainsAny(f.Site, "/ "):
		return nil, errors.New(`site: must be a host, such as "shop.example"`)
	case len(f.Recipes) == 0:
		return nil, errors.New("recipes: there are none")
	}
	b, err := New(f.Site, f.Prompt, f.Schema)
	if err != nil {
		return nil, err
	}
	b.noteSelection(Lesson{Selects: f.Selects}, true)
	b.Selection.Asked = b.Selection.Said
	for i, r := range f.Recipes {
		if r.Where != "" && (f.Prompt == "" || f.Selects == nil || !*f.Selects || r.NoMatch) {
			return nil, fmt.Errorf(`recipes[%d]: where: needs "fields", and a file with a prompt and "selects":true`, i)
		}
		if err := b.add(r); err != nil {
			return nil, fmt.Errorf("recipes[%d]: %w", i, err)
		}
	}
	return b, b.checkRoom()
}

func (b *Book) add(r fileRecipe) error {
	id, version := splitName(r.Name)
	switch {
	case id == "":
		return fmt.Errorf("name: is missing; write one such as %q", b.Site+"/product")
	case b.find(id) != nil:
		return fmt.Errorf("name: %q is used twice", id)
	case r.Render != RenderUnknown && r.Render != RenderHelps && r.Render != RenderUseless:
		return fmt.Errorf(`render: is %q, and must be "yes" or "no"`, r.Render)
	case r.NoMatch && (len(r.Fields) > 0 || len(r.URLs) == 0):
		return errors.New(`no_match: needs "urls", and no "fields"`)
	}
	t := &template{
		ID: id, Version: max(version, 1), State: Active, Imported: true,
		URLs: r.URLs, Render: r.Render, NoMatch: r.NoMatch, Fields: map[string]*field{},
	}
	for pointer, f := range r.Fields {
		t.Fields[pointer] = &field{fieldRecipe: f}
	}
	if r.Where != "" {
		t.Filter = filter{Where: r.Where, Passed: minAgreements, Failed: minAgreements}
	}
	if err := t.compile(b.Schema, b.slots); err != nil {
		return err
	}
	if !t.NoMatch {
		if err := checkCovers(t, b.slots); err != nil {
			return err
		}
	}
	b.Templates, b.Versions = append(b.Templates, t), max(b.Versions, t.Version)
	return nil
}

// checkCovers refuses a recipe that would leave a field null by oversight.
func checkCovers(t *template, slots rule.SlotList) error {
	remaining, reads := t.remaining(slots), false
	for _, slot := range slots {
		f := t.Fields[slot.Pointer]
		if f == nil || len(f.Rules) == 0 && !f.Optional && !f.Model {
			return fmt.Errorf(`fields[%q]: needs "rules", or else "optional" or "model"`, slot.Pointer)
		}
		reads = reads || len(f.Rules) > 0 && !slices.Contains(remaining, shape.Top(slot.Pointer))
	}
	if !reads {
		return errors.New("fields: none is read by rules")
	}
	return nil
}

func (b *Book) checkRoom() error {
	const limit = MaxBytes - roomBytes
	if len(b.Templates) > MaxTemplates || sizeOf(b.state) > limit {
		return fmt.Errorf("recipes: they pass the limit of %d recipes or %d KiB for one site, prompt and schema", MaxTemplates, limit>>10)
	}
	return nil
}

// Adopt takes over the recipes of an imported book. Each replaces any of the
// same name, under a new version. After an error, b must be discarded.
func (b *Book) Adopt(imported *Book) error {
	if b.Key() != imported.Key() {
		return errors.New("the recipes are for another site, prompt or schema")
	}
	for _, t := range imported.Templates {
		own := *t // its fields are shared, and never change
		if b.Forget(t.ID) {
			own.Version = max(t.Version, b.Versions+1)
		}
		b.Templates, b.Versions = append(b.Templates, &own), max(b.Versions, own.Version)
	}
	if imported.Selection.Said > 0 && !b.isKnownToSelect() {
		b.Selection = imported.Selection
	}
	b.shrink()
	return b.checkRoom()
}
