package browserfleet_test

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

//nolint:thelper // the functions are tests
func TestFigures(t *testing.T) {
	t.Parallel()
	pool, site := newPool(t, browserfleet.Config{AcquireTimeout: testkit.Timeout}), fixtureSite(t)
	run := func(name string, test func(*testing.T, tab)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t, pool, site.URL+"/figures.html", browserfleet.SessionOptions{}))
		})
	}

	run("an icon or a swatch that stands for a word is shown, and an ornament is not", func(t *testing.T, tab tab) {
		testkit.Contains(t, tab.text(), `Press the (icon "gear") button to paint it (color #336699) all over.`, "By Ada March")
	})

	run("a control's picture shows its state, unless it is a sprite", func(t *testing.T, tab tab) {
		testkit.Contains(t, tab.text(), `picture="lowered"`)
		tab.click("flag")
		testkit.Contains(t, tab.text(), `picture="raised"`)
		testkit.Lacks(t, tab.text(), "sheet")
	})

	run("a palette is not folded", func(t *testing.T, tab tab) {
		testkit.Contains(t, tab.text(), "color=#00ff00", "color=#0000ff")
	})

	run("a corner is dragged by pixels", func(t *testing.T, tab tab) {
		testkit.Contains(t, tab.text(), `resizer "corner"`)
		testkit.Lacks(t, tab.text(), "edge")
		testkit.Check(t, tab.DragBy(t.Context(), tab.ref("corner"), browserfleet.Offset{X: 30, Y: -20}))
		tab.pageHas("[panel.clientWidth, panel.clientHeight]", "[150,40]")
		testkit.Fails(t, tab.DragBy(t.Context(), tab.ref("corner"), browserfleet.Offset{X: -5000}), "would leave")
	})

	run("a shape is dragged into an outline", func(t *testing.T, tab tab) {
		testkit.Contains(t, tab.text(), `outline "tray"`, "size=80x60 at=")
		testkit.Lacks(t, tab.text(), "ornament", "covered")
		testkit.Check(t, tab.Drag(t.Context(), tab.ref("token"), tab.ref("tray")))
		tab.pageHas("Math.abs(token.cx.baseVal.value - 240) < 5", "true")
	})

	run("the mouse goes to a point of a surface", func(t *testing.T, tab tab) {
		ctx, surface := t.Context(), tab.ref("map")
		testkit.Contains(t, tab.text(), `surface "map" [ref=`+surface+"] size=200x100")
		testkit.Check(t, tab.HoverOffset(ctx, surface, browserfleet.Offset{X: -80, Y: 30}))
		testkit.Contains(t, tab.text(), "mousemove at 2,8")
		testkit.Check(t, tab.ClickOffset(ctx, surface, browserfleet.Offset{X: 50, Y: -40}, browserfleet.ClickOptions{}))
		testkit.Contains(t, tab.text(), "click at 15,1")
		testkit.Fails(t, tab.ClickOffset(ctx, surface, browserfleet.Offset{Y: 70}, browserfleet.ClickOptions{}), "outside it", "200 by 100")
	})

	run("a passage is highlighted", func(t *testing.T, tab tab) {
		ctx := t.Context()
		testkit.Check(t, tab.Highlight(ctx, "", "has two bulbs"))
		tab.pageHas("String(getSelection())", `"has two bulbs"`)

		testkit.Check(t, tab.Highlight(ctx, tab.ref("Letter"), "in"))
		testkit.Check(t, tab.Press(ctx, "&"))
		testkit.Check(t, tab.Highlight(ctx, tab.ref("Notes"), "wo th"))
		testkit.Check(t, tab.Press(ctx, "-"))
		testkit.Contains(t, tab.text(), `value="Painting & oil"`, `multiline value="one t-ree"`)
	})

	run("what is hidden or secret cannot be highlighted", func(t *testing.T, tab tab) {
		ctx := t.Context()
		testkit.Fails(t, tab.Highlight(ctx, "", "hidden remark"), "the page does not have")
		testkit.Fails(t, tab.Highlight(ctx, "", "4711"), "the page does not have")
		testkit.Fails(t, tab.Highlight(ctx, tab.ref("PIN"), "47"), "holds a secret")
		testkit.Fails(t, tab.Highlight(ctx, "", " "), "no text")
	})

	run("a click waits for the picture that hovering has swapped in", func(t *testing.T, tab tab) {
		tab.click("more")
		testkit.Contains(t, tab.text(), "Opened")
	})

	run("a handle that takes no text points to the arrow keys", func(t *testing.T, tab tab) {
		testkit.Fails(t, tab.Type(t.Context(), tab.ref("knob"), "5", false), "arrow keys")
	})

	run("a calendar with an empty hour is no virtual list", func(t *testing.T, tab tab) {
		testkit.Contains(t, tab.text(), "Dentist")
		testkit.Lacks(t, tab.text(), "rows 1 to")
	})

	run("a field that hands each key on is submitted", func(t *testing.T, tab tab) {
		testkit.Check(t, tab.Type(t.Context(), tab.ref("Console"), "date", true))
		testkit.Contains(t, tab.text(), "Ran date")
	})
}
