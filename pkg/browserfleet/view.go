package browserfleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// MaxViewBytes bounds a [View]. A page that fits is shown whole. Bytes follow
// tokens more closely across scripts than characters do.
const MaxViewBytes = 7000

const (
	// usualViewBytes is how far a longer page's view is filled with what lies below the viewport.
	usualViewBytes = 3000
	// maxBriefHref is the most of a link's address that a view shows.
	maxBriefHref = 60
)

// A View is the part of a snapshot that a model is sent.
type View struct {
	Text string
	// Above and Below count the lines that Text leaves out.
	Above, Below int
	// ScrollBy is how many pixels down the first of the lines below is.
	ScrollBy int
}

// WithHref returns the line with the address that it links to.
func (l Line) WithHref() string {
	if l.Element == nil || l.Element.Href == "" {
		return l.Text
	}
	return l.Text + " -> " + l.Element.Href
}

// brief shows an address only where the name leaves doubt, since it costs more than the rest of the line.
func (l Line) brief() string {
	e := l.Element
	if e == nil || e.Href == "" {
		return l.Text
	}
	scheme, address, _ := strings.Cut(e.Href, ":")
	hidesAddress := slices.Contains([]string{"mailto", "tel", "sms"}, scheme) && !strings.Contains(e.Name, address)
	if e.Name == "" || e.Twin && e.Row == "" || hidesAddress {
		return fmt.Sprintf("%s -> %.*s", l.Text, maxBriefHref, e.Href)
	}
	return l.Text
}

func (s *Snapshot) isInViewport(l Line) bool {
	width, height := cmp.Or(s.width, viewportWidth), cmp.Or(s.height, viewportHeight)
	return !l.Clipped && l.Box.Bottom > 0 && l.Box.Top < height && l.Box.Right > 0 && l.Box.Left < width
}

// View returns the whole page if it is short, and otherwise the viewport and some of what follows.
func (s *Snapshot) View() View { return s.view(MaxViewBytes, usualViewBytes) }

// ViewWithin is View with room for limit bytes, all of which it uses.
func (s *Snapshot) ViewWithin(limit int) View { return s.view(limit, limit) }

func (s *Snapshot) view(limit, usual int) View {
	condensed := *s
	condensed.Lines = foldRuns(s.JoinedLines())
	return condensed.fit(limit, usual)
}

// fit chooses the lines that there is room for.
func (s *Snapshot) fit(limit, usual int) View {
	for _, format := range []func(Line) string{Line.WithHref, Line.brief} {
		if text, fits := join(s.Lines, format, limit); fits {
			return View{Text: text}
		}
	}

	// What a dialog covers must not crowd the dialog out.
	rank := func(l Line) int {
		switch {
		case !s.isInViewport(l):
			return 2
		case l.Element != nil && l.Element.Covered:
			return 1
		}
		return 0
	}
	var view View
	var order []int
	for i, line := range s.Lines {
		if line.Box.Bottom <= 0 {
			view.Above++
		} else {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank(s.Lines[a]), rank(s.Lines[b])) })

	size := 0
	for n, i := range order {
		line := s.Lines[i]
		size += len(line.brief()) + 1
		if size > limit || size > usual && rank(line) > 0 {
			order, view.Below, view.ScrollBy = order[:n], len(order)-n, s.distanceTo(order[n:])
			break
		}
	}
	slices.Sort(order)
	shown := make([]Line, len(order))
	for n, i := range order {
		shown[n] = s.Lines[i]
	}
	view.Text, _ = join(shown, Line.brief, limit)
	return view
}

// distanceTo returns how far to scroll for the highest of some lines to be at the top.
func (s *Snapshot) distanceTo(lines []int) int {
	highest := slices.MinFunc(lines, func(a, b int) int { return cmp.Compare(s.Lines[a].Box.Top, s.Lines[b].Box.Top) })
	return max(int(s.Lines[highest].Box.Top)-1, viewportHeight/4)
}

func join(lines []Line, format func(Line) string, limit int) (text string, fits bool) {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(format(line) + "\n")
		if out.Len() > limit {
			return "", false
		}
	}
	return strings.TrimSuffix(out.String(), "\n"), true
}
