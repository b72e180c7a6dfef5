package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/testkit"
)

var screenshots = flag.String("screenshots", "", "a directory in which to save a picture of each screen of the dashboard")

// chromium starts a browser that can look up no name, and returns its DevTools address.
func (f *fleet) chromium() (devTools string) {
	f.t.Helper()
	profile := testkit.Must(os.MkdirTemp("", "trawl-e2e-chromium-")) // which its children write to as they end
	f.t.Cleanup(func() { _ = os.RemoveAll(profile) })
	devTools, _ = testkit.StartBrowser(f.t, "--headless", "--no-sandbox", "--remote-debugging-port=0", "--user-data-dir="+profile,
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "about:blank")
	return devTools
}

// A viewer is a person at the dashboard.
type viewer struct {
	t      *testing.T
	page   *rod.Page
	faults testkit.Buffer // uncaught errors, and what the content security policy has stopped
}

func (f *fleet) view(url string) *viewer {
	f.t.Helper()
	browser := rod.New().Context(f.t.Context()).ControlURL(f.chromium()).NoDefaultDevice()
	testkit.Check(f.t, browser.Connect())
	v := &viewer{t: f.t, page: testkit.Must(browser.Page(proto.TargetCreateTarget{}))}
	go v.page.EachEvent(func(e *proto.RuntimeExceptionThrown) {
		fmt.Fprintln(&v.faults, e.ExceptionDetails.Exception.Description)
	}, func(e *proto.LogEntryAdded) {
		if e.Entry.Source == proto.LogLogEntrySourceSecurity {
			fmt.Fprintln(&v.faults, e.Entry.Text)
		}
	})()
	f.t.Cleanup(func() { testkit.Equal(f.t, "faults in the dashboard", v.faults.String(), "") })
	testkit.Check(f.t, v.page.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: 1280, Height: 900}))
	testkit.Check(f.t, v.page.Navigate(url))
	testkit.Must(v.page.Timeout(testkit.Timeout).Element("main h1"))
	return v
}

func (v *viewer) eval(script string, args ...any) string {
	v.t.Helper()
	value, err := v.page.Eval(script, args...)
	testkit.Check(v.t, err)
	return value.Value.String()
}

func (v *viewer) sees(texts ...string) {
	v.t.Helper()
	for _, text := range texts {
		v.holds("the dashboard shows "+text, fmt.Sprintf("document.body?.innerText.includes(%s)", testkit.Must(json.Marshal(text))))
	}
}

// click uses the mouse, on the first control whose text starts with label. A
// live page may move that as the pointer is on its way, so a miss is stopped and tried again.
func (v *viewer) click(label string) {
	v.t.Helper()
	testkit.Eventually(v.t, "a click lands on the control "+label, func() bool {
		var at proto.Point
		n, _ := fmt.Sscan(v.eval(`(label) => {
			const control = [...document.querySelectorAll("a, button:enabled, label, summary")].find((e) => e.checkVisibility() && e.innerText.startsWith(label));
			control?.scrollIntoView({ block: "center" });
			const box = control?.getClientRects()[0];
			if (!box) return "";
			window.landed = false;
			window.aim?.abort();
			window.aim = new AbortController();
			const judge = (e) => (landed = control.contains(e.target)) || (e.preventDefault(), e.stopPropagation());
			addEventListener("click", judge, { capture: true, once: true, signal: aim.signal });
			return (box.x + box.width / 2) + " " + (box.y + box.height / 2);
		}`, label), &at.X, &at.Y)
		if n == 2 {
			v.clickAt(at)
		}
		return n == 2 && v.eval(`() => landed`) == "true"
	})
}

func (v *viewer) clickAt(at proto.Point) {
	v.t.Helper()
	testkit.Check(v.t, v.page.Mouse.MoveTo(at))
	testkit.Check(v.t, v.page.Mouse.Click(proto.InputMouseButtonLeft, 1))
}

func (v *viewer) fill(selector, text string) {
	v.t.Helper()
	field := testkit.Must(v.page.Timeout(testkit.Timeout).Element(selector))
	testkit.Check(v.t, field.SelectAllText())
	testkit.Check(v.t, field.Input(text))
}

func (v *viewer) press(keys ...input.Key) {
	v.t.Helper()
	testkit.Check(v.t, v.page.Keyboard.Type(keys...))
}

func (v *viewer) submit(kind string, fields ...string) {
	v.t.Helper()
	v.click("New job")
	v.click(kind + "\n")
	v.click("More")
	for i := 0; i < len(fields); i += 2 {
		v.fill("[name="+fields[i]+"]", fields[i+1])
	}
	v.shoot("new-" + kind)
	v.click("Start")
}

// shoot checks the screen with axe-core, in both themes, and saves its pictures if asked to.
func (v *viewer) shoot(name string) {
	v.t.Helper()
	axe, err := os.ReadFile("../tools/node_modules/axe-core/axe.min.js")
	if err != nil {
		testkit.Missing(v.t, err)
	}
	testkit.Must(proto.RuntimeEvaluate{Expression: "if (!window.axe) {" + string(axe) + "\n}"}.Call(v.page))
	for _, scheme := range []string{"dark", "light"} {
		testkit.Check(v.t, proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}.Call(v.page))
		testkit.Equal(v.t, "serious faults of accessibility in "+name+", "+scheme, v.eval(`async () => {
			const { violations } = await axe.run({ exclude: ["[aria-busy=true]", "[inert]", "iframe"] }, { resultTypes: ["violations"], preload: false });
			const serious = violations.filter((v) => v.impact === "serious" || v.impact === "critical");
			return serious.map((v) => v.id + ": " + v.nodes[0].html + " " + v.nodes[0].failureSummary).join("\n");
		}`), "")
		if *screenshots == "" {
			continue
		}
		v.eval(`() => Promise.all([...document.images].map((image) => ((image.loading = "eager"), image.decode())))`)
		picture := testkit.Must(v.page.Screenshot(false, nil))
		testkit.Check(v.t, os.WriteFile(filepath.Join(*screenshots, name+"-"+scheme+".png"), picture, 0o600))
	}
}

// holds waits for a script to return true.
func (v *viewer) holds(what, script string) {
	v.t.Helper()
	hadFailed := v.t.Failed()
	defer func() {
		if shown, err := v.page.Eval(`() => document.body?.innerText`); err == nil && v.t.Failed() && !hadFailed {
			v.t.Logf("the dashboard shows: %.2000q", shown.Value.String())
		}
	}()
	testkit.Eventually(v.t, what, func() bool { return v.eval("() => Boolean("+script+")") == "true" })
}

func (v *viewer) choose(selector, option string) {
	v.t.Helper()
	testkit.Check(v.t, testkit.Must(v.page.Timeout(testkit.Timeout).Element(selector)).Select([]string{option}, true, rod.SelectorTypeText))
}

// tabTo presses Tab until the focus is on a control whose label or text starts with name.
func (v *viewer) tabTo(name string) {
	v.t.Helper()
	testkit.Eventually(v.t, "the keyboard reaches "+name, func() bool {
		focused := v.eval(`() => ((e) => e === document.body || e.tabIndex < 0 ? "" : e.ariaLabel ?? (e.labels?.[0] ?? e).innerText)(document.activeElement)`)
		if !strings.HasPrefix(focused, name) {
			v.press(input.Tab)
		}
		return strings.HasPrefix(focused, name)
	})
}

func (v *viewer) write(text string) {
	v.t.Helper()
	testkit.Check(v.t, v.page.InsertText(text))
}

func (v *viewer) becomePhone() {
	v.t.Helper()
	testkit.Check(v.t, v.page.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: 390, Height: 800, Mobile: true}))
	testkit.Check(v.t, proto.EmulationSetTouchEmulationEnabled{Enabled: true}.Call(v.page))
}

func (v *viewer) seesTheLivePage() {
	v.t.Helper()
	v.holds("the page is shown", `document.querySelector("iframe")?.contentDocument.getElementById("picture")?.naturalWidth > 0`)
}
