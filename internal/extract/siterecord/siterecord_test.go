package siterecord_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/extract/siterecord"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func company() *shape.Shape {
	return shape.Of(json.RawMessage(`{"properties":{"email":{},"office":{"properties":{"street":{},"town":{}}},
		"team":{"items":{"properties":{"name":{},"role":{}}}}}}`))
}

// shown returns an answer all of whose values its page shows.
func shown(data string) *extract.Answer {
	answer := &extract.Answer{Data: json.RawMessage(data)}
	answer.Evidence = map[string]tasks.Evidence{}
	for leaf := range company().Leaves(testkit.Must(shape.Decode(answer.Data))) {
		answer.Evidence[leaf.Pointer] = tasks.Evidence{Text: fmt.Sprint(leaf.Value)}
	}
	return answer
}

// merged reads the answers as those of the pages 1, 2 and so on.
func merged(answers ...*extract.Answer) (record tasks.Result) {
	for i, answer := range answers {
		record = siterecord.Merge(company(), record, fmt.Sprint(i+1), answer)
	}
	return record
}

func TestListsAreJoinedWithTheirEvidence(t *testing.T) {
	t.Parallel()
	r := merged(shown(`{"team":[{"name":"Ann"},{"name":"Bo","role":"CFO"}]}`),
		shown(`{"team":[{"name":"Cy"},{"name":"BO"},{"name":"Ann","role":"CEO"}]}`))
	testkit.Equal(t, "data", string(r.Data),
		`{"email":null,"office":null,"team":[{"name":"Ann","role":"CEO"},{"name":"Bo","role":"CFO"},{"name":"Cy","role":null}]}`)
	testkit.Equal(t, "evidence", r.Evidence, map[string]tasks.Evidence{
		"/team/0/name": {Text: "Ann", URL: "1"}, "/team/0/role": {Text: "CEO", URL: "2"},
		"/team/1/name": {Text: "Bo", URL: "1"}, "/team/1/role": {Text: "CFO", URL: "1"}, "/team/2/name": {Text: "Cy", URL: "2"},
	})
	testkit.Equal(t, "missing", siterecord.Missing(company(), r.Data), []string{"/email", "/office/street", "/office/town", "/team"})
}

func TestTwoOfficesAreNotMixed(t *testing.T) {
	t.Parallel()
	york := shown(`{"office":{"street":"2 Gate","town":"York"}}`)
	r := merged(shown(`{"office":{"town":"Leeds"}}`), york, york, shown(`{"office":{"street":"1 Mill","town":"leeds"}}`))
	testkit.Equal(t, "data", string(r.Data), `{"email":null,"office":{"street":"1 Mill","town":"Leeds"},"team":null}`)
	testkit.Equal(t, "conflicts", r.Conflicts, map[string][]tasks.Conflict{
		"/office": {{Value: json.RawMessage(`{"street":"2 Gate","town":"York"}`), URL: "2"}},
	})
}

func TestAValueThatIsShownOutranksAGuessAndOneThatWasWorkedOut(t *testing.T) {
	t.Parallel()
	guess := &extract.Answer{Rejected: map[string]json.RawMessage{"/email": json.RawMessage(`"guess@a.example"`)}}
	workedOut := &extract.Answer{Data: json.RawMessage(`{"email":"maybe@a.example"}`)}
	workedOut.Ungrounded = []string{"/email"}
	testkit.Equal(t, "a guess alone", merged(guess).Rejected, guess.Rejected)

	r := merged(guess, workedOut, shown(`{"email":"a.b@a.example"}`), workedOut, shown(`{"email":"ab@a.example"}`))
	testkit.Equal(t, "data", string(r.Data), `{"email":"a.b@a.example","office":null,"team":null}`)
	testkit.Equal(t, "remarks", []int{len(r.Rejected), len(r.Ungrounded), len(r.Conflicts["/email"])}, []int{0, 0, 1})
}

func TestMergeLeavesItsRecordAsItIs(t *testing.T) {
	t.Parallel()
	first := merged(shown(`{"email":"a@a.example"}`))
	siterecord.Merge(company(), first, "2", shown(`{"email":"b@a.example","office":{"town":"York"}}`))
	testkit.Equal(t, "the record", first, merged(shown(`{"email":"a@a.example"}`)))
}
