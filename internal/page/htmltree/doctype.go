package htmltree

import (
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A doctype is what the library makes of one.
type doctype struct {
	name        string
	identifiers []html.Attribute
	quirks      bool
}

// commonDoctypes has those of nearly all pages, since to ask the library costs as much as a small page does.
var commonDoctypes = sync.OnceValue(func() map[string]doctype {
	known := map[string]doctype{}
	for _, markup := range []string{
		`<!DOCTYPE html>`,
		`<!DOCTYPE HTML>`,
		`<!doctype html>`,
		`<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Transitional//EN" "http://www.w3.org/TR/xhtml1/DTD/xhtml1-transitional.dtd">`,
		`<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Strict//EN" "http://www.w3.org/TR/xhtml1/DTD/xhtml1-strict.dtd">`,
		`<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN" "http://www.w3.org/TR/html4/loose.dtd">`,
	} {
		if d, ok := probeDoctype(markup); ok {
			known[markup] = d
		}
	}
	return known
})

func readDoctype(markup string) (d doctype, ok bool) {
	if d, ok := commonDoctypes()[markup]; ok {
		return d, true
	}
	return probeDoctype(markup)
}

// probeDoctype asks the library, which has the long list of those that mean quirks.
func probeDoctype(markup string) (d doctype, ok bool) {
	probe, err := html.Parse(strings.NewReader(markup + "<p><table>"))
	if err != nil {
		return doctype{}, false
	}
	declared, body := probe.FirstChild, probe.LastChild.LastChild
	return doctype{declared.Data, declared.Attr, body.LastChild.DataAtom == atom.P}, true
}
