package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
	"github.com/pquerna/otp/totp"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestAPaymentThatIsNotApprovedIsNoSuccessInTheDashboard(t *testing.T) {
	t.Parallel()
	f, bank := newMachine(t), testkit.NewBank(t, "")
	f.withBank(testkit.BankPassword, testkit.PayOnce)
	v := f.view(f.serve())
	v.submit("agent", "urls", bank.URL, "prompt", "Pay the bill", "rest", `{"id":"bill","secrets":["PASSWORD","OTP"]}`)
	v.sees("Approve this action?")
	v.click("Deny")
	v.sees("bill\ndenied", "The action was denied")
	v.submit("agent", "urls", bank.URL, "prompt", "Pay the bill", "rest", `{"id":"late","secrets":["PASSWORD","OTP"],"ask_timeout":"1s"}`)
	v.sees("late\nnot approved", "The action was not approved in time")
	v.click("Jobs")
	v.sees("Submitted")
	testkit.Equal(t, "green badges, and deeds", []any{v.eval(`() => document.querySelectorAll(".badge.good").length`), len(bank.Deeds())}, []any{"0", 0})
}

func TestACodeIsSentAndAskedForAgainInTheDashboard(t *testing.T) {
	t.Parallel()
	f, bank := newMachine(t), testkit.NewBank(t, "")
	f.withBank(testkit.BankPassword, func(r *testkit.Request) testkit.Answer { return testkit.Call("done", "data", r.Find(`Balance: (\S+)`)) })
	v := f.view(f.serve())
	v.submit("agent", "urls", bank.URL, "prompt", "What is my balance?", "rest", `{"secrets":["PASSWORD"]}`)
	v.sees("A code is needed")
	v.fill("[aria-label=Code]", "000000x")
	v.click("Go on")
	v.sees("The code was refused")
	v.holds("the new question is in view, and has the focus", `document.activeElement.ariaLabel === "Code" &&
		document.querySelectorAll("[aria-label=Code]").length === 1 && document.activeElement.getBoundingClientRect().bottom <= innerHeight`)
	v.shoot("code")
	code := testkit.Must(totp.GenerateCode(testkit.BankSeed, time.Now()))
	v.write(code)
	v.click("Go on")
	v.sees("answered", "1 done", "$900")
	testkit.Equal(t, "the codes that were taken", bank.Codes(), []string{code})
}

// wordGate is a page with a CAPTCHA, and perhaps other fields, before a balance. It passes on each form that it gets.
func wordGate(t *testing.T, otherFields string) (site *testkit.Site, forms <-chan string) {
	t.Helper()
	got := make(chan string, 10)
	return testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		if r.Method == http.MethodPost {
			got <- r.FormValue("captcha") + r.FormValue("account")
		}
		if r.FormValue("captcha") == "quokka" {
			fmt.Fprint(w, "<h1>Balance: $900</h1>")
			return
		}
		fmt.Fprintf(w, `<h1>Verify you are human</h1><form method="post">%s<input name="captcha" placeholder="Type the word"><button>Send</button></form>
			<div style="height:4000px"></div><script>onscroll = () => fetch("/scrolled?to=" + Math.round(scrollY))</script>`, otherFields)
	})), got
}

func readTheBalance(r *testkit.Request) testkit.Answer {
	switch {
	case len(r.Tools) == 0:
		return testkit.NotFound()
	case r.Ref("textbox", "Account") != "" && r.Turn() == 0: // which is for a person
		return testkit.Call("type", "ref", r.Ref("textbox", "Type the word"), "text", "a guess")
	case r.Ref("textbox", "Account") != "":
		return testkit.Call("type", "ref", r.Ref("textbox", "Account"), "text", " for Ann", "submit", true)
	}
	return testkit.Call("done", "data", r.Find(`Balance: (\S+)`))
}

func TestATextCaptchaIsAnsweredInTheDashboard(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, readTheBalance).URL)
	v := f.view(f.serve())
	answer := func(word string) {
		t.Helper()
		v.holds("the field can be used", `document.querySelector("fieldset:enabled [aria-label=Answer]") && !document.querySelector("[inert]")`)
		v.fill("[aria-label=Answer]", word)
		v.press(input.Enter)
	}
	site, forms := wordGate(t, "")
	v.submit("agent", "urls", site.URL, "prompt", "What is my balance?")
	answer("wombat")
	v.sees("The answer was refused")
	answer("quokka")
	v.sees("1 done", "$900")
	testkit.Equal(t, "what the site got", []string{<-forms, <-forms}, []string{"wombat", "quokka"})

	// A form with more fields is for the model to finish, and for a person to approve.
	site, forms = wordGate(t, `<input name="account" aria-label="Account">`)
	v.submit("agent", "urls", site.URL, "prompt", "What is the balance of Ann?")
	answer("quokka")
	v.sees("Approve this action?")
	testkit.Equal(t, "forms before the approval", len(forms), 0)
	v.click("Approve")
	v.sees("1 done", "$900")
	testkit.Equal(t, "what the site got", <-forms, "quokka for Ann")
}

func TestATakeOverHasALimitOutlastsAReloadAndScrollsByTouch(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, readTheBalance).URL)
	site, forms := wordGate(t, "")
	v := f.view(f.serve())
	v.submit("agent", "urls", site.URL, "prompt", "What is my balance?", "rest", `{"id":"slow","ask_timeout":"10m"}`)
	v.click("Take over")
	v.seesTheLivePage()
	v.holds("the limit is shown", `/^(10:00|\d:\d\d) left$/.test(frames[0].document.getElementById("limit").innerText)`)

	v.becomePhone()
	loaded := v.page.WaitNavigation(proto.PageLifecycleEventNameLoad)
	testkit.Check(t, proto.PageReload{}.Call(v.page))
	loaded()
	v.seesTheLivePage()
	testkit.Equal(t, "questions, which a hand-back would have brought", v.eval(`async () => (await fetch("v1/asks")).text()`), "[]\n")
	var x, y float64
	testkit.Must(fmt.Sscan(v.eval(`() => {
		const [frame, box] = [document.querySelector("iframe").getBoundingClientRect(), frames[0].document.getElementById("picture").getBoundingClientRect()];
		return (frame.x + box.x + box.width / 2) + " " + (frame.y + box.bottom - 10);
	}`), &x, &y))
	testkit.Check(t, v.page.Touch.Start(&proto.InputTouchPoint{X: x, Y: y}))
	for step := 1.0; step <= 5; step++ {
		testkit.Check(t, v.page.Touch.Move(&proto.InputTouchPoint{X: x, Y: y - 20*step}))
	}
	testkit.Check(t, v.page.Touch.End())
	testkit.Eventually(t, "the page scrolls", func() bool { return strings.Contains(fmt.Sprint(site.Counts()), "/scrolled") })
	v.eval(`() => fetch("v1/jobs/slow", { method: "DELETE" }).then(() => "")`)
	v.sees("the task has been stopped")
	testkit.Equal(t, "forms", len(forms), 0)
}

func TestATakeOverThatRunsOutSaysSo(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, readTheBalance).URL)
	site, _ := wordGate(t, "")
	v := f.view(f.serve())
	// On a busy machine the question may expire first, and is then asked again.
	testkit.Eventually(t, "the page is taken over in time", func() bool {
		return v.eval(`async (url) => {
			const [ask] = await (await fetch("v1/asks")).json();
			const running = await (await fetch("v1/jobs?status=running")).json();
			if (ask) location.hash = "#/inbox/" + ask.id + "?job=" + ask.job;
			else if (!running.length) await fetch("v1/jobs", { method: "POST", body: JSON.stringify({ url, prompt: "My balance?", ask_timeout: "8s" }) });
			return Boolean(ask);
		}`, site.URL) == "true"
	})
	v.sees("ask_timeout has passed, and the task has failed")
	v.click("Go back")
	v.sees("The agent has failed", "not handed back in time")
}

func TestARunningAgentShowsItsUsageAndItsStepsByTask(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	site := testkit.NewSite(t, testkit.Pages{"/a": testkit.Links("/a2"), "/b": testkit.Links("/b2"), "/a2": "first", "/b2": "second"})
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		switch {
		case len(r.Tools) == 0:
			return testkit.NotFound()
		case r.Turn() == 0:
			return testkit.Call("click", "ref", r.Find(`link "/\w+" \[ref=(e\d+)\]`))
		}
		return testkit.Call("ask_human", "question", "Go on?")
	}).URL)
	v := f.view(f.serve("--llm-model", "gpt-4o-mini"))
	v.submit("agent", "urls", site.URL+"/a\n"+site.URL+"/b", "prompt", "Open the link")
	v.holds("each task has its own step", `[...document.querySelectorAll(".task")].filter((task) =>
		task.querySelectorAll("li").length === 1 && task.querySelector("li").innerText.includes(task.querySelector("h3 small").innerText)).length === 2`)
	v.holds("the usage so far is shown", `/Results\n0\n[^]*Model calls\n[4-9]\n[^]*Cost\n\$0\.0*[1-9]/.test(document.querySelector(".figures").innerText)`)
	v.shoot("agents")
}
