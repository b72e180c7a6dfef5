// Package proof owns the file that shows where a result's values stand on its archived page.
//
// The file is written afresh from the page's text and structure. No attribute, style or address of the
// page reaches it, so there is nothing to load or to run, and no sanitiser has to be right.
package proof

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/capture"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Policy is the content security policy of a proof. The file holds it too.
const Policy = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"

//go:embed proof.html
var layout string

// A Loader returns the page at an address as its job has read it, and the capture that it is from.
type Loader func(address string) (*page.Page, *capture.Capture, error)

// A value is one of a result's, with what is known of its place.
type value struct {
	Number         int
	Pointer, Value string
	tasks.Evidence
	// IsMarked is set once its evidence has been found in the page.
	IsMarked bool
}

// A section is one page. Only a site's record has several.
type section struct {
	URL        string
	Time       string
	IsRendered bool
	Body       template.HTML
}

// Write writes the proof of a result. It writes nothing if a page cannot be loaded.
func Write(out io.Writer, r *tasks.Result, load Loader) error {
	values, own := valuesOf(r), cmp.Or(r.FinalURL, r.URL)
	byPage := map[string][]*value{}
	for _, v := range values {
		if v.Text != "" {
			address := cmp.Or(v.URL, own)
			byPage[address] = append(byPage[address], v)
		}
	}
	if len(byPage) == 0 {
		byPage[own] = nil
	}
	var sections []section
	for _, address := range slices.Sorted(maps.Keys(byPage)) {
		p, c, err := load(address)
		if err != nil {
			return err
		}
		sections = append(sections, section{
			URL: secret.MaskQuery(address), Time: c.Time.UTC().Format(time.RFC3339), IsRendered: c.Rendering != nil,
			Body: template.HTML(render(p, byPage[address])), //nolint:gosec // render escapes all that it takes from the page
		})
	}
	file, err := template.New("proof").Parse(layout)
	if err != nil {
		return err
	}
	title := cmp.Or(r.Title, secret.MaskQuery(r.URL))
	return file.Execute(out, map[string]any{"Policy": Policy, "Title": title, "Result": r, "Values": values, "Sections": sections})
}

// valuesOf returns the values of a result's data, each with its evidence if it has any.
func valuesOf(r *tasks.Result) (values []*value) {
	data, _ := shape.Decode(r.Data) // no data is null
	for leaf := range new(shape.Shape).Leaves(data) {
		text := fmt.Sprint(leaf.Value)
		values = append(values, &value{Number: len(values) + 1, Pointer: leaf.Pointer, Value: text, Evidence: r.Evidence[leaf.Pointer]})
	}
	return values
}

// Anchor returns the id of the value's mark, so that a link can lead there.
func (v *value) Anchor() string { return cmp.Or(v.Pointer, "/") }
