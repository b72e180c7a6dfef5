package inprocess

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// monthly returns a page whose export holds the month that it last took up,
// which Apply has it do by running a script that calls show.
func monthly(apply string) string {
	return `<select aria-label="Month" id="pick"><option>January<option>March<option>April</select>
		<button onclick="` + apply + `">Apply</button> <p id="note">Showing January</p>
		<button onclick="location = '/export?' + month">Export</button>
		<script>let month = 'January'; function show() { month = pick.value; note.textContent = 'Showing ' + month }</script>`
}

// exportMonth is a model that exports only a month that the page shows.
func exportMonth(r *testkit.Request) testkit.Answer {
	switch month, said := r.Task(`(March|April)`), r.Conversation(); {
	case r.Shows("A request failed") || r.Shows("was not kept") || r.Shows("no response yet") || r.Shows("no such line"):
		return testkit.Call("give_up", "why", "the site is broken")
	case strings.Contains(said, "Downloaded"):
		return testkit.Done("file", "ok")
	case !strings.Contains(said, "Selected"):
		return testkit.Call("select", "ref", r.Ref("combobox", "Month"), "value", month)
	case !strings.Contains(said, "Clicked"):
		return clickOn("button", "Apply")(r)
	case !r.Shows("Showing " + month):
		return testkit.Call("wait", "text", "Showing "+month)
	}
	return clickOn("button", "Export")(r)
}

func TestAprilsRunNeverReturnsAnotherMonthsFile(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		apply  string
		status int
		files  []string
	}{
		"a timer that says so":           {"note.textContent = 'Updating'; setTimeout(show, pick.value == 'April' ? 1500 : 0)", 0, []string{"April"}},
		"a timer that does not":          {"setTimeout(show, pick.value == 'April' ? 1500 : 0)", 0, []string{"April"}},
		"a request that fails":           {"note.textContent = 'Showing ' + pick.value; fetch('/rows?' + pick.value).then(r => r.ok && show())", 1, nil},
		"a request that is not answered": {"note.textContent = 'Showing ' + pick.value; fetch('/slow?' + pick.value).then(show)", 1, nil},
		"a failure in another language":  {"pick.value == 'April' ? note.insertAdjacentHTML('afterend', '<div>Virhe</div>') : show(); note.textContent = 'Showing ' + pick.value", 1, nil},
		"a failure in the usual line":    {"pick.value == 'April' ? note.textContent = 'Showing April: tietoja ei saatu' : show()", 1, nil},
		"a file of the wrong month":      {"show(); month = 'March'", 1, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mux := http.NewServeMux()
			mux.Handle("/", testkit.Pages{"/": monthly(c.apply)})
			mux.HandleFunc("/rows", func(w http.ResponseWriter, r *http.Request) {
				if r.URL.RawQuery == "April" {
					w.WriteHeader(http.StatusInternalServerError)
				}
			})
			mux.HandleFunc("/slow", func(_ http.ResponseWriter, r *http.Request) {
				if r.URL.RawQuery == "April" {
					<-r.Context().Done()
				}
			})
			mux.HandleFunc("/export", func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%s.csv", r.URL.RawQuery))
				_, _ = io.WriteString(w, r.URL.RawQuery)
			})
			u, site := newUser(t).withBrowser().withModel(testkit.NewModel(t, inTurn(exportMonth))), testkit.NewSite(t, mux)
			args := []string{"agent", site.URL, "Export {{month}}", "--files", t.TempDir(), "--vars"}
			u.job(0, append(args, "month=March")...)

			r := u.job(c.status, append(args, "month=April")...).Results[0]
			var files []string
			for _, f := range r.Files {
				files = append(files, string(testkit.Must(os.ReadFile(f.Path))))
			}
			testkit.Equal(t, "files, and whether a flow began", []any{files, r.Steps[0].Replayed}, []any{c.files, true})
		})
	}
}

func TestAChoiceThatIsTakenUpSilentlyGetsTimeBeforeTheDownload(t *testing.T) {
	t.Parallel()
	mux := http.NewServeMux()
	mux.Handle("/", testkit.Pages{"/": monthly("setTimeout(() => { month = pick.value }, pick.value == 'April' ? 2000 : 0)")})
	mux.HandleFunc("/export", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Disposition", "attachment; filename=export.csv")
		_, _ = io.WriteString(w, r.URL.RawQuery)
	})
	chooseMarch := func(r *testkit.Request) testkit.Answer {
		return testkit.Call("select", "ref", r.Ref("combobox", "Month"), "value", "March")
	}
	model := testkit.NewModel(t, inTurn(chooseMarch, clickOn("button", "Apply"), clickOn("button", "Export"), always(testkit.Done("file", "ok"))))
	u := newUser(t).withBrowser().withModel(model)
	args := []string{"agent", testkit.NewSite(t, mux).URL, "Export {{month}}", "--files", t.TempDir(), "--vars"}
	u.job(0, append(args, "month=March")...)

	r := withoutModel(u).job(0, append(args, "month=April")...).Results[0]
	testkit.Equal(t, "the file", string(testkit.Must(os.ReadFile(r.Files[0].Path))), "April")
}

func TestDoneIsRefusedOnceWhileADownloadIsOnItsWay(t *testing.T) {
	t.Parallel()
	mux := http.NewServeMux()
	mux.Handle("/", testkit.Pages{"/": testkit.Links("/slow")})
	release := make(chan struct{})
	mux.HandleFunc("/slow", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Disposition", "attachment; filename=slow.csv")
		_, _ = io.WriteString(w, strings.Repeat("row\n", 2000))
		_ = http.NewResponseController(w).Flush()
		select {
		case <-release:
		case <-r.Context().Done():
		}
	})
	done := always(testkit.Call("done", "data", "ok"))
	finish := func(r *testkit.Request) testkit.Answer {
		close(release)
		return done(r)
	}
	r, _ := agentOn(t, 0, mux, inTurn(clickOn("link", "/slow"), done, finish), "Download it", "--nav-timeout", "10s")

	testkit.Contains(t, r.Steps[1].Outcome, "a download is still on its way")
	testkit.Equal(t, "files", len(r.Files), 1)
}

func TestAnAgeThatCountsUpIsNoProgress(t *testing.T) {
	t.Parallel()
	site := testkit.Pages{"/": `<button onclick="age.textContent = 'Updated ' + ++seconds + 's ago'">Go</button><p id="age"></p><script>let seconds = 0</script>`}
	r, _ := agentOn(t, 1, site, clickOn("button", "Go"), "Click it", "--max-steps", "10")
	testkit.Equal(t, "code", r.Error.Code, tasks.CodeStuck)
}
