package pdfium

import "github.com/trawlfleet/trawl/internal/page/pdf/layout"

const maxTagDepth = 128 // PDFium reads no deeper

// readTags notes where each piece of the page's content is in the file's tree of structure.
func (r *pageReader) readTags() {
	if !r.isTagged {
		return
	}
	r.tags = map[int]*layout.Tag{}
	tree := r.call("FPDF_StructTree_GetForPage", r.page)
	var elements int
	for index := range r.count("FPDF_StructTree_CountChildren", tree) {
		r.readElement(r.call("FPDF_StructTree_GetChildAtIndex", tree, index), layout.Tag{}, 0, &elements)
	}
	r.call("FPDF_StructTree_Close", tree)
}

func (r *pageReader) readElement(element handle, tag layout.Tag, depth int, elements *int) {
	if element == 0 || depth == maxTagDepth || *elements == maxPageParts {
		return
	}
	*elements++
	id := *elements
	role := r.callText("FPDF_StructElement_GetType", element)
	switch role {
	case "H1", "H2", "H3", "H4", "H5", "H6":
		tag.Block, tag.Heading = id, int(role[1]-'0')
	case "P", "Caption":
		tag.Block = id
	case "LI":
		tag.Block, tag.Item = id, id
	case "Table":
		tag = layout.Tag{Table: id}
	case "TR":
		tag.Row = id
	case "TD", "TH":
		tag.Cell, tag.IsHeaderCell = id, role == "TH"
	}
	children := r.count("FPDF_StructElement_CountChildren", element)
	for index := range children {
		if role == "TR" {
			tag.Column, tag.Columns = int(index), int(children)
		}
		if child := r.call("FPDF_StructElement_GetChildAtIndex", element, index); child != 0 {
			r.readElement(child, tag, depth+1, elements)
		} else if content := r.callInt("FPDF_StructElement_GetChildMarkedContentID", element, index); content >= 0 {
			r.tags[content] = &tag
		}
	}
}

// tagOf returns the tag of a text object, or nil.
func (r *pageReader) tagOf(object handle) *layout.Tag {
	if !r.isTagged {
		return nil
	}
	if content := r.callInt("FPDFPageObj_GetMarkedContentID", object); content >= 0 {
		return r.tags[content]
	}
	const artifactKey = -1
	for index := range r.count("FPDFPageObj_CountMarks", object) {
		if !r.isArtifact(r.call("FPDFPageObj_GetMark", object, index)) {
			continue
		}
		if r.tags[artifactKey] == nil {
			r.tags[artifactKey] = &layout.Tag{IsArtifact: true}
		}
		return r.tags[artifactKey]
	}
	return nil
}

func (r *pageReader) isArtifact(mark handle) bool {
	const name = "A\x00r\x00t\x00i\x00f\x00a\x00c\x00t\x00\x00\x00" // in UTF-16
	const size = uint64(len(name))
	return r.callBool("FPDFPageObjMark_GetName", mark, r.slot(1), size, r.slot(0)) &&
		uint64(r.integer(0)) == size && string(r.view(r.slot(1), size)) == name
}
