package trawl

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestARecordTellsOfGuessesAndChanges(t *testing.T) {
	t.Parallel()
	type lamp struct {
		Bulbs int      `json:"bulbs"`
		Price *float64 `json:"price"`
	}
	recordOf := func(text string) (Record[lamp], error) {
		var r Result
		testkit.Check(t, json.Unmarshal([]byte(text), &r))
		return decode[lamp](testkit.Must(schemaOf(reflect.TypeFor[lamp](), nil)), &r)
	}

	changed := testkit.Must(recordOf(`{"data":{"bulbs":12,"price":null},"ungrounded":["/bulbs"],"rejected":{"/price":11},"diff":{"/bulbs":{"from":6,"to":12}}}`))
	testkit.Equal(t, "the value", changed.Value, lamp{Bulbs: 12})
	testkit.Equal(t, "what is said of it", []string{changed.Ungrounded[0], string(changed.Rejected["/price"]), string(changed.Diff)},
		[]string{"/bulbs", "11", `{"/bulbs":{"from":6,"to":12}}`})

	removed, err := recordOf(`{"change":"removed","error":{"code":"removed"},"previous":{"bulbs":1,"price":40}}`)
	testkit.Equal(t, "the code", tasks.AsError(err).Code, tasks.CodeRemoved)
	testkit.Equal(t, "the last value", removed.Value, lamp{Bulbs: 1, Price: new(40.0)})
}
