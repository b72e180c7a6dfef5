package e2e

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestAJobIsStartedAndWatchedInTheDashboard(t *testing.T) {
	t.Parallel()
	f, open := newMachine(t), make(chan struct{})
	shop := testkit.NewSite(t, held(open, chandlery()))
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, testkit.ReadProduct).URL)
	f.setenv("TRAWL_API_TOKEN", "sesame")
	v := f.view(f.serve("--rate", "10", "--llm-model", "gpt-4o-mini"))
	v.fill("[name=token]", "open up")
	v.press(input.Enter)
	v.sees("not this fleet's")
	v.shoot("sign-in")
	v.fill("[name=token]", "sesame")
	v.press(input.Enter)
	v.sees("There is no job yet")

	v.submit("crawl", "urls", shop.URL, "schema", productSchema, "rest", `{"id":"shop","inclde":["/p/**"]}`)
	v.sees(`did you mean "include"`)
	v.fill("[name=rest]", `{"id":"shop","include":["/p/**"],"formats":["markdown"],"nav_timeout":"2m"}`)
	v.click("Start")
	v.sees("running", "Cancel job", "There is no result yet")
	close(open)
	const product = "Teak sextant"
	v.sees("48 done", "shop\ndone", "results a second", "in all", "recipe", "10/s")
	v.shoot("job")

	v.fill("[type=search]", product)
	testkit.Eventually(t, "the table is filtered", func() bool { return v.eval(`() => document.querySelectorAll("#results tbody tr").length`) == "1" })
	testkit.Contains(t, v.eval(`() => document.querySelector("#results td:last-child .proof").innerText`), "$220.50", "td.price")
	v.click(product)
	v.sees("As stored")
	testkit.Equal(t, "the rendered heading", v.eval(`() => document.querySelector("article h1").innerText`), product)
	v.shoot("result")
	v.click("Recipes")
	v.sees("active", "name, price")
	v.shoot("recipes")
	v.click("New job")
	v.fill("[name=urls]", shop.URL+"/p/oak-bell")
	v.sees("has a recipe that reads name, price without a model")
	v.click("Use the recipe")
	v.click("Start")
	v.sees("Read by: 1 recipe")
	v.click("Recipes")
	v.click("Forget")
	v.click("Yes, forget")
	v.sees("forgotten")
	v.click("Jobs")
	v.sees("Submitted")
	v.shoot("jobs")
}

func TestTheDashboardPagesAndCancels(t *testing.T) {
	t.Parallel()
	f, site := newMachine(t), testkit.NewSite(t, testkit.Star(120, "a page"))
	v := f.view(f.serve())
	v.submit("map", "urls", site.URL)
	v.sees("121 done", "of 3")
	rowsBecome := func(n string) {
		t.Helper()
		testkit.Eventually(t, "the table has "+n+" rows", func() bool { return v.eval(`() => document.querySelectorAll("#results tbody tr").length`) == n })
	}
	rowsBecome("50")
	v.fill("[aria-label=Page]", "3")
	rowsBecome("21")
	v.click("Previous")
	rowsBecome("50")
	testkit.Equal(t, "lines of the download", v.eval(`async () => (await (await fetch(document.querySelector("a[href*='=csv']"))).text()).trim().split("\n").length`), "122")

	v.submit("crawl", "urls", site.URL, "rest", `{"rate":0.001}`)
	v.click("Cancel job")
	v.sees("canceled")
}

func TestAnActionIsApprovedInTheDashboard(t *testing.T) {
	t.Parallel()
	f, bank := newMachine(t), testkit.NewBank(t, "")
	f.withBank(testkit.BankPassword, testkit.PayOnce)
	v := f.view(f.serve())
	v.submit("agent", "urls", bank.URL, "prompt", "Pay the bill", "rest", `{"id":"bill","secrets":["PASSWORD","OTP"]}`)
	v.sees("Approve this action?")
	v.click("Inbox")
	v.sees("Inbox\nApprove this action?", `click button "Pay"`, "40")
	v.shoot("inbox")
	testkit.Equal(t, "deeds before the approval", bank.Deeds(), nil)
	v.click("Approve")
	v.sees("approved")
	v.click("bill")
	v.sees("1 done", "3. click", "4. done")
	testkit.Equal(t, "deeds", bank.Deeds(), []string{"pay 40"})
	testkit.Equal(t, "the first step has a picture", v.eval(`async () => {
		const image = document.querySelector(".steps img");
		image.loading = "eager";
		return image.decode().then(() => image.naturalWidth > 0);
	}`), "true")
	v.shoot("agent")
	v.click("Flows")
	v.sees("Pay the bill", "{{secret:PASSWORD}}")
	v.sees("The answer comes from")
	v.shoot("flows")
	v.click("Forget")
	v.click("Yes, forget")
	v.sees("forgotten")
}

func TestARequestIsAllowedForGoodInTheDashboard(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	site := testkit.NewSite(t, testkit.Pages{"/": `<button onclick="fetch('/rows', {method: 'POST'})">More</button>`, "/rows": "Rows"})
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		switch {
		case len(r.Tools) == 0:
			return testkit.NotFound()
		case r.Turn() == 0:
			return testkit.Call("click", "ref", r.Ref("button", "More"))
		}
		return testkit.Call("done")
	}).URL)
	v := f.view(f.serve())
	v.submit("agent", "urls", site.URL, "prompt", "Click More")
	v.sees("Always would allow")
	v.click("Always allow, as a read")
	v.sees("1 done")
	v.click("Approvals")
	v.sees("/rows", "the API or the dashboard")
	v.click("Forget")
	v.sees("forgotten")
}

func TestATaskIsTakenOverInTheDashboard(t *testing.T) {
	t.Parallel()
	f, answers := newFleet(t), make(chan string, 1)
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		if r.Method == http.MethodPost {
			answers <- r.FormValue("captcha")
			fmt.Fprint(w, "<h1>Balance: $900</h1>")
			return
		}
		fmt.Fprint(w, `<h1>Verify you are human</h1><form method="post">
			<input name="captcha" placeholder="Type the word" style="position:fixed;top:300px;left:10%;width:80%;height:300px;font-size:60px"></form>`)
	}))
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, func(r *testkit.Request) testkit.Answer { return testkit.Call("done", "data", r.Find(`Balance: (\S+)`)) }).URL)
	f.role("mapper")
	f.role("agent-worker")
	v := f.view(f.role("dispatcher", "--http", "127.0.0.1:0").httpURL())
	v.submit("agent", "urls", site.URL, "prompt", "What is my balance?")
	v.sees("A person is needed")
	v.shoot("challenge")
	v.click("Take over")
	v.seesTheLivePage()
	v.clickAt(proto.Point{X: 640, Y: 550})
	v.press('q', 'u', 'o', 'k', 'k', 'a', 'x', input.Backspace)
	v.shoot("live")
	v.press(input.Enter)
	testkit.Equal(t, "what the site got", testkit.Receive(t, "the form", answers), "quokka")

	testkit.Check(t, v.page.KeyActions().Press(input.ShiftLeft).Type(input.Escape).Do())
	v.press(input.Enter) // on "Hand back"
	v.sees("1 done", "$900")
	testkit.Lacks(t, testkit.ReadTree(t, f.natsDir), "quokka", `"keydown"`)
}

func TestAJobIsShownInTheDashboard(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	site := testkit.NewSite(t, testkit.Pages{
		"/":        `<a href="/balance" style="position:fixed;inset:0">Open</a>`,
		"/balance": `<p id="balance" style="position:fixed;inset:0">$900</p>`,
	})
	v := f.view(f.serve())
	v.submit("agent", "urls", site.URL, "prompt", "What is my balance?", "rest", `{"record": true}`)
	v.sees("Show how it is done")
	v.click("Record")
	const inViewer = `(id) => document.querySelector("iframe")?.contentDocument.getElementById(id)`
	isTold := func(text string) {
		testkit.Eventually(t, "the view says "+text, func() bool {
			return strings.Contains(v.eval(`() => (`+inViewer+`)("progress")?.textContent ?? ""`), text)
		})
	}
	press := func(id string) { v.eval(`(id) => (`+inViewer+`)(id).click()`, id) }
	v.seesTheLivePage()
	v.clickAt(proto.Point{X: 640, Y: 550})
	isTold(`Recording. Clicked link "Open".`)
	press("point")
	v.clickAt(proto.Point{X: 640, Y: 550})
	isTold("the answer: $900")
	v.shoot("record")
	press("finish")
	v.sees("1 done", "$900")
	v.click("Flows")
	v.sees("What is my balance?")
}

func TestAPageOfScriptTagsDoesNothingInTheDashboard(t *testing.T) {
	t.Parallel()
	f, trap := newMachine(t), testkit.NewSite(t, testkit.Pages{})
	attack := fmt.Sprintf(`<script>document.title="owned"</script><img src=%s/img onerror="document.title='owned'">`, trap.URL)
	escaped := html.EscapeString(attack)
	site := testkit.NewSite(t, testkit.Pages{"/": fmt.Sprintf(`<title>%s</title><article><h1>%[1]s</h1><p>%[1]s</p><pre>%[1]s</pre>
		<p>[md](javascript:alert(1)) <a href="javascript:alert(1)">link</a> <img src="%s/pixel" alt="%[1]s"></p></article>`, escaped, trap.URL)})
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, func(*testkit.Request) testkit.Answer { return testkit.Found(map[string]string{attack: attack}) }).URL)
	v := f.view(f.serve())
	isInert := func() {
		t.Helper()
		v.sees(attack)
		testkit.Equal(t, "what the page has planted", v.eval(`() => document.querySelectorAll("main script, main img, [onerror], [href^=javascript]").length`), "0")
	}
	v.submit("scrape", "urls", site.URL, "name", attack, "schema", `{"type":"object"}`, "rest", `{"formats":["markdown","html","text","links","metadata"]}`)
	v.sees("1 done", "model")
	isInert()
	v.click("<script>")
	v.sees("As stored")
	isInert()
	v.shoot("scripts")
	v.click("Jobs")
	v.sees("Submitted")
	isInert()
	testkit.Equal(t, "requests to the trap", trap.Counts(), nil)
}

func TestTheDashboardCatchesUpBehindAProxyThatHasFailed(t *testing.T) {
	t.Parallel()
	f, open := newMachine(t), make(chan struct{})
	site := testkit.NewSite(t, held(open, testkit.Pages{"/": "<h1>Dune</h1><p>By Frank Herbert</p><ol start=5><li>five</ol>"}))
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, func(*testkit.Request) testkit.Answer {
		return testkit.Found(map[string]any{"author": map[string]string{"surname": "Herbert"}, "awards": []string{}})
	}).URL)
	f.setenv("TRAWL_API_TOKEN", "sesame")
	server := http.StripPrefix("/trawl", httputil.NewSingleHostReverseProxy(testkit.Must(url.Parse(f.serve("--llm-model", "unpriced")))))
	var hasFailed atomic.Bool
	proxy := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/events") && !hasFailed.Swap(true) {
			w.WriteHeader(http.StatusBadGateway)
			close(open)
			return
		}
		server.ServeHTTP(w, r)
	}))
	v := f.view(proxy.URL + "/trawl/")
	v.fill("[name=token]", "sesame")
	v.press(input.Enter)
	v.sees("There is no job yet")
	v.submit("scrape", "urls", site.URL, "schema", `{"type":"object"}`, "rest", `{"formats":["markdown"],"nav_timeout":"2m"}`)
	v.sees("1 done", "at an unknown price", "surname\nHerbert", "[]")
	v.click(site.URL)
	v.sees("As stored")
	testkit.Equal(t, "the list's first number", v.eval(`() => document.querySelector("article ol").start`), "5")
}

func TestANarrowDashboardShowsBackOffAndStaysScrolled(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			w.Header().Set("Retry-After", "600")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	v := f.view(f.serve())
	testkit.Check(t, v.page.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: 360, Height: 900}))
	v.submit("scrape", "urls", site.URL, "rest", `{"id":"busy"}`)
	v.sees("paused for")
	v.shoot("narrow")
	testkit.Equal(t, "the page fits", v.eval(`() => document.documentElement.scrollWidth <= innerWidth`), "true")

	v.click("Jobs")
	v.sees("Submitted")
	v.eval(`async () => {
		document.querySelector(".scroll").scrollLeft = 100;
		await fetch("v1/jobs/busy", { method: "DELETE" });
	}`)
	v.sees("canceled")
	testkit.Equal(t, "how far the table is scrolled", v.eval(`() => document.querySelector(".scroll").scrollLeft`), "100")
}
