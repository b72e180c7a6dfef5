package document

import (
	"path"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// formulaObjects returns the folders of the archive that hold a formula.
func formulaObjects(manifest *element) map[string]bool {
	folders := map[string]bool{}
	for entry := range manifest.all("file-entry") {
		if entry.attr("media-type") == openDocumentPrefix+"formula" {
			folders[path.Clean(entry.attr("full-path"))] = true
		}
	}
	return folders
}

// formulaIn returns the MathML of a frame, or nil if the frame holds something else.
func (o *odf) formulaIn(frame *element) *element {
	object := frame.child("object")
	if folder := path.Clean(object.attr("href")); o.formulas[folder] {
		return o.archive.xml(path.Join(folder, odfContent))
	}
	return object.child("math")
}

// copyMathML copies what a formula shows. It leaves out annotations, which repeat that in the editor's own language.
func (b *builder) copyMathML(parent *html.Node, e *element) {
	if e == nil || !b.ok() {
		return
	}
	switch e.name {
	case "":
		b.text(parent, e.text)
	case "math", "semantics", "mi", "mn", "mo", "ms", "mtext", "mspace", "mrow", "mfrac", "msqrt", "mroot", "mstyle", "mpadded",
		"mphantom", "mfenced", "menclose", "msub", "msup", "msubsup", "munder", "mover", "munderover", "mmultiscripts",
		"mprescripts", "none", "mtable", "mtr", "mtd":
		copied := b.add(parent, atom.Math)
		copied.DataAtom, copied.Data, copied.Namespace = atom.Lookup([]byte(e.name)), e.name, "math"
		for _, name := range [...]string{"mathvariant", "open", "close", "accent", "linethickness"} {
			if value := e.attr(name); value != "" {
				b.set(copied, name, value)
			}
		}
		for _, child := range e.children {
			b.copyMathML(copied, child)
		}
	}
}
