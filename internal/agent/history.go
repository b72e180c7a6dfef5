package agent

import (
	"cmp"
	_ "embed"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/llm"
)

//go:embed system.txt
var systemPrompt string

// A history is the conversation so far. It keeps only the URL of each page, and
// the current page is added whole to the last message of each request. So its
// size grows slowly, and its start stays the same for a provider to cache.
type history struct{ messages []llm.Message }

func newHistory(prompt string) *history {
	return &history{[]llm.Message{{Role: llm.System, Text: systemPrompt}, {Role: llm.User, Text: "Task: " + prompt + "\n"}}}
}

// with returns the messages of the next request.
func (h *history) with(current *browserfleet.Snapshot, notices []string) []llm.Message {
	last := len(h.messages) - 1
	h.messages[last].Text += "\nURL: " + current.URL
	messages := slices.Clone(h.messages)
	messages[last].Text += "\n" + describe(current, notices)
	return messages
}

// add appends a reply and the outcome of its first call.
func (h *history) add(reply *llm.Reply, outcome string) {
	// An outcome may quote the page, and is one line so that it can pose as nothing else.
	outcome = strings.Join(strings.Fields(outcome), " ")
	if len(reply.Calls) == 0 {
		h.messages = append(h.messages,
			llm.Message{Role: llm.Assistant, Text: cmp.Or(reply.Text, "(no answer)")},
			llm.Message{Role: llm.User, Text: outcome})
		return
	}
	h.messages = append(h.messages, llm.Message{Role: llm.Assistant, Text: reply.Text, Calls: reply.Calls})
	for _, call := range reply.Calls {
		h.messages = append(h.messages, llm.Message{Role: llm.ToolReply, CallID: call.ID, Text: outcome})
		outcome = "Not run: only the first call of a turn is."
	}
}

func describe(s *browserfleet.Snapshot, notices []string) string {
	var out strings.Builder
	if s.Status >= http.StatusBadRequest {
		fmt.Fprintf(&out, "The site answered %d %s.\n", s.Status, http.StatusText(s.Status))
	}
	for _, notice := range notices {
		out.WriteString(notice + "\n")
	}
	out.WriteString(page.Quote("Title: " + s.Title + "\n" + cmp.Or(s.Text, "(nothing is visible)")))
	if s.Above > 0 {
		fmt.Fprintf(&out, "\n%d lines above are not shown; scroll up for them.", s.Above)
	}
	if s.Below > 0 {
		fmt.Fprintf(&out, "\n%d more lines are not shown; scroll down by %d to go on from here.", s.Below, s.ScrollBy)
	}
	return out.String()
}
