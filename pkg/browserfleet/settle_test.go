package browserfleet_test

import (
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

func TestAPageWithWorkUnderWayIsNotIdle(t *testing.T) {
	t.Parallel()
	pool := newPool(t, browserfleet.Config{})
	for name, page := range map[string]string{
		"a chain of timers": `<script>(function again() { setTimeout(again, 500) })()</script>`,
		"an interval":       `<script>setInterval(() => {}, 500)</script>`,
		"frame callbacks":   `<script>(function again() { requestAnimationFrame(again) })()</script>`,
		"messages":          `<script>c = new MessageChannel(); (c.port1.onmessage = () => c.port2.postMessage(0))()</script>`,
		"a worker":          `<script>new Worker("data:text/javascript,")</script>`,
		"a database":        `<script>indexedDB.open("shop")</script>`,
		"a frame":           `<iframe srcdoc="inner"></iframe>`,
		"a shadow root":     `<div id=host></div><script>host.attachShadow({mode: "closed"})</script>`,
		"an animation":      `<style>@keyframes fade { to { opacity: 0 } } p { animation: fade 1h }</style>`,
		"a picture":         `<script>onload = () => { new Image().src = "/silent" }</script>`,
		"a busy part":       `<div aria-busy=true>Wait</div>`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := testkit.NewSite(t, testkit.Pages{"/": "<p>Shop</p>" + page, "/silent": "hang"})
			tab := open(t, pool, site.URL, browserfleet.SessionOptions{})
			testkit.Equal(t, "idle", tab.IsIdle(t.Context()), false)
		})
	}
}

func TestAPageWithNothingDueIsIdle(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/data": "data", "/": `<body><script>
		clearInterval(setTimeout(() => document.body.append("canceled"), 10));
		setTimeout(() => {}, 3600_000);
		setTimeout((word) => fetch("/data").then((r) => r.text()).then((text) => document.body.append(word + text)), 0, "some ");
		document.write(setTimeout + ", " + Function.prototype.toString + ", " + (Worker.prototype.constructor === Worker) + ", ")</script>`})
	tab := open(t, newPool(t, browserfleet.Config{}), site.URL, browserfleet.SessionOptions{})
	for deadline := time.Now().Add(testkit.Timeout); !tab.IsIdle(t.Context()); {
		if time.Now().After(deadline) {
			t.Fatal("the page was never found idle")
		}
	}
	testkit.Contains(t, tab.text(), "function setTimeout() { [native code] }, function toString() { [native code] }, true, some data")
	testkit.Lacks(t, tab.text(), "canceled")
}

func TestAnActionWaitsForWhatItSetsOff(t *testing.T) {
	t.Parallel()
	pool := newPool(t, browserfleet.Config{})
	for name, script := range map[string]string{
		"a timer":                `setTimeout(done, 100)`,
		"a request in a timer":   `setTimeout(() => fetch("/data").then((r) => r.text()).then(done), 80)`,
		"a timer given as text":  `setTimeout("done()", 100)`,
		"an element's coming in": `new IntersectionObserver(() => setTimeout(done, 10)).observe(document.body)`,
		"a form":                 `document.forms[0].submit()`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := testkit.NewSite(t, testkit.Pages{"/data": "data", "/sent": "It has come", "/": `<form action=/sent></form>
				<button id=go>Go</button><script>done = () => document.body.append("It has come"); go.onclick = () => {` + script + `}</script>`})
			tab := open(t, pool, site.URL, browserfleet.SessionOptions{})
			tab.click("Go")
			testkit.Contains(t, tab.text(), "It has come")
		})
	}
}

// A page whose scripts are forbidden can tell nothing of itself, and gets the whole wait.
func TestASandboxedPageSettles(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{})
	tab := open(t, newPool(t, browserfleet.Config{}), site.URL, browserfleet.SessionOptions{Fetched: &browserfleet.FetchedPage{
		URL: site.URL + "/", Body: []byte("<p>No scripts"),
		Header: map[string][]string{"Content-Type": {"text/html"}, "Content-Security-Policy": {"sandbox"}},
	}})
	testkit.Contains(t, tab.text(), "No scripts")
}
