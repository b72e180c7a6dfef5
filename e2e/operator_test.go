package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/embedded"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// These are the limits that an operator sets, and that no job can lift.

func TestServeKeepsJobsFromItsOwnDoors(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	settings := &config.Settings{DataDir: t.TempDir()}
	f.setenv("TRAWL_DATA_DIR", settings.DataDir)
	a := newAPI(t, f.serve())
	natsAt := strings.TrimPrefix(embedded.ServingAt(settings), "nats://")
	site := testkit.NewSite(t, testkit.Pages{"/": "x", "/away": "-> " + a.url + "/v1/asks"})
	for i, target := range []string{a.url + "/v1/jobs", strings.Replace(a.url, "127.0.0.1", "localhost", 1), site.URL + "/away", "http://" + natsAt} {
		id := fmt.Sprint("j", i)
		testkit.Contains(t, a.run(id, fmt.Sprintf(`{"id":%q,"url":%q}`, id, target)), `"private_address"`, "is Trawl's own")
	}
	testkit.Contains(t, a.run("site", fmt.Sprintf(`{"id":"site","url":%q}`, site.URL)), `"done":1`)

	// Nor does typing its address admit a door to an embedded run.
	for _, target := range []string{a.url + "/v1/jobs", natsAt} {
		testkit.Contains(t, f.start("trawl", "scrape", target, "--json").exits(1).stdout.String(), `"private_address"`, "is Trawl's own")
	}
}

func TestAFleetKeepsJobsFromDoorsThatItsWorkersDoNotKnow(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	host := testkit.OwnLoopback(t)
	free := testkit.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", host+":0"))
	redisAt := free.Addr().String()
	testkit.Check(t, free.Close())
	_, port, _ := net.SplitHostPort(redisAt)
	testkit.StartRedis(t, "--bind", host, "--port", port, "--protected-mode", "no")
	f.setenv("REDIS_URL", "redis://"+redisAt)
	f.setenv("TRAWL_BROWSER_ARGS", os.Getenv("TRAWL_BROWSER_ARGS")+" --ignore-certificate-errors")
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		return testkit.Call("goto", "url", r.Find(`Door: (\S+)`))
	}).URL)
	api := f.role("dispatcher", "--http", "127.0.0.1:0").httpURL()
	f.role("mapper")
	metrics := f.role("agent-worker", "--http", "127.0.0.1:0").httpURL() + "/metrics"
	proxy := testkit.NewSite(t, httputil.NewSingleHostReverseProxy(testkit.Must(url.Parse(api))))

	feed := f.start("trawl", "scrape", api+"/v1/jobs", proxy.URL, metrics, "http://"+f.natsAt, "http://"+redisAt, "--json").exits(1).feed()
	testkit.Equal(t, "counts", feed.Summary.Counts, map[tasks.Status]int{tasks.StatusBlocked: 5})
	for _, r := range feed.Results {
		testkit.Contains(t, r.Error.Message, "is Trawl's own")
	}

	// Behind one proxy a site shares the API's origin, so the check of origins does not stop its script.
	shared := http.NewServeMux()
	shared.Handle("/v1/", httputil.NewSingleHostReverseProxy(testkit.Must(url.Parse(api))))
	shared.Handle("/", testkit.Pages{"/": `<p id="out"></p><script>
		for (const method of ["GET", "POST"]) {
			const request = new XMLHttpRequest();
			request.open(method, "/v1/jobs", false);
			request.send(JSON.stringify({id: "planted", url: location.href}));
			out.append(method + " got " + request.status + ". ");
		}</script>`})
	page := f.start("trawl", "scrape", testkit.NewSite(t, shared).URL, "--render", "always").exits(0).stdout.String()
	testkit.Contains(t, page, "GET got 403", "POST got 403")
	testkit.Lacks(t, newAPI(t, api).do("GET", "/v1/jobs", "", http.StatusOK), "planted")

	// Inside HTTPS a worker sees no answer, so the door must refuse.
	secure := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(testkit.Must(url.Parse(api))))
	t.Cleanup(secure.Close)
	agent := f.start("trawl", "agent", testkit.NewSite(t, testkit.Pages{"/": "<p>Door: " + secure.URL + "/v1/jobs"}).URL, "Open the door",
		"--scope", secure.URL, "--render", "always", "--json").exits(1).feed().Results[0]
	testkit.Equal(t, "the agent's ending", agent.Error.Code, tasks.CodeForbidden)

	c := f.mcp()
	testkit.Contains(t, c.call("browser_open", "url", secure.URL+"/v1/jobs"), "a job may not use")
	testkit.Contains(t, c.refusal("browser_open", "url", "http://"+f.natsAt), "is Trawl's own NATS")
	testkit.Contains(t, c.refusal("browser_open", "url", api+"/v1/jobs"), "is Trawl's own HTTP server")
}

func TestNATSMonitoringIsClosedToJobs(t *testing.T) {
	t.Parallel()
	host := testkit.OwnLoopback(t)
	if host == "127.0.0.1" {
		t.Skip("this system has only one loopback address, whose port 8222 may be another's")
	}
	nats := testkit.StartNATS(t, &server.Options{HTTPHost: host, HTTPPort: 8222})
	monitor := "http://" + host + ":8222/varz"
	awaitStatus(t, monitor, http.StatusOK)

	// The server's clients know it as 127.0.0.1, and the fence covers this machine's other addresses too.
	f := newMachine(t)
	f.setenv("NATS_URL", nats.ClientURL())
	f.setenv("REDIS_URL", testkit.StartRedis(t).URL)
	f.setenv("TRAWL_ALLOW_PRIVATE", "127.0.0.0/8")
	f.role("dispatcher")
	f.role("mapper")
	testkit.Contains(t, f.start("trawl", "scrape", monitor, "--json").exits(1).stdout.String(), `"private_address"`, "Trawl's own NATS monitoring")
	testkit.Contains(t, f.mcp().refusal("browser_open", "url", monitor), "Trawl's own NATS monitoring")
	f.start("trawl", "scrape", testkit.NewSiteAt(t, host, testkit.Pages{"/": "another port"}).URL).exits(0)
}

func TestTheServersThatSettingsNameAreClosedToJobs(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "x"})
	address := strings.TrimPrefix(site.URL, "http://")
	f := newMachine(t)
	for flag, refusal := range map[string]string{"--own-servers": "as TRAWL_OWN_SERVERS says", "--browser-cdp-url": "Trawl's own browser"} {
		testkit.Contains(t, f.start("trawl", "scrape", site.URL, flag, address, "--json").exits(1).stdout.String(), `"private_address"`, refusal)
	}
	for _, entry := range []string{"nats", ":8222", "nats:0", "nats:70000", "http://nats:8222", "ann@nats:8222"} {
		stderr := f.start("trawl", "scrape", site.URL, "--own-servers", address+","+entry).exits(2).stderr.String()
		testkit.Contains(t, stderr, "TRAWL_OWN_SERVERS", "entry 2 is not a host and a port")
	}
	testkit.Equal(t, "connections", site.Connections(), 0)
}

func TestAJobUnderTheFloorIsRefusedAtEachDoor(t *testing.T) {
	t.Parallel()
	const floor = "TRAWL_MIN_APPROVE=writes"
	site := testkit.NewSite(t, testkit.Pages{"/": "x"})
	model := testkit.NewModel(t, testkit.PayOnce)
	f, embedded := newFleet(t), newMachine(t)
	for _, machine := range []*fleet{f, embedded} {
		machine.env = append(machine.env, floor, "LLM_BASE_URL="+model.URL)
	}
	a := newAPI(t, f.role("dispatcher", "--http", "127.0.0.1:0").httpURL())
	for field, value := range map[string]string{"approve": `"sensitive"`, "preapprove": `["Pay"]`} {
		job := fmt.Sprintf(`{"id":%q,"kind":"agent","url":%q,"prompt":"Pay",%[1]q:%[3]s}`, field, site.URL, value)
		refusal := f.publish(field, job).Summary.Error
		testkit.Equal(t, "the refusal", []any{refusal.Code, refusal.Field}, []any{tasks.CodeInvalidJob, field})
		testkit.Contains(t, a.do("POST", "/v1/jobs", job, http.StatusBadRequest), floor)
	}
	for _, machine := range []*fleet{f, embedded} {
		testkit.Contains(t, machine.start("trawl", "agent", site.URL, "Pay", "--approve", "none").exits(2).stderr.String(), floor)
		testkit.Contains(t, machine.mcp().refusal("agent", "url", site.URL, "prompt", "Pay", "approve", "sensitive"), floor)
	}
	testkit.Equal(t, "connections", site.Connections(), 0)
	testkit.Contains(t, f.start("dispatcher", "--min-approve", "all").exits(2).stderr.String(), "must be none, sensitive or writes")
}

func TestAJobThatNamesNoApproveGetsTheFloor(t *testing.T) {
	t.Parallel()
	// Only writes holds a search that is sent by POST.
	site := testkit.NewSite(t, testkit.Pages{"/": `<form role="search" method="post" action="/find"><input type="search" name="q"><button>Search</button></form>`})
	f := newFleet(t)
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		return testkit.Call("click", "ref", r.Ref("button", "Search"))
	}).URL)
	f.role("dispatcher", "--min-approve", "writes")
	f.role("mapper")
	f.role("agent-worker")
	r := f.start("trawl", "agent", site.URL, "Press the button", "--render", "always", "--ask-timeout", "0s", "--json").exits(1).feed().Results[0]
	testkit.Equal(t, "ending", r.Error.Code, tasks.CodeApprovalNeeded)
	testkit.Equal(t, "searches", site.Counts()["/find"], 0)
}

func TestAWorkerHoldsAnAcceptedJobToItsFloor(t *testing.T) {
	t.Parallel()
	f, bank := newFleet(t), testkit.NewBank(t, "")
	f.withBank(testkit.BankPassword, testkit.PayOnce)
	f.role("dispatcher")
	f.role("mapper")
	f.role("agent-worker", "--min-approve", "sensitive")
	for _, waiver := range []string{"--approve=none", "--preapprove=Pay"} {
		r := f.start("trawl", "agent", bank.URL, "Pay", "--secrets", "PASSWORD,OTP", waiver, "--ask-timeout", "0s", "--json").exits(1).feed().Results[0]
		testkit.Equal(t, waiver, r.Error.Code, tasks.CodeApprovalNeeded)
		testkit.Lacks(t, r.Error.Message, "preapprove", "approve to none")
	}
	testkit.Equal(t, "deeds", bank.Deeds(), nil)
}

func TestANamedTokenHasOnlyItsRights(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	f.setenv("TRAWL_API_TOKENS", "wall:read:key-read,\nci:submit:key-submit ana:approve:key-approve")
	a := newAPI(t, f.serve())
	job := fmt.Sprintf(`{"id":"one","url":%q}`, testkit.NewSite(t, testkit.Pages{"/": "x"}).URL)
	for _, route := range []struct {
		right, method, path, body string
		status                    int
	}{
		{"submit", "POST", "/v1/jobs", job, http.StatusAccepted},
		{"submit", "POST", "/v1/inputs?name=a.txt", "x", http.StatusCreated},
		{"submit", "DELETE", "/v1/jobs/none", "", http.StatusNotFound},
		{"read", "GET", "/v1/jobs/one", "", http.StatusOK},
		{"read", "GET", "/v1/asks", "", http.StatusOK},
		{"approve", "POST", "/v1/asks/none", `{"approve":true}`, http.StatusNotFound},
		{"approve", "GET", "/v1/asks/none/live", "", http.StatusBadRequest},
	} {
		a.do(route.method, route.path, route.body, http.StatusUnauthorized)
		for right, name := range map[string]string{"read": "wall", "submit": "ci", "approve": "ana"} {
			resp, _ := a.exchange("POST", "/v1/session", `{"token":"key-`+right+`"}`) //nolint:bodyclose // exchange has closed it
			cookie, _, _ := strings.Cut(resp.Header.Get("Set-Cookie"), ";")
			for _, holder := range []*api{a.with("Authorization", "Bearer key-"+right), a.with("Cookie", cookie)} {
				if right == route.right {
					holder.do(route.method, route.path, route.body, route.status)
				} else {
					testkit.Contains(t, holder.do(route.method, route.path, route.body, http.StatusForbidden), "the token "+name+" may not "+route.right)
				}
			}
		}
	}
}

func TestBadTokensAreRefusedWithoutBeingQuoted(t *testing.T) {
	t.Parallel()
	for tokens, want := range map[string]string{
		"hunter2":                       "entry 1 is not NAME:RIGHTS:TOKEN",
		"ci:read:":                      "entry 1 is not NAME:RIGHTS:TOKEN",
		":read:hunter2":                 "must have a name",
		"ci:hunter2:read":               "not read, submit or approve",
		"ci:read:hunter2,ci:submit:key": "entry 2 has the name or the value of another",
		"ci:read:sesame":                "entry 1 has the name or the value of another",
		",":                             "has no entry",
	} {
		f := newMachine(t)
		f.env = append(f.env, "TRAWL_API_TOKEN=sesame", "TRAWL_API_TOKENS="+tokens)
		said := f.start("trawl", "serve", "--nats-listen", "127.0.0.1:0", "--http", "127.0.0.1:0").exits(2).stderr.String()
		testkit.Contains(t, said, "TRAWL_API_TOKENS", want)
		testkit.Lacks(t, said, "hunter2", "sesame")
	}
}

func TestASecretThatIsTiedToANameServesThatJobAndItsRetries(t *testing.T) {
	t.Parallel()
	secrets := filepath.Join(t.TempDir(), "secrets.json")
	testkit.Check(t, os.WriteFile(secrets, []byte(`{"KEY":{"value":"hunter2-hunter2","domains":"127.0.0.1","jobs":"nightly"}}`), 0o600))
	for _, f := range []*fleet{newMachine(t), newFleet(t)} {
		f.setenv("TRAWL_SECRETS_FILE", secrets)
		if f.nats != nil {
			f.allRoles()
		}
		site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Key") == "hunter2-hunter2" {
				w.WriteHeader(http.StatusBadRequest)
			}
		}))
		scrape := func(args ...string) *process {
			return f.start("trawl", append([]string{"scrape", site.URL, "--secrets", "KEY", "--headers", "X-Key={{secret:KEY}}"}, args...)...)
		}
		testkit.Contains(t, scrape("--name", "other").exits(2).stderr.String(), "only for jobs of certain names")
		testkit.Equal(t, "connections", site.Connections(), 0)

		testkit.Contains(t, scrape("--name", "nightly", "--id", "a").exits(1).stderr.String(), "400")
		testkit.Contains(t, f.start("trawl", "retry", "a", "--id", "b").exits(1).stderr.String(), "400")
		testkit.Contains(t, f.start("trawl", "retry", "b").exits(1).stderr.String(), "400")
		testkit.Equal(t, "requests", site.Counts(), map[string]int{"/": 3})
	}
}
