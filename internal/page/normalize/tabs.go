package normalize

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// maxTabNodes is how many nodes a list of tabs is searched to.
const maxTabNodes = 2000

// tabs moves the label of each tab over its panel.
type tabs struct {
	root *html.Node

	// These are nil until a page has a tab.
	done       map[*html.Node]bool     // lists of tabs, and panels
	byID       map[string][]*html.Node // generators repeat an id in each group of tabs
	labelledBy map[string][]*html.Node // panels, by the id of their tab
}

// isNew reports whether n is met for the first time.
func (t *tabs) isNew(n *html.Node) bool {
	if t.done == nil {
		t.done = map[*html.Node]bool{}
	}
	isNew := !t.done[n]
	t.done[n] = true
	return isNew
}

// labelByTab deals with the whole list of a tab that has ARIA's role or Bootstrap's attribute.
func (t *tabs) labelByTab(tab *html.Node) {
	list := listOf(tab)
	if !t.isNew(list) {
		return
	}
	var all []*html.Node
	for n := range htmltree.Leading(list, maxTabNodes) {
		if !isMarkedAsTab(n) || listOf(n) != list {
			continue
		}
		if len(all) == 0 || !htmltree.Holds(all[len(all)-1], n) {
			all = append(all, n)
		}
	}
	panels := t.targetsOf(all)
	if !slices.ContainsFunc(panels, func(n *html.Node) bool { return n != nil }) {
		panels = panelsAfter(list, len(all))
	}
	t.label(all, panels)
}

func isMarkedAsTab(n *html.Node) bool {
	toggle := cmp.Or(htmltree.Attr(n, "data-bs-toggle"), htmltree.Attr(n, "data-toggle"))
	return htmltree.Attr(n, "role") == "tab" || toggle == "tab" || toggle == "pill"
}

func listOf(tab *html.Node) *html.Node {
	const mostWrappers = 3
	for n, i := tab.Parent, 0; n != nil && i < mostWrappers; n, i = n.Parent, i+1 {
		if htmltree.Attr(n, "role") == "tablist" || n.DataAtom == atom.Ul {
			return n
		}
	}
	return tab.Parent
}

// labelByLinks deals with a list that only its class makes one of tabs. Its links must lead to what is named as a panel.
func (t *tabs) labelByLinks(list *html.Node) {
	if !t.isNew(list) {
		return
	}
	items := htmltree.Children(list)
	panels := t.targetsOf(items)
	if !slices.ContainsFunc(panels, func(n *html.Node) bool { return n == nil || !isNamedAsPanel(n) }) {
		t.label(items, panels)
	}
}

// labelPairs deals with a group in which each panel follows its own button.
func (t *tabs) labelPairs(group *html.Node) {
	for _, panel := range htmltree.Children(group) {
		button := htmltree.PreviousElement(panel)
		if button != nil && button.DataAtom == atom.Button && isNamedAsPanel(panel) && wordsOf(button) != "" {
			moveLabel(wordsOf(button), button, panel)
		}
	}
}

func isNamedAsPanel(n *html.Node) bool {
	names := htmltree.Attr(n, "class") + " " + htmltree.Attr(n, "id") + " " + htmltree.Attr(n, "role")
	return htmltree.HasWord(names, "tab", "tabs", "pane", "panel", "tabpanel", "tabcontent")
}

// targetsOf returns the panel that each tab names, or that names it. It is nil for a tab that has none.
func (t *tabs) targetsOf(all []*html.Node) []*html.Node {
	t.index()
	panels := make([]*html.Node, len(all))
	for i, tab := range all {
		panels[i] = cmp.Or(t.firstUnlabelled(t.byID, targetOf(tab)), t.firstUnlabelled(t.labelledBy, htmltree.Attr(tab, "id")))
	}
	return panels
}

func (t *tabs) firstUnlabelled(panels map[string][]*html.Node, id string) *html.Node {
	for len(panels[id]) > 0 && t.done[panels[id][0]] {
		panels[id] = panels[id][1:]
	}
	if len(panels[id]) == 0 {
		return nil
	}
	return panels[id][0]
}

func (t *tabs) index() {
	if t.byID != nil {
		return
	}
	t.byID, t.labelledBy = map[string][]*html.Node{}, map[string][]*html.Node{}
	for n := range htmltree.Elements(t.root) {
		if id := htmltree.Attr(n, "id"); id != "" && (htmltree.IsBlock(n) || n.DataAtom == 0) {
			t.byID[id] = append(t.byID[id], n)
		}
		if id := htmltree.Attr(n, "aria-labelledby"); id != "" && isPanel(n) {
			t.labelledBy[id] = append(t.labelledBy[id], n)
		}
	}
}

func isPanel(n *html.Node) bool { return htmltree.Attr(n, "role") == "tabpanel" }

// targetOf returns the id that a tab opens, or that the link or button in it does.
func targetOf(tab *html.Node) string {
	for _, n := range [...]*html.Node{tab, htmltree.First(tab)} {
		if n == nil {
			continue
		}
		for _, name := range [...]string{"data-bs-target", "data-target", "href"} {
			if id, ok := strings.CutPrefix(htmltree.Attr(n, name), "#"); ok && id != "" {
				return id
			}
		}
		if id := htmltree.Attr(n, "aria-controls"); id != "" {
			return id
		}
	}
	return ""
}

// panelsAfter returns the panels that follow a list of tabs, if there are as many as it has tabs.
func panelsAfter(list *html.Node, count int) []*html.Node {
	const mostWrappers, nearStart = 3, 10
	for n, i := list, 0; n != nil && i <= mostWrappers; n, i = n.Parent, i+1 {
		first := htmltree.NextElement(n)
		if first != nil && !isPanel(first) {
			first = htmltree.Find(first, nearStart, isPanel)
		}
		var panels []*html.Node
		for ; first != nil && isPanel(first) && len(panels) <= count; first = htmltree.NextElement(first) {
			panels = append(panels, first)
		}
		if len(panels) == count {
			return panels
		}
	}
	return nil
}

// label moves the label of each tab that has a panel of its own. Tabs that share one choose what it shows, and stay as they are.
func (t *tabs) label(all, panels []*html.Node) {
	users := map[*html.Node]int{}
	for _, panel := range panels {
		users[panel]++
	}
	labels := make([]string, len(panels))
	for i, panel := range panels {
		if panel != nil && users[panel] == 1 && t.isNew(panel) {
			labels[i] = labelOf(all[i], panel)
		}
	}
	for i, label := range labels {
		if label != "" && panels[i].Parent != nil {
			moveLabel(label, all[i], panels[i])
		}
	}
}

// labelOf returns the label of a tab, or "" if the tab is to stay where it is.
func labelOf(tab, panel *html.Node) string {
	label := wordsOf(tab)
	isDot := len(label) <= 2 && !strings.ContainsFunc(label, unicode.IsLetter) // of a row of slides
	if isDot || !htmltree.IsAttached(panel) || htmltree.Holds(panel, tab) || htmltree.Holds(tab, panel) || isAccordion(tab, panel) {
		return ""
	}
	return label
}

// wordsOf returns the text of a tab without its state, or "" if it has too much for a label.
func wordsOf(tab *html.Node) string {
	label, _ := htmltree.Label(tab)
	if label == "" {
		return ""
	}
	label = strings.TrimSuffix(label, htmltree.Caption(tab))
	for n := range htmltree.Elements(tab) {
		label = strings.Replace(label, htmltree.Caption(n), "", 1)
	}
	return strings.TrimSpace(label)
}

func moveLabel(label string, tab, panel *html.Node) {
	if !hasMoreToShow(tab) {
		htmltree.Remove(tab)
	}
	htmltree.SetAttr(panel, "role", "tabpanel") // so that it is kept while it is closed
	if !hasLabel(htmltree.First(panel), label) && !hasLabel(htmltree.PreviousElement(panel), label) {
		prependLabel(panel, label)
	}
}

// isAccordion reports whether a tab is the heading right over its panel, with no other tab beside it.
func isAccordion(tab, panel *html.Node) bool {
	before := htmltree.PreviousElement(panel)
	if before == nil || !htmltree.Holds(before, tab) || tab.DataAtom == atom.Label {
		return false
	}
	label, _ := htmltree.Label(tab)
	return hasLabel(before, label)
}

// hasMoreToShow reports whether a tab has a picture, or is also a link to another page.
func hasMoreToShow(tab *html.Node) bool {
	href := htmltree.Attr(tab, "href")
	isPicture := func(n *html.Node) bool { return n.DataAtom == atom.Img }
	return href != "" && href[0] != '#' && isAddress(href) || htmltree.Find(tab, maxTabNodes, isPicture) != nil
}

func hasLabel(n *html.Node, label string) bool {
	if n == nil {
		return false
	}
	text, _ := htmltree.Label(n)
	return strings.EqualFold(text, label)
}

// prependLabel uses a legend, which a panel seldom has, so that selectors that count a panel's paragraphs are not upset.
func prependLabel(panel *html.Node, label string) {
	legend := htmltree.NewElement(atom.Legend, htmltree.NewElement(atom.Strong, htmltree.NewText(label)))
	switch panel.DataAtom {
	case atom.Pre, atom.Table, atom.Ul, atom.Ol:
		panel.Parent.InsertBefore(legend, panel)
	default:
		htmltree.Prepend(panel, legend)
	}
}
