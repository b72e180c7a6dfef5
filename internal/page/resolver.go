package page

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxLinkBytes bounds what a long base can add to a page's references.
const maxLinkBytes = 64 << 20

var contactLink = regexp.MustCompile(`^(?i:mailto|tel):`)

// A resolver makes one page's references absolute.
type resolver struct {
	base     weburl.Base
	baseSize int
	isInFile bool              // the page is a local file
	query    encoding.Encoding // nil for UTF-8
	known    map[string]string // "" for what is not http or https
}

// newResolver takes the page's URL, the href of its base if any, and its encoding.
func newResolver(pageURL, baseRef string, enc encoding.Encoding) (*resolver, error) {
	base, err := weburl.NewBase(pageURL)
	if err != nil {
		return nil, err
	}
	r := &resolver{base: base, baseSize: len(pageURL), isInFile: strings.HasPrefix(pageURL, "file:"), known: map[string]string{}}
	if baseRef != "" {
		if u, err := base.Resolve(baseRef); err == nil {
			r.base, _ = weburl.NewBase(u.String()) // it has just been parsed
			r.baseSize = len(u.String())
		}
	}
	if name, _ := htmlindex.Name(enc); !strings.HasPrefix(name, "utf-") && name != "replacement" {
		r.query = enc
	}
	return r, nil
}

func (r *resolver) checkSize(references int) error {
	if references*r.baseSize > maxLinkBytes {
		return tasks.Errorf(tasks.CodeTooLarge, "the page's links come to more than the limit of %d MiB", maxLinkBytes>>20)
	}
	return nil
}

// resolve returns ref without its fragment, or "" if it is not http or https.
func (r *resolver) resolve(ref string) string {
	ref, _, _ = strings.Cut(ref, "#")
	link, ok := r.known[ref]
	if !ok {
		link = r.base.Href(r.encodeQuery(ref))
		r.known[ref] = link
	}
	return link
}

// route is resolve, but keeps a fragment that names a page of an application.
func (r *resolver) route(ref string) string {
	ref = strings.TrimSpace(ref)
	path, fragment, _ := strings.Cut(ref, "#")
	if strings.HasPrefix(strings.TrimPrefix(fragment, "!"), "/") {
		return r.base.Href(r.encodeQuery(path) + "#" + fragment)
	}
	if path == "" {
		return ""
	}
	return r.resolve(path)
}

// display returns ref as a reader may be given it, or "" if it is not safe to.
func (r *resolver) display(ref string) string {
	link := r.resolve(ref)
	if link == "" && contactLink.MatchString(ref) && len(ref) <= weburl.MaxLength {
		return ref
	}
	if link == "" && r.isInFile && isRelativePath(ref) {
		return ref // the page has no address on the web that it could be made absolute with
	}
	if _, fragment, _ := strings.Cut(ref, "#"); link != "" && fragment != "" {
		return link + "#" + fragment
	}
	return link
}

// isRelativePath reports whether ref names another file, with no scheme and no host.
func isRelativePath(ref string) bool {
	u, err := url.Parse(ref)
	return err == nil && u.Scheme == "" && u.Host == "" && u.Path != "" && len(ref) <= weburl.MaxLength && !strings.ContainsAny(ref, `\:`)
}

// encodeQuery writes a query in the page's own encoding, as browsers do and as
// the page's server expects.
func (r *resolver) encodeQuery(ref string) string {
	path, query, _ := strings.Cut(ref, "?")
	if r.query == nil || len(query) == utf8.RuneCountInString(query) {
		return ref
	}
	out := []byte(path + "?")
	encoder := r.query.NewEncoder()
	for _, c := range query {
		if c < utf8.RuneSelf {
			out = append(out, byte(c))
			continue
		}
		encoded, err := encoder.String(string(c))
		if err != nil {
			out = fmt.Appendf(out, "%%26%%23%d%%3B", c)
			continue
		}
		for _, b := range []byte(encoded) {
			if b > '#' && b < 0x7F {
				out = append(out, b)
			} else {
				out = fmt.Appendf(out, "%%%02X", b)
			}
		}
	}
	return string(out)
}
