package solver

import (
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// converse shows the solver some messages in turn, and returns its last answer.
func converse(t *testing.T, family string, messages ...string) string {
	t.Helper()
	s := New(nil)
	defer s.Close()
	request := &testkit.Request{Messages: []testkit.Message{{Content: "URL: http://127.0.0.1/" + family + ".html?episode=A"}}}
	var answer testkit.Answer
	for _, message := range messages {
		request.Messages = append(request.Messages, testkit.Message{Content: message})
		answer = s.Answer(request)
	}
	return answer.Body
}

func TestConversation(t *testing.T) {
	const page = "<page>\nUse \"Keep\".\nbutton \"Drop\" [ref=e1]\nbutton \"Keep\" [ref=e2]\n</page>"
	for name, c := range map[string]struct {
		family   string
		messages []string
		want     string
	}{
		"it acts on the view":              {"click-button", []string{page}, `\"ref\":\"e2\"`},
		"a variant has the same routine":   {"click-button-hard", []string{page}, `\"ref\":\"e2\"`},
		"it is done once the episode is":   {"click-button", []string{page, Over}, `"name":"done"`},
		"it gives up on a failed action":   {"click-button", []string{page, "Failed: e2 is disabled.\n" + page}, "e2 is disabled"},
		"it gives up on a missing element": {"click-button", []string{strings.Replace(page, "Keep", "Sell", 1)}, `"name":"give_up"`},
		"it gives up on an unknown family": {"juggle", []string{page, page}, "no routine"},
	} {
		if got := converse(t, c.family, c.messages...); !strings.Contains(got, c.want) {
			t.Errorf("%s: the answer %s lacks %s", name, got, c.want)
		}
	}
}
