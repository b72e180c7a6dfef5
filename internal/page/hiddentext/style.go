package hiddentext

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/page/stylesheet"
)

// A style maps the properties that can hide text to their values, in lower case.
type style map[string]string

// offPage is the property with which a browser says that it has found an element to be there.
const offPage = "off-page"

// isRelevant reports whether a property has a part in hiding text, or in showing it after all.
func isRelevant(property string) bool {
	switch property {
	case "font", "font-size", "text-indent", "position", "left", "right", "top", "margin-left", "margin-top",
		"width", "height", "max-width", "max-height", "min-width", "min-height",
		"padding", "padding-top", "padding-bottom", "flex", "flex-grow",
		"overflow", "overflow-x", "overflow-y", "clip", "clip-path", "transform", "opacity", "transition", "animation", offPage:
		return true
	}
	return false
}

// apply adds the declarations that are important, or else the others. They replace what was there.
func (s style) apply(declarations []stylesheet.Declaration, important bool) {
	for _, d := range declarations {
		switch {
		case d.Important != important:
		case d.Property == "font":
			s["font-size"] = sizeInFont.FindString(d.Value)
		default:
			s[d.Property] = d.Value
		}
	}
}

var (
	sizeInFont = regexp.MustCompile(`^0\b|[\d.]+(px|pt|r?em|%)`)
	quantity   = regexp.MustCompile(`^(-?[\d.]+(?:e\+?\d+)?)([a-z%]*)$`)
	translated = regexp.MustCompile(`translate\w*\([^)]*-\d{4,}|^matrix\(.*,-\d{4,}`)
	shrunk     = regexp.MustCompile(`scale[xy]?\(0\)|^matrix\(0,0,0,0`)
	emptyClip  = regexp.MustCompile(`^rect\(([01](px)?[, ]*){4}\)$|^inset\((50|100)%\)$|^circle\(0(px|%)?\)$`)
)

// pixels returns about how long a length is.
func pixels(value string) (length float64, ok bool) {
	m := quantity.FindStringSubmatch(value)
	if m == nil {
		return 0, false
	}
	length, err := strconv.ParseFloat(m[1], 64)
	switch m[2] {
	case "em", "rem":
		length *= 16
	case "vw", "vh":
		length *= 10
	case "%":
		length *= 5
	}
	return length, err == nil
}

func (s style) isAtMost(limit float64, properties ...string) bool {
	for _, property := range properties {
		if length, ok := pixels(s[property]); ok && length <= limit {
			return true
		}
	}
	return false
}

// isSet reports whether any of properties has a value other than nothing.
func (s style) isSet(properties ...string) bool {
	for _, property := range properties {
		if value := s[property]; strings.Trim(value, "0px ") != "" && value != "none" && value != "auto" {
			return true
		}
	}
	return false
}

// fontSize does not count a size that is relative to the parent's, unless that is next to none.
func (s style) fontSize() (size float64, isSet bool) {
	value := s["font-size"]
	size, ok := pixels(value)
	isRelative := strings.HasSuffix(value, "%") || strings.HasSuffix(value, "em") && !strings.HasSuffix(value, "rem")
	switch {
	case ok && (!isRelative || size <= 1):
		return size, true
	case ok || value == "" || value == "inherit":
		return 0, false
	}
	return 16, true // a keyword or a variable
}

// An element that is far pixels off the page was not meant to show. A row of slides may be that far off, but not veryFar.
const far, veryFar = 500, 5000

func (s style) isIndentedAway() bool { return s.isAtMost(-far, "text-indent") }

// isOffPage gives the benefit of the doubt to an element with several parts, which may be a row of slides with one in view.
func (s style) isOffPage(hasParts bool) bool {
	out := float64(far)
	if hasParts {
		out = veryFar
	}
	left, _ := pixels(s["left"])
	isPlaced := s["position"] != "" && s["position"] != "static"
	isStill := !s.isSet("transition", "animation")
	isPlacedAway := isPlaced && (s.isAtMost(-out, "left", "top") || s.isAtMost(-veryFar, "right") || left >= veryFar)
	isTransformedAway := shrunk.MatchString(s["transform"]) || !hasParts && translated.MatchString(s["transform"])
	return isPlacedAway || s.isAtMost(-veryFar, "margin-left", "margin-top") || isStill && (s[offPage] != "" || isTransformedAway)
}

func (s style) isClipped() bool {
	isOutOfFlow := s["position"] == "absolute" || s["position"] == "fixed"
	return emptyClip.MatchString(s["clip-path"]) && !s.moves() || emptyClip.MatchString(s["clip"]) && isOutOfFlow
}

func (s style) isFlat() bool {
	return s.isAtMost(1, "height", "max-height") && !s.isSet("min-height", "padding", "padding-top", "padding-bottom")
}

func (s style) isThin() bool {
	return s.isAtMost(1, "width", "max-width") && !s.isSet("min-width", "flex", "flex-grow")
}

func (s style) isCollapsed() bool {
	overflow := s["overflow"] + s["overflow-x"] + s["overflow-y"]
	return overflow != "" && !strings.Contains(overflow, "visible") && (s.isFlat() || s.isThin())
}

// isPoint reports whether it has neither width nor height, as no fold has.
func (s style) isPoint() bool { return s.isFlat() && s.isThin() }

func (s style) moves() bool { return s.isSet("transition", "animation", "transform") }

// mayHide is a quick test that is true of every declaration that could hide anything.
func mayHide(d stylesheet.Declaration) bool {
	switch d.Property {
	case "font", "font-size", "width", "height", "max-width", "max-height", "opacity":
		return strings.HasPrefix(d.Value, "0") || strings.HasPrefix(d.Value, ".") || strings.HasPrefix(d.Value, "1p")
	case "left", "right", "top", "margin-left", "margin-top", "text-indent":
		length, _ := pixels(d.Value)
		return length <= -far || length >= far
	case "transform":
		return translated.MatchString(d.Value) || shrunk.MatchString(d.Value)
	}
	return d.Property == "clip" || d.Property == "clip-path"
}
