package document

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

// xml returns the root element of a part. A part that is missing or damaged fails the conversion.
func (a *archive) xml(name string) *element { return a.stream(name, "", nil) }

// optionalXML is xml for a part that a file need not have.
func (a *archive) optionalXML(name string) *element {
	if !a.has(name) {
		return nil
	}
	return a.xml(name)
}

// stream is xml for a large part. Each element named record is passed to take, and left out of the tree.
func (a *archive) stream(name, record string, take func(*element)) *element {
	text := a.text(name)
	for piece := range bytes.SplitSeq(text, []byte("<")) {
		if len(piece) > maxTokenBytes {
			a.fail(errLongToken) // the decoder would hold all of a tag's attributes before they could be counted
		}
	}
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil } // it is UTF-8 by now

	open := []*element{{}}
	for a.ok() {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			a.fail(damaged("its part %q is empty", name))
		} else if err != nil {
			a.fail(damaged("%q: %v", name, err))
		}
		current := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			open = append(open, a.newElement(token, len(open)))
		case xml.CharData:
			a.count(0, 1)
			current.children = append(current.children, &element{text: string(token)})
		case xml.EndElement:
			open = open[:len(open)-1]
			parent := open[len(open)-1]
			switch {
			case len(open) == 1:
				return current
			case current.name == record:
				take(current)
			default:
				parent.children = append(parent.children, current)
			}
		}
	}
	return nil
}

func (a *archive) newElement(tag xml.StartElement, depth int) *element {
	if depth > maxXMLDepth {
		a.fail(errTooDeep)
	}
	a.count(1, len(tag.Attr))
	e := &element{name: tag.Name.Local, attributes: make([]attribute, 0, len(tag.Attr))}
	for _, attr := range tag.Attr {
		switch {
		case attr.Name.Space == "xmlns":
		case strings.HasSuffix(attr.Name.Space, "/relationships"): // a slide has both id and r:id
			e.attributes = append(e.attributes, attribute{"r:" + attr.Name.Local, attr.Value})
		default:
			e.attributes = append(e.attributes, attribute{attr.Name.Local, attr.Value})
		}
	}
	return e
}

func (a *archive) count(elements, values int) {
	a.elements += elements
	a.values += values
	if a.elements > maxXMLElements || a.values > maxXMLValues {
		a.fail(errTooMuchXML)
	}
}
