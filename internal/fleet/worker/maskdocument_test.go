package worker

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestAHandedOffDocumentLosesOnlyItsSecrets(t *testing.T) {
	t.Parallel()
	file := testkit.DOCX(`<p><r><t>The key is </t></r><r><t>kelp-4711</t></r><r><t>-anchor today</t></r></p>`)
	for value, want := range map[string]string{
		"kelp-4711-anchor": "The key is [KEY] today",
		"document.xml":     "The key is kelp-4711-anchor today",
	} {
		var mask secret.Mask
		mask.Add(value, "[KEY]")
		p, err := page.Parse(maskPage(&page.Source{URL: "https://example.com/a", Body: file}, &mask))
		if err != nil {
			t.Fatal(err)
		}
		testkit.Equal(t, value, []any{p.Text(false), p.IsHTML()}, []any{want, false})
	}
}
