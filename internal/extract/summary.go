package extract

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

//go:embed summary.txt
var summaryPrompt string

// Summarize returns a few sentences on p, or on its main content. A page without text gives "", and costs no call.
// A long page is summarized in parts, and then their summaries are.
func Summarize(ctx context.Context, complete llm.CompleteFunc, p *page.Page, main bool) (string, error) {
	text := strings.TrimSpace(p.Text(main))
	if text == "" {
		return "", nil
	}
	if len(text) > MaxPageBytes {
		return "", tasks.Errorf(tasks.CodeTooLarge, "the page's text is %d KiB, and the limit for a model is %d KiB",
			len(text)>>10, MaxPageBytes>>10)
	}
	var summaries []string
	for parts := split(text, PartBytes); len(parts) > 0; {
		summary, err := summarizePart(ctx, complete, p, parts[0])
		switch {
		case err == nil:
			summaries, parts = append(summaries, summary), parts[1:]
		case tasks.AsError(err).Code == tasks.CodeTooLarge && len(parts[0]) > minPartBytes:
			parts = slices.Replace(parts, 0, 1, split(parts[0], len(parts[0])*3/5)...)
		default:
			return "", err
		}
	}
	if len(summaries) == 1 {
		return summaries[0], nil
	}
	return summarizePart(ctx, complete, p, strings.Join(summaries, "\n\n"))
}

func summarizePart(ctx context.Context, complete llm.CompleteFunc, p *page.Page, text string) (string, error) {
	quoted := page.Quote("Title: " + p.Title + "\n\n" + text)
	reply, err := complete(ctx, llm.Request{Messages: []llm.Message{
		{Role: llm.RoleSystem, Text: summaryPrompt},
		{Role: llm.RoleUser, Text: fmt.Sprintf("Request: Summarize the page.\n\nURL: %s\n%s", p.URL, quoted)},
	}})
	if err != nil {
		return "", err
	}
	summary := strings.TrimSpace(reply.Text)
	switch {
	case reply.Refusal != "":
		return "", tasks.Errorf(tasks.CodeModel, "the model would not summarize the page: %.200s", reply.Refusal)
	case reply.Truncated:
		return "", tasks.Errorf(tasks.CodeModel, "the model's summary was cut off; raise max_tokens")
	case summary == "":
		return "", tasks.Errorf(tasks.CodeModel, "the model's summary is empty")
	}
	return summary, nil
}
