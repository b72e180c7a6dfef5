package recipe

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math/bits"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
	"github.com/trawlfleet/trawl/internal/job/literal"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// Thresholds of likeness between a page and a template.
const (
	minLikenessSameURL  = 0.45 // a page may belong to a template whose URLs have its shape
	minLikenessOtherURL = 0.6  // a page may belong under any URL, or when it shares only some rules
	minLikenessNoMatch  = 0.75 // a template with no match may be trusted to skip the page
	nearlyIdentical     = 0.9  // a different answer does not mean a different template
	sameURLBonus        = 0.15
	shiftMargin         = 0.2 // a page may differ this much more than any lesson did, and go unchecked
)

const (
	maxLayouts = 6
	maxURLs    = 16
	// With manyURLs shapes, a template's URLs say nothing about it, as with /{author}/{title}.
	manyURLs = 3
	anyURL   = "/**"
)

// A layout is the structure of a page without its content: a set with a bit for
// each pair of parent and child, by tag and lasting names, for each label, and for
// each state of a control.
// How often a pair occurs does not count, so lists of any length look alike.
type layout [32]uint64

func layoutOf(doc *dom.Doc) (l layout) {
	own := make([]uint64, len(doc.Elements))
	for i, e := range doc.Elements {
		own[i] = hashOfNames(e.Node)
		if e.Struck {
			own[i]++
		}
		l.add(own[i] + 31*own[e.Parent])
		if htmltree.IsControl(e.Node) {
			if state := htmltree.State(e.Node); state != "" {
				l.add(hash(own[i], state))
			}
		}
	}
	for run := range doc.Runs {
		if label := rule.Label(doc, run); label != "" {
			l.add(hash(1, label))
		}
	}
	return l
}

// hashOfNames identifies an element by its tag and its lasting names.
func hashOfNames(n *html.Node) uint64 {
	sum := hash(0, n.Data)
	for _, a := range n.Attr {
		if a.Key != "class" && a.Key != "id" && a.Key != "itemprop" {
			continue
		}
		for name := range strings.FieldsSeq(a.Val) {
			if stem := dom.Stem(name); stem != "" {
				sum += hash(0, stem) // a sum, since their order means nothing
			}
		}
	}
	return sum
}

// hash is FNV-1a, which unlike maphash is the same in every process.
func hash(seed uint64, text string) uint64 {
	h := 14695981039346656037 + seed
	for i := range len(text) {
		h = (h ^ uint64(text[i])) * 1099511628211
	}
	return h
}

// scatter spreads a hash over all 64 bits, as SplitMix64 does.
func scatter(h uint64) uint64 {
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

func (l *layout) add(feature uint64) {
	bit := scatter(feature) % uint64(len(l)*64)
	l[bit/64] |= 1 << (bit % 64)
}

// likeness is the Jaccard index: 1 for equal layouts, 0 for those that share nothing.
func (l *layout) likeness(other *layout) float64 {
	var both, either int
	for i := range l {
		both += bits.OnesCount64(l[i] & other[i])
		either += bits.OnesCount64(l[i] | other[i])
	}
	return float64(both) / float64(max(either, 1))
}

func (l layout) union(other *layout) layout {
	for i := range l {
		l[i] |= other[i]
	}
	return l
}

// MarshalText writes the layout in base64.
func (l layout) MarshalText() ([]byte, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, l)
	return base64.StdEncoding.AppendEncode(nil, raw), err
}

// UnmarshalText reads what MarshalText wrote.
func (l *layout) UnmarshalText(text []byte) error {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	_, short := binary.Decode(raw, binary.LittleEndian, l)
	return errors.Join(err, short)
}

var sectionName = regexp.MustCompile(`^[A-Za-z]{1,20}([-_.][A-Za-z]{1,20})?$`)

// urlShape returns the glob for a URL's section and depth: "/p/*" for /p/dune-1965.
func urlShape(u *url.URL) string {
	segments := strings.Split(strings.Trim(u.Path, "/"), "/")
	isNested := len(segments) > 1
	for i, segment := range segments {
		if segment != "" && (i > 0 || !isNested && u.RawQuery == "" || !sectionName.MatchString(segment)) {
			segments[i] = "*"
		}
	}
	const maxDepth = 16
	if len(segments) > maxDepth {
		segments = append(segments[:maxDepth], "**")
	}
	return "/" + strings.Join(segments, "/")
}

// A pageView is a page with the features by which it is matched to a template.
type pageView struct {
	*dom.Doc
	url    *url.URL
	shape  string
	layout layout
	words  *literal.Haystack // made on first use
}

func newPageView(doc *dom.Doc) *pageView {
	u, err := url.Parse(doc.Page.URL)
	if err != nil {
		u = &url.URL{}
	}
	return &pageView{Doc: doc, url: u, shape: urlShape(u), layout: layoutOf(doc)}
}
