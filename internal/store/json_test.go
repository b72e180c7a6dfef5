package store

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestUnmarshalAgreesWithTheStandardLibrary(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		into any
		data string
	}{
		{tasks.Result{}, `{"data":null,"markdown":"","links":[],"title":"\ud83d\ude00 \u2028 \u0000 \"é\"","usage":{"cost_usd":null},"unknown":{"a":[1]}}`},
		{tasks.Result{}, `{"data":{"n":12345678901234567890.10, "a":[ ]},"evidence":{"/n":{"text":"1"}},"screenshot":"AAEC","usage":{"cost_usd":0.0001}}`},
		{tasks.Result{}, `{"steps":[{"number":1,"time":"2026-01-02T03:04:05.6Z","args":{"ref":"e1"}}],"error":{"code":"timeout","message":"m"},"score":1e-7}`},
		{Tally{}, `{"status":"done","data":"text","markdown":"\\\"}","model_fields":null}`},
		{message.Step{}, `{"links":[["http://a.test/",""],["http://b.test/","b"]],"wait":{"for":1000},"end":{}}`},
		{message.JobRecord{}, `{"receipt":18446744073709551615,"spec":{"limit":0,"timeout":"2m0s","action_delay":"1s-3s","vars":{"a":1},"verify":{"files":1},"schema":true}}`},
	} {
		got, want := reflect.New(reflect.TypeOf(c.into)).Interface(), reflect.New(reflect.TypeOf(c.into)).Interface()
		if err := json.Unmarshal([]byte(c.data), want); err != nil {
			t.Fatalf("%s: %v", c.data, err)
		}
		if err := streams.Unmarshal([]byte(c.data), got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\ngot  %+v, %v\nwant %+v", c.data, got, err, want)
		}
	}
}
