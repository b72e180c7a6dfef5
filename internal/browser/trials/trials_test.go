package trials

import (
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/trawlfleet/trawl/internal/store/docstore"
)

func listAt(page, items int) Place {
	return Place{Host: "shop.example", Template: "ul li button", URL: fmt.Sprint("/", page), Items: items}
}

func TestATemplateIsSparedAfterThreePagesWithNoMore(t *testing.T) {
	t.Parallel()
	dir := docstore.Dir(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		ctx, memory := t.Context(), New(dir, slog.Default())
		expect := func(what string, place Place, want bool) {
			t.Helper()
			if got := New(dir, slog.Default()).IsWorthTrying(ctx, place); got != want {
				t.Errorf("%s: worth trying is %v", what, got)
			}
		}
		for range 3 {
			memory.Record(ctx, listAt(1, 8), false)
		}
		memory.Record(ctx, listAt(2, 5), false)
		expect("after two pages", listAt(9, 3), true)

		memory.Record(ctx, listAt(3, 12), false)
		expect("a list as short as theirs", listAt(9, 5), false)
		expect("a longer list", listAt(9, 6), true)
		expect("another site", Place{Host: "other.example", Template: "ul li button"}, true)

		memory.Record(ctx, listAt(4, 9), false)
		expect("after a longer list had no more", listAt(9, 8), false)

		time.Sleep(lifetime + time.Second)
		expect("the next day", listAt(9, 3), true)

		memory.Record(ctx, listAt(5, 20), true)
		for page := range 5 {
			memory.Record(ctx, listAt(page, 20), false)
		}
		expect("once a page had more", listAt(9, 3), true)
	})
}
