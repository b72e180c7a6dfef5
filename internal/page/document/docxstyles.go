package document

import (
	"slices"
	"strconv"
	"strings"
)

type docxStyles struct {
	byID             map[string]*element
	defaultParagraph string
}

// A styleChain is a Word style, followed by those that it is based on.
type styleChain []*element

func newDOCXStyles(root *element) docxStyles {
	s := docxStyles{byID: root.index("style", "styleId")}
	for style := range root.all("style") {
		if style.attr("type") == "paragraph" && style.is("default") {
			s.defaultParagraph = style.attr("styleId")
		}
	}
	return s
}

func (s docxStyles) chain(id string) (chain styleChain) {
	for id != "" && s.byID[id] != nil && len(chain) < maxStyleDepth {
		chain = append(chain, s.byID[id])
		id = s.byID[id].child("basedOn").attr("val")
	}
	return chain
}

func (s docxStyles) ofParagraph(own *element) styleChain {
	if style := own.child("pStyle"); style != nil {
		return s.chain(style.attr("val"))
	}
	return s.chain(s.defaultParagraph)
}

// setting returns the setting at a path in own, or else in the first style that has it. group is the name of own, such as "pPr".
func (c styleChain) setting(own *element, group string, path ...string) *element {
	found := own.child(path...)
	for i := 0; found == nil && i < len(c); i++ {
		found = c[i].child(group).child(path...)
	}
	return found
}

func nameOfStyle(style *element) string { return style.child("name").attr("val") }

// role looks at the style's own name only. A subtitle or an author's line is often based on the title.
func (c styleChain) role() role {
	if len(c) == 0 {
		return prose
	}
	return roleOf(nameOfStyle(c[0]))
}

func (c styleChain) headingLevel(own *element) (level int, isHeading bool) {
	const bodyText = 9
	if outline := c.setting(own, "pPr", "outlineLvl"); outline != nil {
		level = outline.number("val", bodyText)
		return level + 1, level < bodyText
	}
	for _, style := range c {
		if digits, ok := strings.CutPrefix(strings.ToLower(nameOfStyle(style)), "heading "); ok {
			level, err := strconv.Atoi(digits)
			return level, err == nil
		}
	}
	return 0, false
}

// look returns that of a run with this style and its own settings.
func (c styleChain) look(own *element) look {
	position := c.setting(own, "rPr", "vertAlign").attr("val")
	return look{
		bold:    isOn(c.setting(own, "rPr", "b")),
		italic:  isOn(c.setting(own, "rPr", "i")),
		struck:  isOn(c.setting(own, "rPr", "strike")) || isOn(c.setting(own, "rPr", "dstrike")),
		code:    slices.ContainsFunc(c, func(style *element) bool { return isCodeStyle(nameOfStyle(style)) }),
		raised:  position == "superscript",
		lowered: position == "subscript",
	}
}

// isOn reports whether a switch is there, and is not turned off.
func isOn(setting *element) bool {
	return setting != nil && (setting.attr("val") == "" || setting.is("val"))
}
