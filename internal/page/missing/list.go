package missing

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

const (
	// A run of like items is a list from minItems, and from minItemsWithControl if a control follows it.
	minItems, minItemsWithControl = 3, 2
	// maxTailText is how much text after a list, in bytes, shows that the page has gone on to something else.
	maxTailText = 300
	// maxTailNodes bounds the search for a control after a list.
	maxTailNodes = 60
	// maxRowNodes does the same for one in the last item.
	maxRowNodes = 6
)

// These match the names that programmers give to elements, and never what a visitor reads.
var (
	loaderName = regexp.MustCompile(`(?i)(load|show|see|view|get|fetch).?(more|next)|(^|[\s_-])more($|\s)|sentinel|infinite|endless`)
	plainName  = regexp.MustCompile(`(?i)load.?(more|next)|sentinel|infinite|endless`)
	// watchedName is for an element that holds no more than a few words.
	watchedName = regexp.MustCompile(`(?i)scroll|observ|load|spinner|trigger`)
	spacerName  = regexp.MustCompile(`(?i)clear|spacer|divider|separator|target|anchor|\bads?\b|advert|banner|slot|taboola|outbrain`)
	laterPage   = regexp.MustCompile(`[?&]\w+=\w*\d|/page/\d`)
)

// lookAtList notes the runs of like items among a container's children that something follows which could load more.
func (f *finder) lookAtList(container *html.Node) {
	var last *html.Node
	items := 0
	for n := container.FirstChild; n != nil; n = n.NextSibling {
		if n.Type != html.ElementNode || n.DataAtom == atom.Script {
			continue
		}
		if last != nil && !areAlike(last, n) {
			f.lookAtRun(last, items)
			items = 0
		}
		last = n
		items++
	}
	if last != nil {
		f.lookAtRun(last, items)
	}
}

// areAlike reports whether two neighbours could be items of one list. Rows may take turns at two classes.
func areAlike(a, b *html.Node) bool {
	if a.Data != b.Data {
		return false
	}
	hasClassOf := func(other *html.Node) bool {
		return other != nil && withoutDigits(firstClass(other)) == withoutDigits(firstClass(b))
	}
	if isRow(a) {
		return true
	}
	// A sentinel often differs from the items before it only by its id.
	isNamedAlike := (htmltree.Attr(a, "id") == "") == (htmltree.Attr(b, "id") == "")
	return isNamedAlike && (hasClassOf(a) || hasClassOf(htmltree.PreviousElement(a)))
}

func isRow(n *html.Node) bool {
	return n.DataAtom == atom.Li || n.DataAtom == atom.Tr || n.DataAtom == atom.Article
}

// mayBeItem reports whether a run of elements that ends with last could be a list, and not prose or a page's layout.
func mayBeItem(last *html.Node) bool {
	fillsNamedBox := last.Parent.DataAtom != atom.Body && htmltree.Attr(last.Parent, "id") != "" && nextElement(last) == nil
	switch last.DataAtom {
	case atom.Li, atom.Tr, atom.Article, atom.Details:
		return true
	case atom.Div, atom.Figure, 0:
		return isBuiltLike(last, htmltree.PreviousElement(last)) || loadsWhenSeen(last)
	case atom.Section:
		return firstClass(last) != "" && isBuiltLike(last, htmltree.PreviousElement(last))
	case atom.A, atom.Img, atom.Blockquote:
		return (firstClass(last) != "" || fillsNamedBox) && isBuiltLike(last, htmltree.PreviousElement(last))
	case atom.P:
		const longestRow = 200
		return fillsNamedBox && last.Parent.DataAtom == atom.Div && len(htmltree.Excerpt(last, longestRow)) < longestRow
	}
	return false
}

// isBuiltLike reports whether two elements begin with the same tag, or both with text alone.
func isBuiltLike(a, b *html.Node) bool {
	first := func(n *html.Node) string {
		for inner := range htmltree.Elements(n) {
			return inner.Data
		}
		return ""
	}
	return b != nil && first(a) == first(b)
}

func nextElement(n *html.Node) *html.Node {
	for next := n.NextSibling; next != nil; next = next.NextSibling {
		if next.Type == html.ElementNode && !htmltree.IsUnreadable(next) {
			return next
		}
	}
	return nil
}

func (f *finder) lookAtRun(last *html.Node, items int) {
	if items < minItemsWithControl || !mayBeItem(last) {
		return
	}
	trigger := triggerAfter(last, items)
	if trigger == nil && items >= minItems && f.isWatched(last.Parent) {
		trigger = last.Parent
	}
	if trigger == nil {
		return
	}
	// Menus and rows of icons are followed by buttons too. So the list must be content, unless the markup is plain about it.
	item := htmltree.PreviousElement(last)
	isPlain := loadsWhenSeen(trigger) || plainName.MatchString(namesOf(trigger))
	if isPlain || hasContent(item) && f.isContent(item) {
		const longestLabel = 60
		template := kindOf(last.Parent) + " " + item.Data + "." + withoutDigits(firstClass(item)) + " " + kindOf(trigger) + stateOf(trigger)
		if trigger != last && trigger != last.Parent {
			template += " " + withoutDigits(htmltree.Excerpt(trigger, longestLabel)) // only to tell one site's controls apart
		}
		f.add(Sign{Kind: List, Template: template, Items: items})
	}
}

func hasContent(n *html.Node) bool {
	const mostNodes = 30
	isPicture := func(inner *html.Node) bool { return inner.DataAtom == atom.Img }
	return isPicture(n) || htmltree.Excerpt(n, 1) != "" || htmltree.Find(n, mostNodes, isPicture) != nil
}

// lookAtShortList notes a list of less than two items that a script may fill. It must have a name for that script to find it by.
func (f *finder) lookAtShortList(container *html.Node, items int) {
	if htmltree.Attr(container, "id") == "" {
		return
	}
	isList := container.DataAtom == atom.Ul || container.DataAtom == atom.Ol || container.DataAtom == atom.Tbody
	if !isList && items > 0 {
		return
	}
	budget := maxRowNodes
	next := nextElement(container)
	isFollowed := next != nil && !startsOther(next) && controlIn(next, &budget) != nil
	isEmpty := htmltree.Excerpt(container, 1) == ""
	if (isList && isEmpty || isFollowed && (isList || isEmpty)) && f.isContent(container.Parent) {
		f.add(Sign{Kind: List, Template: "short " + kindOf(container), Items: items})
	}
}

// isWatched reports whether the container's markup speaks of scrolling, or the page's own scripts do and name it.
func (f *finder) isWatched(container *html.Node) bool {
	if loadsWhenSeen(container) || isNamedLoader(container) {
		return true
	}
	id := htmltree.Attr(container, "id")
	if id == "" || !f.inlineScriptHas(id) {
		return false
	}
	return f.inlineScriptHas("IntersectionObserver") || f.inlineScriptHas("scroll")
}

// loadsWhenSeen reports whether a library's attribute has an element load something as it comes into view.
func loadsWhenSeen(n *html.Node) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		isTrigger := strings.HasSuffix(a.Key, "hx-trigger") && (strings.Contains(a.Val, "revealed") || strings.Contains(a.Val, "intersect"))
		return isTrigger || strings.Contains(a.Key, "infinite") || strings.Contains(a.Key, "intersect") || a.Key == "phx-viewport-bottom"
	})
}

// triggerAfter returns the control or the sentinel that follows a list's last item, or nil.
func triggerAfter(last *html.Node, items int) *html.Node {
	const maxLevels = 5
	if trigger := triggerInRow(last); trigger != nil {
		return trigger
	}
	isNext := true
	budget := maxTailNodes
	at := last
	for level := 0; level < maxLevels && at.DataAtom != atom.Body && at.Parent != nil; level++ {
		for n := nextElement(at); n != nil; n = nextElement(n) {
			if n.DataAtom == atom.Br || n.DataAtom == atom.Hr {
				continue
			}
			if startsOther(n) || budget <= 0 {
				return nil
			}
			if control := controlIn(n, &budget); control != nil {
				return control
			}
			if isNext && items >= minItems && isSentinel(n, last) {
				return n
			}
			isNext = false
		}
		at = at.Parent
	}
	return nil
}

// triggerInRow is triggerAfter for a list whose last item is the trigger itself.
func triggerInRow(last *html.Node) *html.Node {
	const longestLabel = 80
	if loadsWhenSeen(last) || isNamedLoader(last) && !isNamedLoader(htmltree.PreviousElement(last)) {
		return last
	}
	budget := maxRowNodes
	control := controlIn(last, &budget)
	if control == nil || htmltree.Excerpt(control, longestLabel) != htmltree.Excerpt(last, longestLabel) {
		return nil
	}
	budget = maxRowNodes
	if controlIn(htmltree.PreviousElement(last), &budget) != nil {
		return nil
	}
	return control
}

func isNamedLoader(n *html.Node) bool {
	// Most elements have none of these letters, and are spared the pattern.
	mayMatch := func(a html.Attribute) bool {
		return (a.Key == "id" || a.Key == "class") && (strings.Contains(a.Val, "ore") || strings.Contains(a.Val, "ext") ||
			strings.Contains(a.Val, "entinel") || strings.Contains(a.Val, "nfinite") || strings.Contains(a.Val, "ndless"))
	}
	return slices.ContainsFunc(n.Attr, mayMatch) && loaderName.MatchString(namesOf(n))
}

func startsOther(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Aside, atom.Dl, atom.Pre, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return true
	case atom.Footer:
		if n.Parent.DataAtom == atom.Body {
			return true
		}
	}
	return len(htmltree.Excerpt(n, maxTailText)) >= maxTailText
}

// controlIn returns the first control at or below n that could load more, looking at no more than budget elements.
func controlIn(n *html.Node, budget *int) *html.Node {
	*budget--
	if *budget < 0 || htmltree.IsUnreadable(n) {
		return nil
	}
	if mayLoadMore(n) {
		return n
	}
	for child := range n.ChildNodes() {
		if child.Type != html.ElementNode {
			continue
		}
		if control := controlIn(child, budget); control != nil {
			return control
		}
	}
	return nil
}

func mayLoadMore(n *html.Node) bool {
	if len(n.Attr) == 0 && n.DataAtom != atom.Button {
		return false
	}
	isScripted := htmltree.Attr(n, "role") == "button"
	for _, a := range n.Attr {
		switch strings.TrimPrefix(a.Key, "data-") {
		case "aria-haspopup", "aria-pressed", "toggle", "bs-toggle", "popovertarget", "download":
			return false
		case "onclick", "hx-get", "hx-post", "@click", "x-on:click", "remote", "turbo-stream", "phx-click", "wire:click":
			isScripted = true
		}
	}
	kind := strings.ToLower(htmltree.Attr(n, "type"))
	var mayLoad bool
	switch n.DataAtom {
	case atom.Button:
		mayLoad = kind == "button" || kind != "reset" && (isScripted || isNamedLoader(n) || htmltree.Enclosing(n, atom.Form) == nil)
	case atom.Input:
		mayLoad = kind == "button"
	case atom.A:
		href := htmltree.Attr(n, "href")
		goesNowhere := !isOneOfMenu(n) && (href == "#" || strings.HasPrefix(href, "javascript:"))
		isNamed := isNamedLoader(n) || isNamedLoader(n.Parent)
		mayLoad = isScripted || goesNowhere || isNamed && (href == "" || laterPage.MatchString(href))
	case atom.Div, atom.Span, atom.P, atom.Li, atom.Tr, 0:
		mayLoad = isScripted || loadsWhenSeen(n) || isNamedLoader(n) && !hasLink(n)
	}
	return mayLoad && htmltree.Attr(n, "role") != "tab" && (isNamedLoader(n) || !hasOtherPurpose(n) && !htmltree.HasAttr(n, "hidden"))
}

// hasOtherPurpose goes by the same names as pkg/browserfleet/js/lists.js, which decides what is pressed.
func hasOtherPurpose(n *html.Node) bool {
	return htmltree.HasWord(namesOf(n)+" "+htmltree.Attr(n, "name"),
		"add", "archive", "basket", "buy", "cart", "checkout", "copy", "create", "delete", "login", "logout", "new", "newsletter",
		"print", "remove", "save", "send", "share", "signin", "signup", "subscribe", "wishlist")
}

// stateOf tells a control that can be pressed from one that a page shows only where its list has more.
func stateOf(n *html.Node) string {
	if htmltree.HasAttr(n, "disabled") || htmltree.IsOutOfSight(n) || htmltree.IsOutOfSight(n.Parent) {
		return "off"
	}
	return ""
}

func isOneOfMenu(link *html.Node) bool {
	next := nextElement(link)
	return link.Parent.DataAtom == atom.Li || next != nil && next.DataAtom == atom.A
}

func hasLink(n *html.Node) bool {
	for inner := range htmltree.Elements(n) {
		if inner.DataAtom == atom.A || htmltree.IsControl(inner) || htmltree.HeadingLevel(inner) > 0 {
			return true
		}
	}
	return false
}

// isSentinel reports whether n is an element with next to no content, which a script could watch to come into view.
func isSentinel(n, lastItem *html.Node) bool {
	const longestText = 60
	isBox := n.DataAtom == atom.Div || n.DataAtom == atom.Span || n.DataAtom == atom.P || n.DataAtom == 0
	if !isBox || len(n.Attr) == 0 && n.DataAtom != 0 {
		return false
	}
	text := htmltree.Excerpt(n, longestText)
	isAddressed := slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "id" || strings.HasPrefix(a.Key, "data-") })
	switch {
	case len(text) >= longestText || hasLink(n):
		return false
	case watchedName.MatchString(namesOf(n)):
		return true
	case spacerName.MatchString(namesOf(n) + " " + htmltree.Attr(n, "style")):
		return false
	case n.DataAtom == atom.Span || n.DataAtom == atom.P: // one before more prose is the target of a link
		return isAddressed && !precedesProse(n)
	case isAddressed || n.DataAtom == 0:
		return true
	}
	// A framework keeps its own reference to the element, and needs no name. Then only a list of records is worth a try.
	return text == "" && n.FirstChild == nil && (firstClass(lastItem) != "" || lastItem.DataAtom == atom.Article)
}

func precedesProse(n *html.Node) bool {
	next := nextElement(n)
	return next != nil && !isMargin(next)
}
