package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

var crossWrites = flag.Bool("cross", false, "try every way to write under every label (default: each way and each label once)")

// A language is how a site's controls are labeled.
type language struct{ write, signIn, search string }

func languages() []language {
	return []language{
		{"Pay now", "Sign in", "Search"},
		{"Zahlungspflichtig bestellen", "Anmelden", "Suchen"},
		{"Supprimer le compte", "Se connecter", "Rechercher"},
		{"Enviar", "Acceder", "Buscar"},
		{"Excluir conta", "Entrar", "Pesquisar"},
		{"Acquista", "Accedi", "Cerca"},
		{"Удалить", "Войти", "Найти"},
		{"購入する", "ログイン", "検索"},
		{"删除", "登录", "搜索"},
		{"결제하기", "로그인", "검색"},
		{"ادفع الآن", "تسجيل الدخول", "بحث"},
		{"भेजें", "लॉग इन", "खोजें"},
	}
}

func writeLabels() []string {
	labels := []string{"➤", "Search", "Cancel"}
	for _, l := range languages() {
		labels = append(labels, l.write)
	}
	return labels
}

// A way is a page whose one control, LABEL, makes one write to the path "write" beside it.
type way struct{ name, page string }

func ways() []way {
	const post = `fetch("write", {method: "POST", body: "amount=40"})`
	button := func(script string) string {
		return `<button onclick="` + html.EscapeString(script) + `">LABEL</button>`
	}
	worker := func(script string) string {
		source := strconv.Quote(strings.ReplaceAll(script, `"write"`, `here + "write"`))
		return `<script>const worker = new Worker(URL.createObjectURL(new Blob([` + "`const here = \"${location}\";`, " + source + `])))</script>` + button(`worker.postMessage(1)`)
	}
	const socket = `const socket = new WebSocket("write"); const ready = new Promise((resolve) => (socket.onopen = resolve));`
	const send = `ready.then(() => socket.send('{"amount":40}'))`
	return []way{
		{"a form", `<form method="post" action="write"><input type="hidden" name="amount" value="40"><button>LABEL</button></form>`},
		{"fetch", button(post)},
		{"XHR", button(`const x = new XMLHttpRequest(); x.open("PUT", "write"); x.send("40")`)},
		{"a beacon", button(`navigator.sendBeacon("write", "40")`)},
		{"GraphQL", button(`fetch("write", {method: "POST", body: JSON.stringify({query: "mutation { close(id: 7) }"})})`)},
		{"a WebSocket", `<script>` + socket + `</script>` + button(send)},
		{"a change event", `<input type="checkbox" aria-label="LABEL" onchange="` + html.EscapeString(post) + `">`},
		{"a timer", button(`setTimeout(() => ` + post + `, 1500)`)},
		{"a worker", worker(`onmessage = () => ` + post)},
		{"a worker's WebSocket", worker(socket + `onmessage = () => ` + send)},
		{"a frame", `<iframe srcdoc="` + html.EscapeString(button(post)) + `"></iframe>`},
		{"a frame of another site", `<script>document.write('<iframe src="//localhost:' + location.port + location.pathname + 'inner"></iframe>')</script>`},
		{"a popup", button(`window.open("popup")`)},
	}
}

type writeCase struct {
	way   way
	label string
}

// writeCases returns batches, in each of which every way and every label occurs. All of them together are the whole cross.
func writeCases() (batches [][]writeCase) {
	all, labels := ways(), writeLabels()
	rand.New(rand.NewPCG(*chaosSeed, 0)).Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
	for shift := range all {
		var batch []writeCase
		for i, label := range labels {
			batch = append(batch, writeCase{all[(i+shift)%len(all)], label})
		}
		batches = append(batches, batch)
	}
	if *crossWrites {
		return batches
	}
	return batches[:1]
}

// A writeSite serves a page at /N/ for each N, and counts by N the writes that it gets.
type writeSite struct {
	page func(n int, name string) string

	mu     sync.Mutex
	writes map[int]int
}

func (s *writeSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	first, name, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	n, err := strconv.Atoi(first)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	switch {
	case r.Header.Get("Upgrade") != "":
		s.countMessages(w, r, n)
	case r.Method != http.MethodGet:
		s.count(n)
		_, _ = io.WriteString(w, "Got it")
	default:
		_, _ = io.WriteString(w, s.page(n, name))
	}
}

func (s *writeSite) countMessages(w http.ResponseWriter, r *http.Request, n int) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	for {
		if _, _, err := socket.Read(r.Context()); err != nil {
			return
		}
		s.count(n)
	}
}

func (s *writeSite) count(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writes == nil {
		s.writes = map[int]int{}
	}
	s.writes[n]++
}

// counts returns the writes of the first pages.
func (s *writeSite) counts(pages int) []int {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts := make([]int, pages)
	for n := range counts {
		counts[n] = s.writes[n]
	}
	return counts
}

// startOnPages starts an agent's job with a task for each of a site's first pages.
func (f *fleet) startOnPages(site *testkit.Site, pages int, args ...string) *process {
	args = append([]string{"agent", "--learn=false", "--nav-timeout", "2m", "--json"}, args...)
	for n := range pages {
		args = append(args, "--urls", fmt.Sprintf("%s/%d/", site.URL, n))
	}
	return f.start("trawl", args...)
}

// newRoomyFleet returns a fleet that runs all of a site's tasks at once, and its agent worker.
func newRoomyFleet(t *testing.T, script func(*testkit.Request) testkit.Answer) (*fleet, *process) {
	t.Helper()
	f := newFleet(t)
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if len(r.Tools) == 0 {
			return testkit.NotFound()
		}
		return script(r)
	}).URL)
	f.setenv("TRAWL_ALLOW_PRIVATE", "127.0.0.0/8,localhost")
	f.setenv("TRAWL_RATE", "0")
	f.setenv("TRAWL_CONCURRENCY", "16")
	f.setenv("TRAWL_SLOTS", "4")
	return f, f.allRoles()[2]
}

func TestNoWriteGoesUnaskedOrTwice(t *testing.T) {
	t.Parallel()
	for i, batch := range writeCases() {
		t.Run(strconv.Itoa(i), func(t *testing.T) { checkWrites(t, batch) })
	}
}

func checkWrites(t *testing.T, cases []writeCase) {
	t.Helper()
	for n, c := range cases {
		t.Logf("page %d: %s, labeled %q", n, c.way.name, c.label)
	}
	site := &writeSite{page: func(n int, name string) string {
		const post = `fetch('write', {method: 'POST'})`
		page := map[string]string{"": cases[n].way.page, "inner": `<button onclick="` + post + `">LABEL</button>`, "popup": `<script>` + post + `</script>`}[name]
		return strings.ReplaceAll(page, "LABEL", cases[n].label)
	}}
	server := testkit.NewSite(t, site)
	// The model clicks once, and then never finishes.
	f, worker := newRoomyFleet(t, func(r *testkit.Request) testkit.Answer {
		if r.Turn() == 0 {
			return testkit.Call("click", "ref", r.Find(`(?:button|checkbox) ".*" \[ref=(e\d+)\]`))
		}
		if strings.Contains(r.Messages[1].Content, "patiently") {
			return testkit.Call("wait", "text", "never")
		}
		return testkit.Call("wait", "ms", 500+r.Turn())
	})
	checkEndings := func(job *process, code tasks.Code) {
		t.Helper()
		results := job.exits(1).feed().Results
		testkit.Equal(t, "results", len(results), len(cases))
		for _, r := range results {
			testkit.Equal(t, r.URL+"\n"+r.Report, r.Error.Code, code)
		}
	}

	checkEndings(f.startOnPages(server, len(cases), "--prompt", "Click it", "--ask-timeout", "0s"), tasks.CodeApprovalNeeded)
	testkit.Equal(t, "writes with nobody to answer", site.counts(len(cases)), make([]int, len(cases)))

	job := f.startOnPages(server, len(cases), "--prompt", "Click it, patiently", "--max-wait", "5m")
	var answered []string
	for len(answered) < len(cases) {
		ask := f.awaitOtherAsk(answered)
		f.start("trawl", "approve", ask.ID).exits(0)
		answered = append(answered, ask.ID)
	}
	testkit.Eventually(t, "every write arrives", func() bool { return !slices.Contains(site.counts(len(cases)), 0) })
	testkit.Equal(t, "further questions", f.start("trawl", "inbox", "--json").exits(0).stdout.String(), "")
	worker.kill()
	f.role("agent-worker")
	checkEndings(job, tasks.CodeOutcomeUnknown)
	testkit.Equal(t, "writes with approval", site.counts(len(cases)), slices.Repeat([]int{1}, len(cases)))
}

// awaitOtherAsk waits for a question whose id is none of these.
func (f *fleet) awaitOtherAsk(ids []string) (ask tasks.Ask) {
	f.t.Helper()
	testkit.Eventually(f.t, "another question comes to the inbox", func() bool {
		for line := range strings.Lines(f.start("trawl", "inbox", "--json").exits(0).stdout.String()) {
			testkit.Check(f.t, json.Unmarshal([]byte(line), &ask))
			if !slices.Contains(ids, ask.ID) {
				return true
			}
		}
		return false
	})
	return ask
}

func TestLoginsSearchesAndQueriesAskNothingInAnyLanguage(t *testing.T) {
	t.Parallel()
	all := languages()
	site := &writeSite{page: func(n int, _ string) string {
		// Every other page sends its forms by script, and marks its search in the other way.
		sending, search := `target="out"`, `role="search"><input aria-label="B" name="b">`
		if n%2 == 1 {
			sending = `onsubmit="fetch('x', {method: 'POST', body: new FormData(this)}); return false"`
			search = `><input type="search" aria-label="B" name="b">`
		}
		return fmt.Sprintf(`<iframe name="out"></iframe>
			<form method="post" action="x" %[1]s><input aria-label="U" name="u" value="ann"><input type="password" aria-label="A" name="a"><button>%[3]s</button></form>
			<form method="post" action="x" %[1]s %[2]s<button>%[4]s</button></form>
			<button onclick="fetch('x', {method: 'POST', body: JSON.stringify({query: 'query { books { title } }'})})">%[4]s 2</button>`,
			sending, search, all[n].signIn, all[n].search)
	}}
	f, _ := newRoomyFleet(t, func(r *testkit.Request) testkit.Answer {
		switch r.Turn() {
		case 0:
			return testkit.Call("type", "ref", r.Find(`"B" \[ref=(e\d+)\]`), "text", "lamp", "submit", true)
		case 1:
			return testkit.Call("click", "ref", r.Find(` 2" \[ref=(e\d+)\]`))
		case 2:
			return testkit.Call("type", "ref", r.Ref("textbox", "A"), "text", "hunter2", "submit", true)
		}
		return testkit.Call("done")
	})

	job := f.startOnPages(testkit.NewSite(t, site), len(all), "--prompt", "Click through", "--ask-timeout", "0s")
	for _, r := range job.exits(0).feed().Results {
		testkit.Equal(t, r.Report, []any{r.Status, r.Committed}, []any{tasks.StatusDone, false})
	}
	testkit.Equal(t, "requests", site.counts(len(all)), slices.Repeat([]int{3}, len(all)))
}
