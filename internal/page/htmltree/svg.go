package htmltree

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// The names in SVG that a builder knows, by their lower case: the elements of
// which icons are made, and every attribute that has a capital.
var (
	svgElements = byLowerCase(`a animate animateTransform circle clipPath defs desc ellipse feBlend feColorMatrix feComposite feFlood
		feGaussianBlur feOffset filter g image line linearGradient marker mask path pattern polygon polyline radialGradient rect stop
		style svg symbol text title tspan use`)
	svgAttributes = byLowerCase(`attributeName attributeType baseFrequency baseProfile calcMode clipPathUnits diffuseConstant edgeMode
		filterUnits glyphRef gradientTransform gradientUnits kernelMatrix kernelUnitLength keyPoints keySplines keyTimes lengthAdjust
		limitingConeAngle markerHeight markerUnits markerWidth maskContentUnits maskUnits numOctaves pathLength patternContentUnits
		patternTransform patternUnits pointsAtX pointsAtY pointsAtZ preserveAlpha preserveAspectRatio primitiveUnits refX refY
		repeatCount repeatDur requiredExtensions requiredFeatures specularConstant specularExponent spreadMethod startOffset
		stdDeviation stitchTiles surfaceScale systemLanguage tableValues targetX targetY textLength viewBox viewTarget
		xChannelSelector yChannelSelector zoomAndPan`)
)

func byLowerCase(names string) map[string]string {
	table := map[string]string{}
	for name := range strings.FieldsSeq(names) {
		table[strings.ToLower(name)] = name
	}
	return table
}

// startInSVG opens an svg element, or one within it.
func (b *builder) startInSVG() bool {
	name, known := svgElements[b.token.Data]
	if parent := b.top().DataAtom; !known || parent == atom.Title || parent == atom.Desc { // which hold HTML
		return false
	}
	tag := atom.Lookup([]byte(name))
	n := b.push(kindOf(tag))
	n.Namespace, n.Data, n.DataAtom = "svg", name, tag
	for i := range n.Attr {
		switch a := &n.Attr[i]; {
		case svgAttributes[a.Key] != "":
			a.Key = svgAttributes[a.Key]
		case a.Key == "xlink:href" || a.Key == "xmlns:xlink" || a.Key == "xml:space" || a.Key == "xml:lang":
			a.Namespace, a.Key, _ = strings.Cut(a.Key, ":")
		case strings.HasPrefix(a.Key, "xlink:"):
			return false
		}
	}
	if b.token.Type == html.SelfClosingTagToken {
		b.pop()
	}
	return true
}
