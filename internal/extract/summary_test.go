package extract_test

import (
	"context"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/llm"
)

func TestASummarySpeaksForTheWholePage(t *testing.T) {
	t.Parallel()
	summarize := func(html string, reply func(shown string) *llm.Reply) (string, error) {
		complete := func(_ context.Context, req llm.Request) (*llm.Reply, error) { return reply(req.Messages[1].Text), nil }
		return extract.Summarize(t.Context(), complete, testkit.Must(page.Parse(page.Rendered("https://a.example/", 200, html))), false)
	}
	namesIn := func(shown string) *llm.Reply {
		reply := &llm.Reply{Text: "Of"}
		for _, name := range []string{"Alpha", "Omega"} {
			if strings.Contains(shown, name) {
				reply.Text += " " + name
			}
		}
		return reply
	}
	long := "<p>Alpha" + strings.Repeat("<p>Some more words.", extract.PartBytes/10) + "<p>Omega"
	testkit.Equal(t, "a long page", testkit.Must(summarize(long, namesIn)), "Of Alpha Omega")
	testkit.Equal(t, "an empty page", testkit.Must(summarize("<p>", namesIn)), "")

	_, err := summarize("<p>Alpha", func(string) *llm.Reply { return &llm.Reply{Text: "Of", Truncated: true} })
	testkit.Fails(t, err, "cut off")
}
