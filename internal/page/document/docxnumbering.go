package document

import (
	"cmp"
	"strconv"
	"strings"
)

// A docxNumbering numbers the paragraphs of a Word document. Lists that share a definition share its count.
type docxNumbering struct {
	styles      docxStyles
	lists       map[string]*element
	definitions map[string]*element
	counters    map[*element]*counter // by definition
	isRestarted map[*element]bool     // overrides that have had their effect
}

// A docxItem is a paragraph's place in a list.
type docxItem struct {
	level  int
	number int    // or bullet
	label  string // such as "2.1."; a paragraph that only continues an item has none
}

func newDOCXNumbering(root *element, styles docxStyles) *docxNumbering {
	return &docxNumbering{
		styles:      styles,
		lists:       root.index("num", "numId"),
		definitions: root.index("abstractNum", "abstractNumId"),
		counters:    map[*element]*counter{},
		isRestarted: map[*element]bool{},
	}
}

// next counts a paragraph, if it is in a list.
func (n *docxNumbering) next(style styleChain, own *element) (item docxItem, isListed bool) {
	list := n.lists[style.setting(own, "pPr", "numPr", "numId").attr("val")]
	definition := n.definitionOf(list)
	if definition == nil {
		return docxItem{}, false
	}
	if n.counters[definition] == nil {
		n.counters[definition] = &counter{}
	}
	count := n.counters[definition]
	item.level = min(style.setting(own, "pPr", "numPr", "ilvl").number("val", 0), maxLevels-1)
	format := formatAt(list, definition, item.level)
	start := format.child("start").number("val", 1)
	if override := atLevel(list, "lvlOverride", item.level).child("startOverride"); override != nil {
		start = override.number("val", start)
		if !n.isRestarted[override] {
			n.isRestarted[override] = true
			count.restart(item.level)
		}
	}
	item.number = count.next(item.level, start)
	item.label = strings.TrimSpace(format.child("lvlText").attr("val"))
	switch format.child("numFmt").attr("val") {
	case "none":
		item.label = ""
	case "bullet":
		item.number = bullet
	default:
		item.label = fillLabel(item.label, list, definition, count)
	}
	return item, true
}

// definitionOf follows the link of a list that is defined by a style.
func (n *docxNumbering) definitionOf(list *element) *element {
	if list == nil {
		return nil
	}
	definition := n.definitions[list.child("abstractNumId").attr("val")]
	style := n.styles.chain(definition.child("numStyleLink").attr("val"))
	if linked := n.lists[style.setting(nil, "pPr", "numPr", "numId").attr("val")]; linked != nil {
		return n.definitions[linked.child("abstractNumId").attr("val")]
	}
	return definition
}

// fillLabel puts the current numbers into a pattern such as "%1.%2".
func fillLabel(pattern string, list, definition *element, count *counter) string {
	const longestPattern = 200
	firsts := map[string]string{"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
	label := pattern[:min(len(pattern), longestPattern)]
	for level := range maxLevels {
		if placeholder := "%" + strconv.Itoa(level+1); strings.Contains(label, placeholder) {
			format := formatAt(list, definition, level)
			number := count.current(level, format.child("start").number("val", 1))
			label = strings.ReplaceAll(label, placeholder, numeral(number, firsts[format.child("numFmt").attr("val")]))
		}
	}
	return label
}

func formatAt(list, definition *element, level int) *element {
	return cmp.Or(atLevel(list, "lvlOverride", level).child("lvl"), atLevel(definition, "lvl", level))
}

func atLevel(parent *element, name string, level int) *element {
	for e := range parent.all(name) {
		if e.number("ilvl", 0) == level {
			return e
		}
	}
	return nil
}
