package extract

import (
	"net/http"
	"testing"

	"github.com/trawlfleet/trawl/internal/page"
)

func TestMergedCellsKeepTheOthersInTheirColumns(t *testing.T) {
	t.Parallel()
	p, err := page.Parse(page.Rendered("https://example.com/", http.StatusOK, `<table>
		<tr><th>Berth<th>Length<th>Day<th>Week
		<tr><td rowspan=2>Pontoon<td>short<td>12<td>70
		<tr><td>long<td>18<td>
		<tr><td colspan=3>Quay<td>95
		<tr><td colspan=4>No fee in winter
		</table>`))
	if err != nil {
		t.Fatal(err)
	}
	want := "| Berth | Length | Day | Week |\n| Pontoon | short | 12 | 70 |\n| Pontoon | long | 18 | |\n| Quay | | | 95 |\n| No fee in winter |"
	if got := Readable(p); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
