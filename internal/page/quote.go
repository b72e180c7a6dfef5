package page

import "regexp"

var (
	marker  = regexp.MustCompile(`(?i)<(\s*/?\s*page\s*>)`)
	urlLine = regexp.MustCompile(`(?m)^URL:`)
)

// Quote puts text from a page between <page> markers for a model. The text can
// neither close them, nor pose as the line that names the current page.
func Quote(text string) string {
	text = marker.ReplaceAllString(text, "&lt;$1")
	text = urlLine.ReplaceAllString(text, " URL:")
	return "<page>\n" + text + "\n</page>"
}
