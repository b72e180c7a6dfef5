package document

import (
	"cmp"
	"path"
)

const packageRelationships = "_rels/.rels"

// A part is one XML file of a DOCX, XLSX or PPTX file, with what it refers to.
type part struct {
	name string
	root *element
	relationships
}

// relationships lead from a part to other parts and to the web.
type relationships struct {
	links  map[string]string // URLs, by id
	byID   map[string]string // names of parts
	byKind map[string]string // the first part of each kind, such as "styles"
}

func (a *archive) part(name string) *part {
	return &part{name: name, root: a.xml(name), relationships: a.relationships(name)}
}

// related returns the first part of a kind that rels lead to. It is empty if they lead to none.
func (a *archive) related(rels relationships, kind string) *part {
	name := rels.byKind[kind]
	if name == "" {
		return &part{}
	}
	return a.part(name)
}

// relationships returns those of a part. Those of the archive itself have the name "".
func (a *archive) relationships(name string) relationships {
	rels := relationships{links: map[string]string{}, byID: map[string]string{}, byKind: map[string]string{}}
	folder, file := path.Split(name)
	for rel := range a.optionalXML(folder + "_rels/" + file + ".rels").all("Relationship") {
		id, kind, target := rel.attr("Id"), path.Base(rel.attr("Type")), rel.attr("Target")
		if rel.attr("TargetMode") == "External" {
			rels.links[id] = target
			continue
		}
		rels.byID[id] = resolvePart(name, target)
		rels.byKind[kind] = cmp.Or(rels.byKind[kind], rels.byID[id])
	}
	return rels
}

// target returns the URL of a hyperlink element, or "". anchor is the place in that page, if any.
func (rels relationships) target(link *element, anchor string) string {
	url := rels.links[link.attr("r:id")]
	if url != "" && anchor != "" {
		return url + "#" + anchor
	}
	return url
}

// readOfficeXML reads a DOCX, XLSX or PPTX file, and returns its media type.
func (r reader) readOfficeXML() string {
	rels := r.archive.relationships("")
	name := rels.byKind["officeDocument"]
	if name == "" || path.Ext(name) == ".bin" {
		r.fail(errOtherArchive)
		return ""
	}
	core := r.archive.optionalXML(rels.byKind["core-properties"])
	r.describe(properties{
		title:       core.child("title").content(),
		author:      core.child("creator").content(),
		description: cmp.Or(core.child("description").content(), core.child("subject").content()),
		keywords:    core.child("keywords").content(),
		language:    core.child("language").content(),
		created:     core.child("created").content(),
		modified:    core.child("modified").content(),
	})
	main := r.archive.part(name)
	if !r.ok() {
		return ""
	}
	switch main.root.name {
	case "document":
		r.readDOCX(main)
		return docxType
	case "workbook":
		r.readXLSX(main)
		return xlsxType
	case "presentation":
		r.readPPTX(main)
		return pptxType
	}
	r.fail(errOtherArchive)
	return ""
}

// chosen returns one branch of an AlternateContent, whose branches all say the same.
func chosen(alternatives *element) *element {
	return cmp.Or(alternatives.child("Choice"), alternatives.child("Fallback"))
}
