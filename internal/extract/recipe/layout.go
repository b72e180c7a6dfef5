package recipe

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math/bits"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
	"github.com/trawlfleet/trawl/internal/job/literal"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// Thresholds of likeness between a page and a template.
const (
	kinUnderSameURL  = 0.45 // enough to belong, if their URLs have one shape
	kinUnderOtherURL = 0.6  // or if they share only some rules
	closeKin         = 0.75 // enough to say "no match" of a page
	sameURLBonus     = 0.15
	twin             = 0.9 // so alike that a different answer does not mean a different template
	shiftMargin      = 0.2 // how much stranger than any lesson a page may be, unchecked
)

const (
	maxLayouts = 6
	maxURLs    = 16
	// manyURLs is so many shapes that they say nothing, as with /{author}/{title}.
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

// A visit is a page, with what places it among templates.
type visit struct {
	*dom.Doc
	url    *url.URL
	shape  string
	layout layout
	words  *literal.Haystack // made on first use
}

func newVisit(doc *dom.Doc) *visit {
	u, err := url.Parse(doc.Page.URL)
	if err != nil {
		u = &url.URL{}
	}
	return &visit{Doc: doc, url: u, shape: urlShape(u), layout: layoutOf(doc)}
}

// A resemblance is how a page stands to a template.
type resemblance struct {
	*template
	likeness float64
	sameURL  bool
}

func (k resemblance) score() float64 {
	if k.sameURL {
		return k.likeness + sameURLBonus
	}
	return k.likeness
}

// similarTemplates returns the learned templates that a page may belong to, likeliest first.
func (b *Book) similarTemplates(v *visit) (kin []resemblance) {
	for _, t := range b.Templates {
		k := resemblance{template: t, sameURL: slices.Contains(t.URLs, v.shape)}
		for i := range t.Layouts {
			k.likeness = max(k.likeness, v.layout.likeness(&t.Layouts[i]))
		}
		if k.likeness >= kinUnderOtherURL || k.sameURL && k.likeness >= kinUnderSameURL {
			kin = append(kin, k)
		}
	}
	slices.SortStableFunc(kin, func(a, b resemblance) int { return cmp.Compare(b.score(), a.score()) })
	return kin
}

// shift says how a page departs from all that its template was taught with, if it does.
func (k resemblance) shift(v *visit) string {
	switch {
	case !k.sameURL && !slices.Contains(k.URLs, anyURL):
		return "the URL has a new shape"
	case k.likeness < 1-k.Spread-shiftMargin, k.NoMatch && k.likeness < closeKin:
		return "the page's structure has shifted"
	case k.isNovel(v) && k.mindsNovelty():
		return "the page has a part that has not been seen before"
	}
	return ""
}

func (t *template) isNovel(v *visit) bool { return t.Seen.union(&v.layout) != t.Seen }

// mindsNovelty reports whether anything new on a page is worth a call. On a
// regular site it is. On one where most pages bring something new, it is only
// for a while, and only if no rule would notice a value that has appeared.
func (t *template) mindsNovelty() bool {
	const window, grace = 16, 6
	lessons := min(t.Lessons, window)
	novel := (t.Novel & latest(lessons)).count()
	return 2*novel <= lessons || (t.NoMatch || t.isBlind()) && novel < grace
}

// admit makes a page's URL and structure familiar.
func (k resemblance) admit(v *visit) {
	k.Novel.push(len(k.Layouts) > 0 && k.isNovel(v))
	k.Seen = k.Seen.union(&v.layout)
	if len(k.Layouts) > 0 {
		k.Spread = max(k.Spread*0.98, 1-k.likeness)
	}
	if k.likeness < twin {
		k.Layouts = appendWithin(k.Layouts, v.layout, maxLayouts)
	}
	if !k.sameURL {
		k.URLs = appendWithin(k.URLs, v.shape, maxURLs)
	}
	// A wrong "no match" leaves no trace in the results, so its URLs stay exact.
	if len(k.URLs) >= manyURLs && !k.NoMatch && !slices.Contains(k.URLs, anyURL) {
		k.URLs = appendWithin(k.URLs, anyURL, maxURLs)
	}
}

// appendWithin drops the oldest item to stay within limit.
func appendWithin[T any](items []T, item T, limit int) []T {
	return append(items[max(len(items)+1-limit, 0):], item)
}
