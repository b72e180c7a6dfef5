package e2e

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/demosite"
	"github.com/trawlfleet/trawl/internal/testkit/sinkserver"
)

func TestANewcomerSchedulesAnExtractionOnAPhoneByKeyboard(t *testing.T) {
	t.Parallel()
	f, shop := newMachine(t), testkit.NewSite(t, demosite.New())
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, testkit.ReadProduct).URL)
	v := f.view(f.serve())
	v.becomePhone()
	enter := func(name string) {
		v.tabTo(name)
		v.press(input.Enter)
	}
	fits := func(screen string) {
		v.shoot(screen)
		testkit.Equal(t, screen+" fits", v.eval(`() => document.documentElement.scrollWidth`), "390")
	}
	enter("Start one")
	v.tabTo("URLs")
	v.write(shop.URL + "/shop/p/storm-lantern")
	v.tabTo("Field's name")
	v.write("name")
	enter("Add a field")
	v.write("price")
	v.press(input.Tab, 'n')
	enter("Preview a page")
	v.sees("Storm Lantern", "34.5")
	enter("Estimate")
	v.sees("From a sample of 1 pages")
	v.tabTo("Repeat")
	v.press(input.ArrowDown, input.ArrowDown)
	fits("phone-new")
	enter("Schedule")
	v.sees("Every day at 06:00", "1 new")
	v.tabTo("CSV")
	testkit.Contains(t, v.eval(`async () => (await fetch(document.activeElement.href)).text()`), "name,price", "Storm Lantern,34.5")

	(&api{t: t, url: shop.URL, header: http.Header{}}).do("POST", "/shop/sale", "", http.StatusOK)
	enter("Run now")
	v.sees("1 changed", "price\t34.5\t27.6")
	enter("History")
	v.sees("History of price", "lowest 27.6, highest 34.5")
	fits("phone-schedule")
	enter("Pause")
	v.sees("paused")
	enter("Schedules")
	v.sees("Last run")
	fits("phone-schedules")
}

func TestAJobIsFoundRetriedRunAgainAndDeletedInTheDashboard(t *testing.T) {
	t.Parallel()
	var isMended atomic.Bool
	f, pages, hook := newMachine(t), chandlery(), sinkserver.StartReceiver(t)
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/p/oak") && !isMended.Load() {
			http.NotFound(w, r)
			return
		}
		pages.ServeHTTP(w, r)
	}))
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, testkit.ReadProduct).URL)
	v := f.view(f.serve())
	v.submit("scrape", "urls", site.URL+"/p/oak-wheel", "rest", `{"id":"lost"}`)
	v.sees("lost\nfailed", "Every page has failed", "404")
	v.submit("scrape", "urls", site.URL+"/p/teak-bell\n"+site.URL+"/p/oak-bell", "schema", productSchema, "rest", `{"id":"bells","archive":true,"cookies":{"sid":"sesame"}}`)
	v.sees("done, but 1 failed", "Settings", `{"sid":"***"}`, "Parquet", "WARC", "Show in the page")
	testkit.Contains(t, v.eval(`async () => {
		const link = [...document.links].find((a) => a.innerText === "Show in the page");
		return decodeURIComponent(link.hash) + await (await fetch(link.href)).text();
	}`), "#/name", `id="/name"`, "Teak bell</mark>")
	v.choose("#results [name=status]", "All failures")
	v.holds("only the failure is listed", `document.querySelector("#results tbody")?.innerText.match(/^\S+oak-bell\s+error[^\n]*\n[^\n]*$/)`)
	v.fill("[name=to]", hook.URL)
	v.click("Deliver")
	v.sees("Lag", hook.URL+"\tdone\t2\t0")
	v.shoot("failures")

	isMended.Store(true)
	v.click("Retry")
	v.sees("retry_of\nbells", "179.5")
	v.submit("scrape", "urls", site.URL+"/p/oak-bell", "rest", `{"retry_of":"bells"}`)
	v.sees("schema: is missing, and the job to retry has one")

	v.click("Jobs")
	v.sees("/p/teak-bell")
	v.fill("[type=search]", "OAK-WHEEL")
	v.holds("one job is listed", `document.querySelectorAll("tbody tr").length === 1`)
	v.click("lost")
	v.click("Run again")
	v.sees("Oak wheel")
	v.click("Delete")
	v.shoot("delete")
	v.click("Yes, delete")
	v.sees("Submitted")
	v.holds("three jobs are left", `document.querySelectorAll("tbody tr").length === 3`)
}

func TestTheFormIsKeptThroughAFaultAndASignIn(t *testing.T) {
	t.Parallel()
	f, site := newMachine(t), testkit.NewSite(t, testkit.Pages{"/": "page"})
	f.setenv("TRAWL_API_TOKEN", "sesame")
	v := f.view(f.serve())
	signIn := func() {
		v.fill("[name=token]", "sesame")
		v.press(input.Enter)
	}
	isKept := func(when string) {
		v.holds("the form is kept "+when, fmt.Sprintf(`document.querySelector("[name=urls]")?.value === %q`, site.URL))
	}
	signIn()
	v.sees("There is no job yet")
	v.submit("scrape", "urls", site.URL, "schema", `{"type":"object","propertes":{"price":{"type":"number"}}}`)
	v.sees(`did you mean "properties"`)
	testkit.Equal(t, "the control at fault", v.eval(`() => document.activeElement.name + " " + document.activeElement.ariaInvalid`), "schema true")
	v.fill("[name=schema]", " ")

	testkit.Check(t, proto.NetworkClearBrowserCookies{}.Call(v.page))
	signIn()
	isKept("after the session has expired")
	v.click("Start")
	v.sees("1 done")
	testkit.Check(t, v.page.NavigateBack())
	isKept("after going back")

	v.click("Sign out")
	testkit.Eventually(t, "the token is asked for", func() bool {
		asks, err := v.page.Eval(`() => document.title.startsWith("Sign in")`) // the page may be loading
		return err == nil && asks.Value.Bool()
	})
	testkit.Equal(t, "a request afterwards", v.eval(`async () => (await fetch("v1/jobs")).status`), "401")
}

func TestTheTableKeepsItsPlaceAndCatchesUp(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	site := testkit.NewSite(t, testkit.Star(120, `<article><table><tr><th>Size<th>Note<tr><td>one<br>two<td>&lt;br&gt;</table>
		<p>The picture links elsewhere: <a href="/"><img src="/lamp.png" alt="A lamp"></a></article>`))
	server := httputil.NewSingleHostReverseProxy(testkit.Must(url.Parse(f.serve())))
	var isDown atomic.Bool
	v := f.view(testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isDown.Load() {
			panic(http.ErrAbortHandler)
		}
		server.ServeHTTP(w, r)
	})).URL)
	v.submit("crawl", "urls", site.URL, "rest", `{"id":"star"}`)
	v.sees("121 done", "of 3")
	v.choose("#results [name=status]", "done")
	v.click("Next")
	const isAtTheTop = `Math.abs(document.getElementById("results").getBoundingClientRect().top) < 2`
	v.holds("the top of the table is in view", isAtTheTop+` && !document.querySelector("[aria-busy]")`)
	v.click(v.eval(`() => document.querySelector("#results tbody a").innerText`))
	v.sees("As stored")
	testkit.Equal(t, "the cells", v.eval(`() => [...document.querySelectorAll("article td")].map((cell) => cell.innerText.trim()).join("|")`), "one\ntwo|<br>")
	testkit.Equal(t, "the linked image", v.eval(`() => document.querySelectorAll("article a a").length + " " + document.querySelector("article a").innerText`), "0 [image] A lamp")
	v.click("← star")
	v.holds("the same filter and page", `document.querySelector("[aria-label=Page]")?.value === "2" && document.querySelector("#results [name=status]").value === "done" && `+isAtTheTop)

	isDown.Store(true)
	v.fill("[type=search]", "/77")
	v.sees("The server does not answer")
	isDown.Store(false)
	v.holds("it catches up", `document.querySelectorAll("#results tbody tr").length === 1 && !document.body.innerText.includes("does not answer")`)
}

func TestASheetIsUploadedInTheDashboard(t *testing.T) {
	t.Parallel()
	f, site := newMachine(t), testkit.NewSite(t, chandlery())
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, testkit.ReadProduct).URL)
	sheet := filepath.Join(t.TempDir(), "bells.csv")
	testkit.Check(t, os.WriteFile(sheet, fmt.Appendf(nil, "sku;page\n007;%s/p/oak-bell\n008;%[1]s/p/teak-bell\n", site.URL), 0o600))
	v := f.view(f.serve())
	v.click("New job")
	testkit.Check(t, testkit.Must(v.page.Timeout(testkit.Timeout).Element("[name=rows]")).SetFiles([]string{sheet}))
	v.sees("2 rows, with the columns sku, page. The URLs are in page.")
	v.fill("[name=fields]", "name")
	v.click("Start")
	v.sees("2 done", "Download")
	testkit.Contains(t, v.eval(`async () => (await fetch(document.querySelector("a[href*='=csv']"))).text()`), "007,"+site.URL+"/p/oak-bell,Oak bell")
}
