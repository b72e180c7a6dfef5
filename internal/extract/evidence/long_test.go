package evidence_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func longList(records int) (html, data string) {
	var items, values []string
	for i := range records {
		items = append(items, fmt.Sprintf("<li class=item>Item%d costs $%[1]d.50 and is a good item to own <b>In stock</b>", i))
		values = append(values, fmt.Sprintf(`{"name":"Item%d","price":%[1]d.5,"state":"In stock"}`, i))
	}
	return "<ul>" + strings.Join(items, "") + "</ul>", "[" + strings.Join(values, ",") + "]"
}

func TestEachRecordOfALongListHasItsOwnEvidence(t *testing.T) {
	t.Parallel()
	html, data := longList(300)
	report := testkit.Must(locate("text/html", html, `{}`, data))
	testkit.Equal(t, "ungrounded", report.Ungrounded, nil)
	for _, field := range []string{"name", "price", "state"} {
		testkit.Contains(t, report.Evidence["/298/"+field].Selector, "li:nth-of-type(299)")
	}
}

func BenchmarkLongList(b *testing.B) {
	for _, records := range []int{1250, 5000} {
		html, data := longList(records)
		b.Run(fmt.Sprint(records), func(b *testing.B) {
			for b.Loop() {
				testkit.Must(locate("text/html", html, `{}`, data))
			}
		})
	}
}
