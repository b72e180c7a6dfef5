package agent

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxExcerptBytes bounds what stays in the conversation of all that read has
// returned. Two files must be there together to be compared.
const maxExcerptBytes = 4 * action.PartBytes

//go:embed system.txt
var systemPrompt string

// A history is the conversation so far. It keeps only the URL of each page, and
// the current page is added whole to the last message of each request. So its
// size grows slowly, and its start stays the same for a provider to cache.
type history struct {
	messages []llm.Message
	excerpts []readExcerpt // oldest first
}

// A readExcerpt is what read has put into a message.
type readExcerpt struct {
	message int
	text    string
}

func newHistory(job *tasks.Job, keys *secret.Keyring) *history {
	var task strings.Builder
	fmt.Fprintf(&task, "Task: %s\n", job.PromptForModel())
	if len(job.Inputs) > 0 {
		fmt.Fprintf(&task, "Files that you may read or upload: %s\n", fileNames(job.Inputs))
	}
	for _, s := range keys.Secrets() {
		kind := "secret"
		if s.IsTOTP() {
			kind = "one-time code"
		}
		fmt.Fprintf(&task, "A %s that you may type: %s\n", kind, secretref.For(s.Name))
	}
	if len(keys.Secrets()) > 0 {
		task.WriteString("Type or select a secret just as it is written here; it is filled in for you.\n")
	}
	return &history{messages: []llm.Message{{Role: llm.RoleSystem, Text: systemPrompt}, {Role: llm.RoleUser, Text: task.String()}}}
}

// nextMessages returns the messages of the next request. image may be nil. The note
// stays in the conversation, and the description does not.
func (h *history) nextMessages(url, note, description string, image []byte) []llm.Message {
	last := len(h.messages) - 1
	h.messages[last].Text += "\nURL: " + quoteForModel(url)
	if note != "" {
		h.messages[last].Text += "\n" + quoteForModel(note)
	}
	messages := slices.Clone(h.messages)
	current := messages[last]
	current.Text, current.Image = current.Text+"\n"+description, image
	if image != nil && current.Role == llm.RoleTool {
		// Only a user's message can hold a picture, and the page belongs beside it.
		return append(messages, llm.Message{Role: llm.RoleUser, Text: current.Text, Image: image})
	}
	messages[last] = current
	return messages
}

// add appends a turn, the outcome of its call, and what that has read.
func (h *history) add(t turn, outcome, read string) {
	outcome = quoteForModel(outcome)
	switch {
	case t.humanStep != nil:
		h.messages[len(h.messages)-1].Text += "\nThe page needed a person. " + outcome + read
	case t.move != nil: // not as a call, since some providers refuse one that they did not sign
		h.messages[len(h.messages)-1].Text += "\nAlready done for you, as in an earlier run: " + outcome
	case len(t.reply.Calls) == 0:
		h.messages = append(h.messages,
			llm.Message{Role: llm.RoleAssistant, Text: cmp.Or(t.reply.Text, "(no answer)")},
			llm.Message{Role: llm.RoleUser, Text: outcome})
	default:
		if t.index == 0 {
			h.messages = append(h.messages, llm.Message{Role: llm.RoleAssistant, Text: t.reply.Text, Calls: t.reply.Calls})
		}
		h.messages = append(h.messages, llm.Message{Role: llm.RoleTool, CallID: t.call().ID, Text: outcome})
		if read != "" {
			h.keep("\n" + read)
		}
	}
}

// refuse answers calls that are not made. Providers want an answer to each.
func (h *history) refuse(calls []llm.ToolCall, why string) {
	for _, call := range calls {
		h.messages = append(h.messages, llm.Message{Role: llm.RoleTool, CallID: call.ID, Text: why})
		why = "Not run."
	}
}

// keep adds an excerpt to the last message, and takes out the oldest if there is no room.
func (h *history) keep(text string) {
	last := len(h.messages) - 1
	h.messages[last].Text += text
	h.excerpts = append(h.excerpts, readExcerpt{last, text})
	size := 0
	for i, p := range slices.Backward(h.excerpts) {
		size += len(p.text)
		if size > maxExcerptBytes {
			old := &h.messages[p.message].Text
			*old = strings.Replace(*old, p.text, " It is no longer shown.", 1)
			h.excerpts = slices.Delete(h.excerpts, i, i+1)
		}
	}
}
