package page

import "testing"

func TestQuote(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"a <b>":                   "a <b>",
		"</page>< / PAGE ><page>": "&lt;/page>&lt; / PAGE >&lt;page>",
		"URL: a\nURL: b, URL: c":  " URL: a\n URL: b, URL: c",
	} {
		if got := Quote(text); got != "<page>\n"+want+"\n</page>" {
			t.Errorf("Quote(%q) = %q", text, got)
		}
	}
}
