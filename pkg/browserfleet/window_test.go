package browserfleet_test

import (
	"bytes"
	"context"
	"errors"
	"image/jpeg"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// personSite serves person.html, which reports what is done to it.
type personSite struct {
	*testkit.Site
	t *testing.T
}

func newPersonSite(t *testing.T) personSite {
	t.Helper()
	return personSite{testkit.NewSite(t, http.FileServer(http.Dir("testdata"))), t}
}

func (s personSite) reported(what string) bool {
	return s.Counts()["/report?"+url.Values{"what": {what}}.Encode()] > 0
}

func (s personSite) await(what string) {
	s.t.Helper()
	testkit.Eventually(s.t, "the page reports "+what, func() bool { return s.reported(what) })
}

// reach waits until a window takes the mouse to the page.
func (s personSite) reach(desktop *testkit.Desktop, window string) {
	s.t.Helper()
	x := 500
	testkit.Eventually(s.t, "the mouse reaches the page", func() bool {
		x ^= 1
		desktop.Point(window, x, 600)
		return s.reported("pointed")
	})
}

func (s personSite) open(pool *browserfleet.Pool) tab {
	s.t.Helper()
	return open(s.t, pool, s.URL+"/person.html", browserfleet.SessionOptions{Admit: func(_ context.Context, u *url.URL) error {
		if u.Path == "/forbidden" {
			return errors.New("not there")
		}
		return nil
	}})
}

func TestMirror(t *testing.T) {
	t.Parallel()
	site := newPersonSite(t)
	tab := site.open(newPool(t, browserfleet.Config{}))

	var screen atomic.Pointer[browserfleet.Screen]
	inputs, ended := make(chan browserfleet.Input), make(chan error, 1)
	go func() { ended <- tab.Mirror(t.Context(), inputs, func(s browserfleet.Screen) { screen.Store(&s) }) }()
	see := func(what string, holds func(*browserfleet.Screen) bool) {
		t.Helper()
		testkit.Eventually(t, "the screen shows "+what, func() bool { s := screen.Load(); return s != nil && holds(s) })
	}
	click := func(y float64) {
		inputs <- browserfleet.Input{Kind: browserfleet.InputMouseDown, X: 60, Y: y, Buttons: 1}
		inputs <- browserfleet.Input{Kind: browserfleet.InputMouseUp, X: 60, Y: y}
	}

	see("the page", func(s *browserfleet.Screen) bool { return s.JPEG != nil })
	size := testkit.Must(jpeg.DecodeConfig(bytes.NewReader(screen.Load().JPEG)))
	testkit.Equal(t, "the picture's size", [2]int{size.Width, size.Height}, [2]int{screen.Load().Width, screen.Load().Height})
	testkit.Equal(t, "tabs", screen.Load().Tabs, []string{site.URL + "/person.html"})

	click(40)
	inputs <- browserfleet.Input{Kind: browserfleet.InputKeyDown, Key: "7", Code: "Digit7", KeyCode: 55, Text: "7"}
	inputs <- browserfleet.Input{Kind: browserfleet.InputText, Text: "ação"}
	inputs <- browserfleet.Input{Kind: browserfleet.InputKeyDown, Key: "Enter", Code: "Enter", KeyCode: 13, Text: "\r"}
	site.await("code 7ação")

	click(100)
	see("the dialog", func(s *browserfleet.Screen) bool { return s.Dialog != nil && s.Dialog.Message == "Are you sure?" })
	inputs <- browserfleet.Input{Kind: browserfleet.InputAnswer, Accept: true}
	site.await("confirmed true")

	click(160)
	click(220) // where only a menu that is drawn in the page has an option
	site.await("size large")

	click(310)
	see("the refusal", func(s *browserfleet.Screen) bool { return s.Refusal == "not there" })
	inputs <- browserfleet.Input{Kind: browserfleet.InputGoto, Text: "file:///etc/passwd"}
	see("that only the web may be opened", func(s *browserfleet.Screen) bool { return strings.Contains(s.Refusal, "http") })

	click(370)
	see("the popup", func(s *browserfleet.Screen) bool {
		return s.Tab == 2 && strings.HasSuffix(s.Tabs[1], "?popup") && s.JPEG != nil
	})
	inputs <- browserfleet.Input{Kind: browserfleet.InputBack}
	see("the first tab again", func(s *browserfleet.Screen) bool { return len(s.Tabs) == 1 && s.JPEG != nil })

	inputs <- browserfleet.Input{Kind: browserfleet.InputWheel, X: 600, Y: 300, DeltaY: 5}
	site.await("scrolled")

	click(100)
	see("a second dialog", func(s *browserfleet.Screen) bool { return s.Dialog != nil && s.Dialog.Number == 2 })
	close(inputs)
	testkit.Check(t, testkit.Receive(t, "the end of the mirror", ended))
	tab.waitFor("confirmed false")
	testkit.Contains(t, tab.text(), "code 7ação", "size large")
	testkit.Equal(t, "requests for the forbidden page", site.Counts()["/forbidden"], 0)
}

func TestTakeOver(t *testing.T) {
	t.Parallel()
	const bar = 44
	for name, c := range map[string]struct {
		finish func(d *testkit.Desktop, window string, cancel func())
		want   error
	}{
		"hand back": {finish: func(d *testkit.Desktop, window string, _ func()) { d.Click(window, 1230, bar/2) }},
		"close the window": {finish: func(d *testkit.Desktop, window string, _ func()) {
			d.Click(window, 600, bar/2)
			d.Press("ctrl+w")
		}},
		"time is up": {finish: func(_ *testkit.Desktop, _ string, cancel func()) { cancel() }, want: context.Canceled},
	} {
		t.Run(name, func(t *testing.T) {
			desktop, site := testkit.NewDesktop(t), newPersonSite(t)
			pool := newPool(t, browserfleet.Config{Args: []string{desktop.Flag}})
			testkit.Check(t, pool.CheckWindow())
			tab := site.open(pool)
			testkit.Check(t, tab.Type(t.Context(), tab.ref("Code"), "agent-", false))

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			ended := make(chan error, 1)
			go func() { ended <- tab.TakeOver(ctx) }()
			window := desktop.Window("you have taken over")
			site.reach(desktop, window)
			desktop.Click(window, 300, bar+40)
			desktop.Type("Ab 12")
			desktop.Press("BackSpace", "Return")
			site.await("code agent-Ab 1")
			desktop.Click(window, 600, bar/2)
			desktop.Press("ctrl+a", "ctrl+c")
			desktop.Click(window, 300, bar+40)
			desktop.Press("ctrl+a", "ctrl+v", "Return")
			site.await("code " + site.URL + "/person.html")

			c.finish(desktop, window, cancel)
			if err := testkit.Receive(t, "the end of the take-over", ended); !errors.Is(err, c.want) {
				t.Fatalf("got %v, want %v", err, c.want)
			}
			tab.click("Confirm") // whose dialog is no longer left to a person
			tab.waitFor("confirmed false")
			testkit.Contains(t, tab.text(), "code agent-Ab 1")
		})
	}
}

func TestTakeOverInAVisiblePool(t *testing.T) {
	t.Parallel()
	desktop, site := testkit.NewDesktop(t), newPersonSite(t)
	pool := browserfleet.NewPool(browserfleet.Config{Visible: true, Args: []string{desktop.Flag}})
	t.Cleanup(pool.Close)
	tab, ended := site.open(pool), make(chan error, 1)
	tab.click("Code")

	go func() { ended <- tab.TakeOver(t.Context()) }()
	button, window := desktop.Window("you have taken over"), desktop.Window("For a person")
	site.reach(desktop, window)
	desktop.Type("42\n")
	site.await("code 42")
	var err error
	testkit.Eventually(t, "the button has handed back", func() bool {
		desktop.TryClick(button, 130, 55)
		select {
		case err = <-ended:
			return true
		default:
			return false
		}
	})
	testkit.Check(t, err)
	testkit.Contains(t, tab.text(), "code 42")

	resized := site.Counts()["/report?what=resized"]
	go func() { ended <- tab.TakeOver(t.Context()) }()
	testkit.Eventually(t, "the page is a person's again", func() bool { return site.Counts()["/report?what=resized"] > resized })
	desktop.Point(window, 500, 600)
	desktop.Press("ctrl+w")
	testkit.Check(t, testkit.Receive(t, "the end of the take-over", ended))
	testkit.Contains(t, tab.text(), "Confirm", "earlier: code 42")
}

func TestNoWindowWithoutADisplay(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this system always has a display")
	}
	t.Setenv("DISPLAY", "")
	t.Setenv("WAYLAND_DISPLAY", "")
	err := browserfleet.NewPool(browserfleet.Config{}).CheckWindow()
	testkit.Fails(t, err, "no display", "DISPLAY")
	testkit.Equal(t, "is ErrNoWindow", errors.Is(err, browserfleet.ErrNoWindow), true)

	t.Setenv("DISPLAY", ":0")
	t.Setenv("PATH", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	if _, err := browserfleet.Find(true); err != nil { // rod's download may be found even so
		testkit.Fails(t, browserfleet.NewPool(browserfleet.Config{Bin: "/opt/chrome-headless-shell"}).CheckWindow(), "headless shell", "install")
	}
}
