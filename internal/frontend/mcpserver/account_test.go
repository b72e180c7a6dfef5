package mcpserver

import (
	"encoding/json"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestAnAccountTellsOfGuessesChangesAndLostWork(t *testing.T) {
	t.Parallel()
	a := account{kind: tasks.KindCrawl, id: "lamps"}
	for _, text := range []string{
		`{"url":"a","status":"done","data":{"price":null,"bulbs":12},"ungrounded":["/bulbs"],"rejected":{"/price":11}}`,
		`{"url":"b","status":"done","change":"changed","data":{"price":9},"diff":{"/price":{"from":8,"to":9}}}`,
		`{"url":"c","status":"done","change":"changed","markdown":"new","diff":"@@ -1 +1 @@\n-old\n+new\n"}`,
		`{"url":"d","status":"skipped","depth":1,"change":"removed","error":{"code":"removed","message":"gone"},"previous":"Orb lamp"}`,
	} {
		var r tasks.Result
		testkit.Check(t, json.Unmarshal([]byte(text), &r))
		testkit.Check(t, a.add(&r))
	}
	out := a.output(&tasks.Summary{
		Job: "lamps", Status: tasks.StatusDone, Rejected: 1,
		Incomplete: &tasks.Incomplete{Code: tasks.CodeNetwork, Message: "the shop was down", Tasks: 7},
	})
	testkit.Contains(t, out.head, "Job lamps: incomplete", "do not show them: 1.", "the shop was down. Tasks left: 7.", `retry_of "lamps"`)
	testkit.Contains(t, out.text, "/price (the model guessed 11)", "the page does not show /bulbs", "/price: 8 -> 9", "-old\n+new", "Its last data: Orb lamp")
}
