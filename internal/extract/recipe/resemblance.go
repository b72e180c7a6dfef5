package recipe

import (
	"cmp"
	"slices"
)

// A resemblance is a template with how like it a page is.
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
func (b *Book) similarTemplates(v *pageView) (similar []resemblance) {
	for _, t := range b.Templates {
		k := resemblance{template: t, sameURL: slices.Contains(t.URLs, v.shape)}
		for i := range t.Layouts {
			k.likeness = max(k.likeness, v.layout.likeness(&t.Layouts[i]))
		}
		if k.likeness >= minLikenessOtherURL || k.sameURL && k.likeness >= minLikenessSameURL {
			similar = append(similar, k)
		}
	}
	slices.SortStableFunc(similar, func(a, b resemblance) int { return cmp.Compare(b.score(), a.score()) })
	return similar
}

// shift says how a page departs from all that its template was taught with, if it does.
func (k resemblance) shift(v *pageView) string {
	switch {
	case !k.sameURL && !slices.Contains(k.URLs, anyURL):
		return "the URL has a new shape"
	case k.likeness < 1-k.Spread-shiftMargin, k.NoMatch && k.likeness < minLikenessNoMatch:
		return "the page's structure has shifted"
	case k.isNovel(v) && k.asksAboutNewParts():
		return "the page has a part that has not been seen before"
	}
	return ""
}

func (t *template) isNovel(v *pageView) bool { return t.Seen.union(&v.layout) != t.Seen }

// asksAboutNewParts reports whether anything new on a page is worth a call. On a
// regular site it is. On one where most pages bring something new, it is only
// for a while, and only if no rule would notice a value that has appeared.
func (t *template) asksAboutNewParts() bool {
	const window, grace = 16, 6
	lessons := min(t.Lessons, window)
	novel := (t.Novel & latest(lessons)).count()
	return 2*novel <= lessons || (t.NoMatch || t.hasFieldWithoutRules()) && novel < grace
}

// remember adds a page's URL and structure to those that the template knows.
func (k resemblance) remember(v *pageView) {
	k.Novel.push(len(k.Layouts) > 0 && k.isNovel(v))
	k.Seen = k.Seen.union(&v.layout)
	if len(k.Layouts) > 0 {
		k.Spread = max(k.Spread*0.98, 1-k.likeness)
	}
	if k.likeness < nearlyIdentical {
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
