package trawl_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/trawlfleet/trawl"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// extractFrom has a model answer with data, which a job refuses unless the schema of T allows it.
func extractFrom[T any](t *testing.T, data string) (T, error) {
	t.Helper()
	fleet := open(t, trawl.Config{}, func(*testkit.Request) testkit.Answer { return testkit.Found(json.RawMessage(data)) })
	page := "<p>A page</p><p>" + data // a value that the page does not show would be rejected
	job := trawl.Job{Kind: tasks.KindScrape, URL: testkit.NewSite(t, testkit.Pages{"/": page}).URL, Prompt: "Read it"}
	record, err := trawl.Extract[T](t.Context(), fleet, job)
	return record.Value, err
}

func TestExtractReadsATypeAsEncodingJSONDoes(t *testing.T) {
	t.Parallel()
	type (
		Author  struct{ Name string }
		Tags    []string
		Ignored struct{ Secret string }
		Extra   struct{ Note string }
		base    struct {
			ID    int    `json:"id,string"`
			Title []bool `json:"title"`
		}
		book struct {
			base
			Author `json:"author"`
			Tags
			Ignored `json:"-"`
			*Extra
			Title  string `json:"title"`
			Pages  uint16
			Exact  json.Number
			Mirror netip.Addr
			Stock  map[int]bool
			Rest   json.RawMessage
			Dates  []time.Time
		}
	)
	got, err := extractFrom[*book](t, `{"id":"7","title":"Dune","author":{"Name":"Herbert"},"Tags":["sand"],"Pages":412.0,"Exact":1.10,"Mirror":"192.0.2.1",
		"Stock":{"3":true},"Rest":{"a":[1]},"Dates":["1965-08-01","1965-08-01 14:30","1965-08-01T14:30:00+02:00"]}`)
	testkit.Check(t, err)
	testkit.Equal(t, "the book", string(testkit.Must(json.Marshal(got))), `{"id":"7","author":{"Name":"Herbert"},"Tags":["sand"],"Note":"","title":"Dune","Pages":412,"Exact":1.10,`+
		`"Mirror":"192.0.2.1","Stock":{"3":true},"Rest":{"a":[1]},"Dates":["1965-08-01T00:00:00Z","1965-08-01T14:30:00Z","1965-08-01T14:30:00+02:00"]}`)

	testkit.Equal(t, "a string", testkit.Must(extractFrom[string](t, `"A page"`)), "A page")
	testkit.Equal(t, "a map", testkit.Must(extractFrom[map[string]any](t, `{"a":[{"b":1}]}`)), map[string]any{"a": []any{map[string]any{"b": 1.0}}})
}

func TestAValueThatThePageLacksDoesNotPassForZero(t *testing.T) {
	t.Parallel()
	type offer struct {
		Name  string   `json:"name"`
		Price float64  `json:"price"`
		Was   *float64 `json:"was"`
		Note  string   `json:"note,omitempty"`
		Sizes []string `json:"sizes"`
	}
	got, err := extractFrom[[]offer](t, `[{"name":"A","price":0},{"name":"B","price":null,"was":null,"note":null,"sizes":null}]`)
	testkit.Equal(t, "the code, and the other values", []any{codeOf(err), got}, []any{tasks.CodeNotFound, []offer{{Name: "A"}, {Name: "B"}}})
	testkit.Fails(t, err, "no value for /1/price;")
}

func refusalOf[T any](t *testing.T, fleet *trawl.Fleet) error {
	t.Helper()
	_, err := trawl.Extract[T](t.Context(), fleet, trawl.Job{URL: testkit.NewSite(t, testkit.Pages{}).URL})
	testkit.Equal(t, "the code", codeOf(err), tasks.CodeInvalidJob)
	return err
}

func TestATypeThatCannotBeFilledIsRefused(t *testing.T) {
	t.Parallel()
	type comment struct{ Replies []comment }
	fleet := open(t, trawl.Config{}, nil)
	testkit.Fails(t, refusalOf[comment](t, fleet), "Replies", "holds itself")
	testkit.Fails(t, refusalOf[struct{ _ string }](t, fleet), "no exported field")
	testkit.Fails(t, refusalOf[struct{ Length time.Duration }](t, fleet), "Length", "nanoseconds")
	testkit.Fails(t, refusalOf[struct{ Name fmt.Stringer }](t, fleet), "interface")
	testkit.Fails(t, refusalOf[chan int](t, fleet), "chan int")
	testkit.Fails(t, refusalOf[any](t, fleet), "use a struct")
	testkit.Fails(t, refusalOf[[]string](t, fleet), "Prompt")
}

func TestARecordCanBeReadBesideAnyError(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	record, err := trawl.Extract[struct{ Name string }](ctx, open(t, trawl.Config{}, nil), trawl.Job{URL: testkit.NewSite(t, testkit.Pages{}).URL})
	testkit.Equal(t, "the URL and the error", []any{record.URL, errors.Is(err, context.Canceled)}, []any{"", true})
}

func TestExtractGivesTheRecordOfASite(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": testkit.Links("/contact"), "/contact": "<p>Call 555 0100"})
	fleet := open(t, trawl.Config{}, func(r *testkit.Request) testkit.Answer {
		if phone := r.Find(`Call (.*)`); phone != "" {
			return testkit.SitePage(map[string]any{"phone": phone}, false)
		}
		return testkit.SitePage(nil, false, 1)
	})
	type company struct {
		Phone string  `json:"phone"`
		Email *string `json:"email"`
	}
	record, err := trawl.Extract[company](t.Context(), fleet, trawl.Job{Kind: tasks.KindCrawl, Per: tasks.PerSite, URL: site.URL})
	testkit.Check(t, err)
	testkit.Equal(t, "the record", []any{record.Value, record.Evidence["/phone"].URL}, []any{company{Phone: "555 0100"}, site.URL + "/contact"})
}
