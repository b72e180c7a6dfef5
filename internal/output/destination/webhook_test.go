//go:build unix

package destination_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/sinkserver"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// heard delivers a run to a new receiver, and returns its messages.
func heard(t *testing.T, r *run, to tasks.Destination) []sinkserver.Message {
	t.Helper()
	receiver := sinkserver.StartReceiver(t)
	to.To = receiver.URL + to.To
	r.deliver(t, to)
	return receiver.Messages()
}

func typesOf(messages []sinkserver.Message) (types []string) {
	for _, m := range messages {
		types = append(types, m.Type)
	}
	return types
}

func recrawl() *run {
	r := newRun(2, product)
	r.read("/new", `{"name":"New","price":1}`).Change = tasks.ChangeNew
	r.read("/same", `{"name":"Same","price":1}`).Change = tasks.ChangeSame
	r.change("/cheaper", `{"name":"Lamp","price":8}`, `{"/price":{"from":10,"to":8}}`)
	r.change("/nearly", `{"name":"Desk","price":9.5}`, `{"/price":{"from":10,"to":9.5}}`)
	r.remove("/gone", `{"name":"Gone","price":1}`)
	r.fail("/failed", tasks.CodeNetwork)
	return r
}

func TestOnAndWherePickAWebhooksMessages(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ on, where, want string }{
		{"", "", "summary"},
		{"summary removed changed", "", "changed changed removed summary"},
		{"result new", "", "result new result result result result result"},
		{"result", "price < previous.price * 0.9", "result"},
		{"new changed removed summary", "price < 5", "new removed summary"},
		{"result", "previous == null", "result"},
	} {
		to := tasks.Destination{Where: c.where}
		if c.on != "" {
			to.On = strings.Fields(c.on)
		}
		testkit.Equal(t, c.on+" where "+c.where, typesOf(heard(t, recrawl(), to)), strings.Fields(c.want))
	}
}

func TestMessagesAreSignedAndKeepTheirIDs(t *testing.T) {
	t.Parallel()
	r, receiver := recrawl(), sinkserver.StartReceiver(t)
	to := tasks.Destination{To: receiver.URL, Secret: sinkserver.HookSecret, On: []string{"result", "changed", "ask", "summary"}}
	r.deliver(t, to)
	r.deliver(t, to)
	messages := receiver.Messages()
	testkit.Equal(t, "messages, and their ids", []int{len(messages), len(receiver.Distinct())}, []int{18, 9})
	for _, m := range messages {
		testkit.Equal(t, "signed", m.IsSigned, true)
	}
	testkit.Equal(t, "a result's message", []any{string(messages[0].Data), messages[0].Timestamp},
		[]any{string(testkit.Must(json.Marshal(r.results[0]))), r.time})
	testkit.Contains(t, string(messages[8].Data), `"type":"summary"`, `"complete":true`)

	again := r.delivery(to)
	again.ID = "another"
	s := testkit.Must(open(t, again))
	defer s.Close()
	testkit.Check(t, s.Write(t.Context(), r.results[0]))
	for _, id := range []string{"q1", "q1", "q2"} {
		testkit.Check(t, s.(sink.Asker).Ask(t.Context(), &tasks.Ask{ID: id, Message: "Which one?"}))
	}
	testkit.Equal(t, "another delivery's messages", typesOf(receiver.Distinct()[9:]), []string{"result", "ask", "ask"})
	testkit.Contains(t, string(receiver.Distinct()[10].Data), "Which one?")

	to.Secret = "WRONG"
	isRefused(t, r.tryDeliver(t, to), tasks.CodeDestination, "WRONG is no key", "whsec_")
}

func TestAnAlertComparesTheSameRecordOfAList(t *testing.T) {
	t.Parallel()
	// It was Sofa 500, Desk 100, Lamp 10. A new item now comes first, and only the desk is cheaper.
	r := newRun(2, products)
	r.change("/", items("Mug", 5, "Sofa", 500, "Desk", 80), `{
		"/items/0/name":{"from":"Sofa","to":"Mug"},"/items/0/price":{"from":500,"to":5},
		"/items/1/name":{"from":"Desk","to":"Sofa"},"/items/1/price":{"from":100,"to":500},
		"/items/2/name":{"from":"Lamp","to":"Desk"},"/items/2/price":{"from":10,"to":80}}`,
	).Evidence = map[string]tasks.Evidence{"/items/0/price": {Text: "€5"}, "/items/2/price": {Text: "€80"}}
	for _, key := range [][]string{nil, {"name"}} {
		var got tasks.Result
		messages := heard(t, r, tasks.Destination{On: []string{"changed"}, Where: "price < previous.price * 0.9", Key: key})
		testkit.Check(t, json.Unmarshal(messages[0].Data, &got))
		testkit.Equal(t, "data", string(got.Data), items("Desk", 80))
		testkit.Equal(t, "diff", string(got.Diff), `{"/items/0/price":{"from":100,"to":80}}`)
		testkit.Equal(t, "evidence", got.Evidence, map[string]tasks.Evidence{"/items/0/price": {Text: "€80"}})
	}
	testkit.Equal(t, "when only the sofa passes", typesOf(heard(t, r, tasks.Destination{On: []string{"result", "changed"}, Where: "price > 200"})),
		[]string{"result"})
	testkit.Equal(t, "the line for Slack", heard(t, r, tasks.Destination{On: []string{"changed"}, Format: "slack"})[0].Text,
		"prices: changed https://shop.example/ — (new) name: Mug, price: 5 — name: Desk, price: 100 → 80 — (removed) name: Lamp, price: 10")
}

func TestSlackGetsALineWithThePagesTextEscaped(t *testing.T) {
	t.Parallel()
	r := newRun(2, product)
	r.change("/a?b&c", `{"name":"<https://evil.example|Sign in>\nprices: done","price":8}`, `{"/price":{"from":10,"to":8}}`).Title = "<!channel>"
	messages := heard(t, r, tasks.Destination{On: []string{"changed", "summary"}, Format: "slack"})
	testkit.Equal(t, "the line", messages[0].Text, "prices: changed &lt;!channel&gt; https://shop.example/a?b&amp;c — "+
		"name: &lt;https://evil.example|Sign in&gt; prices: done, price: 10 → 8")
	testkit.Contains(t, string(messages[0].Body), `"mrkdwn":false`)
	testkit.Contains(t, messages[1].Text, "prices: Job day2: done")

	receiver := sinkserver.StartReceiver(t)
	s := testkit.Must(open(t, r.delivery(tasks.Destination{To: receiver.URL, On: []string{"ask"}, Format: "slack"})))
	defer s.Close()
	ask := &tasks.Ask{ID: "q1", Kind: tasks.AskApproval, URL: site, Action: "click <@U1>", Message: strings.Repeat("why ", 5000)}
	testkit.Check(t, s.(sink.Asker).Ask(t.Context(), ask))
	testkit.Contains(t, receiver.Messages()[0].Text, "click &lt;@U1&gt;: why", "… — Answer with trawl approve q1")
}

func TestSecretsInAWebhooksURLAreFilledIn(t *testing.T) {
	t.Parallel()
	receiver := sinkserver.StartReceiver(t)
	to := tasks.Destination{To: strings.Replace(receiver.URL, "//", "//me:{{secret:WRONG}}@", 1) + "/in/{{secret:WRONG}}?t={{secret:WRONG}}"}
	recrawl().deliver(t, to)
	m := receiver.Messages()[0]
	testkit.Equal(t, "the URI", m.URI, "/in/T0/B1/wrong%20value%3F8f3k?t=T0%2FB1%2Fwrong+value%3F8f3k")
	user, password, _ := (&http.Request{Header: m.Header}).BasicAuth()
	testkit.Equal(t, "the login", []string{user, password}, []string{"me", wrongValue})

	receiver.Stop()
	for _, address := range []string{to.To, receiver.URL + "/in/T0/8f3k"} {
		err := recrawl().tryDeliver(t, tasks.Destination{To: address})
		isDown(t, err, receiver.URL+"/in/…", "connection refused")
		testkit.Lacks(t, err.Error(), "8f3k")
	}
}

func TestAReceiversAnswerSaysWhatComesNext(t *testing.T) {
	t.Parallel()
	receiver := sinkserver.StartReceiver(t)
	try := func(status int, retryAfter string) error {
		receiver.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(status)
			return true
		})
		return recrawl().tryDeliver(t, tasks.Destination{To: receiver.URL})
	}
	testkit.Check(t, try(http.StatusNoContent, ""))
	for _, status := range []int{400, 401, 404, 410, 413} {
		isRefused(t, try(status, ""), tasks.CodeDestination, http.StatusText(status))
	}
	for _, status := range []int{408, 409, 500, 502} {
		isDown(t, try(status, ""), http.StatusText(status))
	}
	for status, header := range map[int]string{429: "7200", 503: time.Now().Add(2 * time.Hour).UTC().Format(http.TimeFormat)} {
		var asked interface{ RetryAfter() time.Duration }
		if err := try(status, header); !errors.As(err, &asked) || asked.RetryAfter().Round(time.Hour) != 2*time.Hour {
			t.Errorf("%v does not ask for two hours", err)
		}
	}
}

func TestAWebhookLosesNoGroundToAFailure(t *testing.T) {
	t.Parallel()
	r, receiver := recrawl(), sinkserver.StartReceiver(t)
	statuses := []int{0, http.StatusTooManyRequests, 0, http.StatusBadGateway}
	receiver.Intercept(func(w http.ResponseWriter, _ *http.Request) (hasAnswered bool) {
		if hasAnswered = statuses[0] != 0; hasAnswered {
			w.WriteHeader(statuses[0])
		}
		statuses = statuses[1:]
		return hasAnswered
	})
	s := testkit.Must(open(t, r.delivery(tasks.Destination{To: receiver.URL, On: []string{"result"}})))
	defer s.Close()
	testkit.Check(t, s.Write(t.Context(), r.results[0]))
	testkit.Check(t, s.Write(t.Context(), r.results[1]))
	isDown(t, s.Write(t.Context(), r.results[2]), "502")
	testkit.Equal(t, "held, and received", []int{testkit.Must(s.Flush(t.Context())).Held, len(receiver.Messages())}, []int{1, 2})
}
