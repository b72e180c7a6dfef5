package llm

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"net/http"
	"slices"
	"strings"
)

// Ollama makes a prompt fit its context and reports success. It drops the oldest
// messages but for the system's, and then cuts what is left from the front. The
// only trace is its count of the prompt's tokens. So where a count may hide a
// cut, the prompt is sent again with padding in its first message. If the count
// does not grow, the server is not reading all of the prompt.
const (
	smallestContext = 2048
	countSlack      = 8  // a cut prompt's count is this near to the context, or to half of it
	leastPadding    = 32 // in tokens
	paddingToken    = " pad"
)

// A window is what is known of how much of a prompt a model reads.
type window struct {
	holds      int  // the most tokens that it has read
	isFull     bool // it has failed to take more, so ample padding is pointless
	cutAt      int  // the count of the last prompt that was cut
	firstCount int  // the count of the first prompt
	counts     bool // counts have differed, so they are real
	isMadeUp   bool // the count is the same for any prompt
}

// checkWhole returns an error if the server read only part of the request that
// got out. It adds any calls that it makes to the usage of out.
func (c *Client) checkWhole(ctx context.Context, req Request, out *outcome) *Error {
	count := out.promptTokens
	var before window
	c.updateWindow(req.Model, func(w *window) {
		w.note(count)
		before = *w
	})
	if isPlainlyCut(out.sent, count) {
		return cutError(out.sent, count)
	}
	goal := before.goal(out)
	// No hosted provider cuts in silence, and there a second call would cost money.
	if goal == 0 || before.isMadeUp || isSeller(c.endpoint.host) {
		c.updateWindow(req.Model, func(w *window) { w.holds = max(w.holds, count) })
		return nil
	}
	if count == before.cutAt && isRound(count) {
		return cutError(out.sent, count)
	}

	check := &cutCheck{client: c, req: req, out: out}
	if !before.counts && !check.countsAreReal(ctx) {
		return nil
	}
	// Ample padding shows at once that later prompts of this size are safe too.
	if !before.isFull && check.takes(ctx, goal-count+leastPadding) {
		return check.interruption
	}
	if check.takes(ctx, leastPadding) {
		return check.interruption
	}
	c.updateWindow(req.Model, func(w *window) { w.cutAt = count })
	return cutError(out.sent, count)
}

func (w *window) note(count int) {
	w.firstCount = cmp.Or(w.firstCount, count)
	if count != 0 && count != w.firstCount {
		w.counts = true
		w.isMadeUp = false
	}
}

// goal returns the number of tokens that the model must be seen to read before
// the count of out can be trusted, or 0 if there is no reason for doubt.
func (w *window) goal(out *outcome) int {
	count, bytes := out.promptTokens, byteSize(out.sent)
	switch {
	case count == 0:
		return 0
	case count < undroppableChars(out.sent)/mostCharsPerToken && count < smallestContext/2:
		return 0 // not a count of this prompt
	case isRound(count):
		return count
	case out.fromOllama:
		// Its context may be any size. Few texts have a token for every two bytes.
		most := max(bytes/2, count+countSlack)
		if most <= w.holds || most < smallestContext/4 {
			return 0
		}
		return most * 3 / 2
	case hasOlderMessages(out.sent):
		// The usual contexts are powers of two. See if one lies between the count and the prompt's likely size.
		usual := max(nextPowerOfTwo(max(count, w.holds)-countSlack), smallestContext)
		if usual < bytes/3 {
			return usual
		}
	}
	return 0
}

// isRound reports whether a count is that of a prompt that was cut to a context
// of a round size, or to half of one.
func isRound(count int) bool {
	if count < smallestContext/2-countSlack {
		return false
	}
	nearMultiple := func(step int) bool { return (count+1)%step <= 3 }
	return nearPowerOfTwo(count) || nearMultiple(512) || nearMultiple(500)
}

func nextPowerOfTwo(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }

func nearPowerOfTwo(count int) bool { return nextPowerOfTwo(count-countSlack) <= count+countSlack }

// isPlainlyCut reports whether a count is both that of a usual context, and too low for any text.
func isPlainlyCut(req Request, count int) bool {
	messages, _ := size(req)
	return count >= smallestContext-countSlack && nearPowerOfTwo(count) && count < messages/mostCharsPerToken
}

func cutError(req Request, count int) *Error {
	messages, tools := size(req)
	needed := max((messages+tools)/usualCharsPerToken, count+1)
	return &Error{
		Kind: KindTooLong, Status: http.StatusOK, Tokens: needed, Limit: count,
		Message: fmt.Sprintf("it read only %d tokens of a longer prompt; "+
			"give the server a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH)", count),
	}
}

// firstDroppable returns the index of the message that a server drops or cuts first.
func firstDroppable(req Request) int {
	return max(slices.IndexFunc(req.Messages, func(m Message) bool { return m.Role != RoleSystem }), 0)
}

func hasOlderMessages(req Request) bool { return firstDroppable(req) < len(req.Messages)-1 }

// undroppableChars returns the size of the messages that a server always keeps: the system's, and the last.
func undroppableChars(req Request) int {
	if hasOlderMessages(req) {
		req.Messages = slices.Delete(slices.Clone(req.Messages), firstDroppable(req), len(req.Messages)-1)
	}
	messages, _ := size(req)
	return messages
}

// byteSize returns the size of a request's messages and tools. Across scripts,
// tokens follow bytes more closely than they follow characters.
func byteSize(req Request) int {
	_, total := size(req)
	for _, m := range req.Messages {
		total += len(m.Text)
		for _, call := range m.Calls {
			total += len(call.Name) + len(call.Args)
		}
	}
	return total
}

// A cutCheck makes the calls that show whether one request was read whole.
type cutCheck struct {
	client *Client
	req    Request
	out    *outcome

	// interruption is the passing failure that kept the check from a verdict.
	interruption *Error
}

// countsAreReal reports whether a tiny prompt gets another count than the request did.
func (k *cutCheck) countsAreReal(ctx context.Context) bool {
	count, failure := k.count(ctx, pingRequest(k.req.Model))
	isMadeUp := failure == nil && count == k.out.promptTokens
	k.client.updateWindow(k.req.Model, func(w *window) {
		w.isMadeUp = isMadeUp
		w.note(count)
	})
	return !isMadeUp
}

// takes reports whether the server reads padding of so many tokens in the
// request's first message. If it does, it has read all of the request too.
func (k *cutCheck) takes(ctx context.Context, padding int) bool {
	padded := k.req
	padded.Messages = slices.Clone(padded.Messages)
	padded.Messages[firstDroppable(padded)].Text += "\n\n" + strings.Repeat(paddingToken, padding)

	count, failure := k.count(ctx, padded)
	if failure != nil {
		// A server that objects to the padded prompt does not cut in silence.
		if failure.Kind == KindTooLong {
			k.client.updateWindow(k.req.Model, func(w *window) { w.holds = max(w.holds, k.out.promptTokens+padding) })
		}
		if failure.Kind == KindUnavailable {
			k.interruption = failure
		}
		return true
	}
	growth := count - k.out.promptTokens
	k.client.updateWindow(k.req.Model, func(w *window) {
		w.holds = max(w.holds, count)
		w.isFull = w.isFull || growth < padding/2
	})
	return growth > countSlack || count == 0
}

// count returns the server's count of a prompt, and has no use for its answer.
func (k *cutCheck) count(ctx context.Context, req Request) (int, *Error) {
	req.Sampling.MaxTokens = new(16)
	out, failure := k.client.attempt(ctx, req, k.out.dialect)
	if failure != nil {
		return 0, failure
	}
	k.out.Usage.Add(out.Usage)
	return out.promptTokens, nil
}

func (c *Client) updateWindow(model string, update func(*window)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	w, known := c.windows[model]
	update(&w)
	if known || len(c.windows) < maxModels {
		c.windows[model] = w
	}
}
