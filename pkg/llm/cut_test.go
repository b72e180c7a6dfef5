package llm_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/llm"
)

// A smallServer fits a prompt to its context as Ollama does, and says in its answer whether it had to.
type smallServer struct {
	context       int
	bytesPerToken int
	halves        bool   // it cuts to half of the context
	fingerprint   string // that it gives its replies
}

func (s smallServer) answer(_ *http.Request, body map[string]any) testkit.Answer {
	var sizes []int
	total := 0
	for _, m := range body["messages"].([]any) {
		text, _ := m.(map[string]any)["content"].(string)
		sizes = append(sizes, len(text)/s.bytesPerToken+4)
		total += sizes[len(sizes)-1]
	}
	verdict := "whole"
	for i := 1; total > s.context && i < len(sizes)-1; i++ {
		total -= sizes[i]
		verdict = "lost"
	}
	if total > s.context {
		total, verdict = s.context, "lost"
		if s.halves {
			total = s.context/2 + 2
		}
	}
	return testkit.Answer{Body: fmt.Sprintf(`{"system_fingerprint":%q,"choices":[{"message":{"content":%q}}],"usage":{"prompt_tokens":%d}}`,
		s.fingerprint, verdict, total)}
}

// conversations returns requests of about so many bytes, in the shapes that Trawl sends.
func conversations(bytes int) map[string]llm.Request {
	system := llm.Message{Role: llm.RoleSystem, Text: strings.Repeat("rule ", 150)}
	page := llm.Message{Role: llm.RoleUser, Text: strings.Repeat("a", bytes)}
	said := llm.Message{Role: llm.RoleAssistant, Text: "Looking."}
	brief := llm.Message{Role: llm.RoleUser, Text: strings.Repeat("task ", 40)}
	return map[string]llm.Request{
		"a reading": {Messages: []llm.Message{system, page}},
		"a repair":  {Messages: []llm.Message{system, page, said, brief}},
		"an agent":  {Messages: []llm.Message{system, brief, said, page}},
	}
}

func TestNoAnswerComesFromPartOfAPrompt(t *testing.T) {
	t.Parallel()
	for _, server := range []smallServer{
		{context: 4096, bytesPerToken: 4},
		{context: 4096, bytesPerToken: 3},
		{context: 8192, bytesPerToken: 4, halves: true},
		{context: 4096, bytesPerToken: 2, fingerprint: "fp_ollama"},
		{context: 5555, bytesPerToken: 4, fingerprint: "fp_ollama"},
		{context: 6000, bytesPerToken: 3, fingerprint: "fp_ollama", halves: true},
	} {
		seasoned := (&endpoint{script: server.answer}).clientAt("http://local.example/v1", "m")
		capacity := server.context * server.bytesPerToken
		for bytes := capacity/2 - 1400; bytes < 2*capacity; bytes += stride(bytes, capacity) {
			for shape, req := range conversations(bytes) {
				fresh := (&endpoint{script: server.answer}).clientAt("http://local.example/v1", "m")
				for _, client := range []*llm.Client{fresh, seasoned} {
					got := summarize(client.Complete(t.Context(), req))
					fitsEasily := bytes < capacity-1500
					if got == `"lost"` || fitsEasily && got != `"whole"` {
						t.Fatalf("%+v, %s of %d bytes: got %s", server, shape, bytes, got)
					}
				}
			}
		}
	}
}

func TestAServerWithRoomIsRarelyChecked(t *testing.T) {
	t.Parallel()
	for _, fingerprint := range []string{"", "fp_ollama"} {
		e := &endpoint{script: smallServer{context: 1 << 20, bytesPerToken: 4, fingerprint: fingerprint}.answer}
		client, calls := e.clientAt("http://local.example/v1", "m"), 0
		for bytes := 1000; bytes < 20_000; bytes += 131 {
			testkit.Must(client.Complete(t.Context(), conversations(bytes)["an agent"]))
			calls++
		}
		if extra := len(e.bodies) - calls; extra > calls/8 {
			t.Errorf("%q: %d calls took %d checks", fingerprint, calls, extra)
		}
	}
}

func TestAMadeUpCountIsNoSignOfACut(t *testing.T) {
	t.Parallel()
	for _, count := range []int{100, 1000, 2000, 4096} {
		client := inTurn(counted("ok", count)).clientAt("http://local.example/v1", "m")
		for shape, req := range conversations(15_000) {
			testkit.Equal(t, fmt.Sprint(shape, count), summarize(client.Complete(t.Context(), req)), `"ok"`)
		}
	}
}

// stride returns the step to the next size to try, which is small where prompts begin to overflow.
func stride(bytes, capacity int) int {
	if capacity-1500 < bytes && bytes < capacity {
		return 173
	}
	return capacity / 4
}
