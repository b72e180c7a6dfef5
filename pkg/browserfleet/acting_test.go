package browserfleet_test

import (
	"bytes"
	"context"
	"fmt"
	"image/jpeg"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// fixtureSite serves testdata. Under the name localhost it is another site.
func fixtureSite(t *testing.T) *testkit.Site {
	t.Helper()
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir("testdata")))
	file := func(kind, disposition, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			w.Header().Set("Content-Disposition", disposition)
			_, _ = io.WriteString(w, body)
		}
	}
	mux.Handle("/export", file("text/csv", `attachment; filename="export.csv"`, "a,b"))
	mux.Handle("/inline.pdf", file("application/pdf", "inline", "%PDF-1.4"))
	mux.HandleFunc("/late.svg", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(time.Second) // longer than a page takes to seem settled
		file("image/svg+xml", "inline", `<svg xmlns="http://www.w3.org/2000/svg" width="14" height="14"/>`)(w, r)
	})
	mux.HandleFunc("/poll", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/huge", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(browserfleet.MaxDownloadBytes+1))
		file("application/zip", "attachment", strings.Repeat("x", 1<<20))(w, r)
		<-r.Context().Done()
	})
	return testkit.NewSite(t, mux)
}

func (tab tab) downloads() (files []string) {
	tab.t.Helper()
	testkit.Must(tab.Downloads(tab.t.Context(), func(f browserfleet.File) error {
		files = append(files, f.Name+": "+string(f.Data))
		return nil
	}))
	return files
}

func TestRealPages(t *testing.T) {
	t.Parallel()
	pool, site := newPool(t, browserfleet.Config{AcquireTimeout: testkit.Timeout}), fixtureSite(t)
	run := func(name, page string, test func(*testing.T, tab)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t, pool, site.URL+"/"+page, browserfleet.SessionOptions{}))
		})
	}

	run("what is seen", "seeing.html", func(t *testing.T, tab tab) {
		t.Helper()
		text := tab.text()
		testkit.Contains(t, text, `button "Closed root" [ref=`, `button "Nested root" [ref=`, `clickable "Listener" [ref=`, `clickable "Delegated two" [ref=`,
			`] in "Rope $4"`, `] in "Cork $2"`, `button "trash" [ref=`, "[ref =e1]", `tab "Once"`, `clickable "ui swatch big"`, "color=#ff0000")
		testkit.Lacks(t, text, "unseen", "hunter2", "covered", `link "Once"`)
		tab.click("Closed root")
		tab.click("Show password")
		testkit.Contains(t, tab.text(), "Closed clicked")
		testkit.Lacks(t, fmt.Sprint(tab.snapshot().Lines), "hunter2")

		tab.click("Open dialog")
		testkit.Contains(t, tab.text(), tab.ref("Listener")+"] covered\n", tab.ref("Far below")+"] covered\n", `dialog "Terms"`)
		testkit.Lacks(t, tab.text(), tab.ref("Agree")+"] covered")
		testkit.Fails(t, tab.Click(t.Context(), tab.ref("Listener")), `covered by <dialog> "Terms"`)
		shot := testkit.Must(tab.MarkedScreenshot(t.Context(), tab.snapshot(), 50))
		testkit.Equal(t, "the screenshot's width", testkit.Must(jpeg.DecodeConfig(bytes.NewReader(shot))).Width, 1280)
	})

	run("a frame of another site, below the fold", "framing.html", func(t *testing.T, tab tab) {
		t.Helper()
		tab.waitFor("worker ran")
		tab.waitFor("service worker ran")
		tab.waitFor("Closed root")
		testkit.Check(t, tab.Type(t.Context(), tab.ref("Note"), "typed", false))
		tab.click("Closed root")
		tab.click("Far below")
		testkit.Contains(t, tab.text(), `value="typed"`, "Closed clicked", "Far clicked")
	})

	run("choosing", "widgets.html", func(t *testing.T, tab tab) {
		t.Helper()
		for _, c := range [][3]string{{"Colour", "green", "Green"}, {"Colour", "b", "Blue"}, {"Port", "Lisbon", "Lisbon"}, {"Tag", "urgent", "urgent"}} {
			testkit.Equal(t, c[0], testkit.Must(tab.Select(t.Context(), tab.ref(c[0]), c[1])), c[2])
		}
		_, err := tab.Select(t.Context(), tab.ref("Stubborn"), "Two")
		testkit.Fails(t, err, `back to "One"`)
		_, err = tab.Select(t.Context(), tab.ref("Port"), "L")
		testkit.Fails(t, err, `no option "L"`, "Leith")
	})

	run("editing, dragging, scrolling and uploading", "widgets.html", func(t *testing.T, tab tab) {
		t.Helper()
		ctx := t.Context()
		testkit.Check(t, tab.Type(ctx, tab.ref("Letter"), "Dear Sir", false))
		testkit.Check(t, tab.Drag(ctx, tab.ref("Card"), tab.ref("Bin")))
		testkit.Equal(t, "pixels", testkit.Must(tab.Scroll(ctx, tab.ref("Log"), "down", 30)), 30)
		testkit.Check(t, tab.Upload(ctx, tab.ref("Attach"), browserfleet.File{Name: "../a.txt", Data: []byte("hello")}))
		tab.waitFor("a.txt holds hello")
		testkit.Contains(t, tab.text(), `value="Dear Sir"`, "Dropped card")
		testkit.Fails(t, tab.Upload(ctx, tab.ref("Card"), browserfleet.File{Name: "a.txt"}), "asked for no file")
	})

	run("downloads", "files.html", func(t *testing.T, tab tab) {
		t.Helper()
		for name, want := range map[string]string{
			"Link": "export.csv: a,b", "Attribute": "export.csv: a,b", "Form": "export.csv: a,b", "Blob": "made.txt: made here", "PDF": "inline.pdf: %PDF-1.4", "PDF in a tab": "inline.pdf: %PDF-1.4",
		} {
			tab.click(name)
			var got []string
			testkit.Eventually(t, name+" is downloaded", func() bool { got = tab.downloads(); return got != nil })
			testkit.Equal(t, name, got, []string{want})
		}
		testkit.Check(t, tab.Navigate(t.Context(), site.URL+"/export"))
		testkit.Equal(t, "by its URL", tab.downloads(), []string{"export.csv: a,b"})
		tab.click("Huge")
		testkit.Equal(t, "over the limit", tab.downloads(), nil)
		tab.click("Broken")
		testkit.Contains(t, strings.Join(tab.Notices(), "\n"), "the limit is 64 MiB", "failed with 404: GET "+site.URL+"/missing")
	})

	run("a popup that closes itself", "files.html", func(t *testing.T, tab tab) {
		t.Helper()
		tab.click("Popup")
		tab.click("Close")
		testkit.Eventually(t, "one tab is left", func() bool { return len(tab.snapshot().Tabs) == 1 })
		tab.ref("Popup")
	})
}

func TestEveryTargetIsFenced(t *testing.T) {
	t.Parallel()
	outside := testkit.NewSiteAt(t, "127.0.0.2", testkit.Pages{})
	reach := fmt.Sprintf(`fetch(%q, { mode: "no-cors" })`, outside.URL)
	site := testkit.NewSite(t, testkit.Pages{
		"/":      `<a href="/popup" target="_blank">Open</a>`,
		"/popup": `<body><iframe></iframe><script>document.querySelector("iframe").src = "//localhost:" + location.port + "/frame";` + reach + `.finally(() => document.body.append("popup tried"))</script>`,
		"/frame": `<body><script>new Worker(URL.createObjectURL(new Blob(['` + reach + `.finally(() => postMessage(0))']))).onmessage = () => ` +
			reach + `.finally(() => document.body.append("frame and worker tried"))</script>`,
	})
	tab := open(t, newPool(t, browserfleet.Config{}), site.URL, browserfleet.SessionOptions{})
	tab.click("Open")
	tab.waitFor("popup tried")
	tab.waitFor("frame and worker tried")
	testkit.Equal(t, "connections past the fence", outside.Connections(), 0)
}

func TestAPageThatIsOnlyRenderedOpensNoTab(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": `<body><script>window.open("/popup"); document.write("went on")</script>`})
	s := testkit.Must(newPool(t, browserfleet.Config{}).Acquire(t.Context(), fenced(t, browserfleet.SessionOptions{
		Admit: func(context.Context, *url.URL) error { return nil },
	})))
	defer s.Close()
	testkit.Check(t, s.Navigate(t.Context(), site.URL))
	testkit.Contains(t, testkit.Must(s.Document(t.Context(), 1000)).HTML, "</script>went on")
	testkit.Equal(t, "requests", site.Counts(), map[string]int{"/": 1})
}
