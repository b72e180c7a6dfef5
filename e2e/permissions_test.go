package e2e

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/demosite"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// natsUsers are those of users.conf, but for the operator, who may do anything.
var natsUsers = []string{"dispatcher", "mapper", "agent-worker", "submitter", "approver"}

// passwordOf begins with a digit, which NATS would read as a number if it were not quoted.
func passwordOf(user string) string { return "1password-of-" + user }

// passwords returns the variables that deploy/compose.users.yml asks for.
func passwords() (env []string) {
	for _, user := range append([]string{"operator", "redis"}, natsUsers...) {
		env = append(env, strings.ToUpper(strings.ReplaceAll(user, "-", "_"))+"_PASSWORD="+passwordOf(user))
	}
	return env
}

func composeWithUsers(t *testing.T, env ...string) *composition {
	t.Helper()
	env = append(slices.Concat(env, passwords()), "TRAWL_ALLOW_PRIVATE=127.0.0.1", "TRAWL_RATE=0", "TRAWL_LOG_LEVEL=debug")
	return composeUp(t, loadCompose(t, env, "../deploy/compose.users.yml"))
}

// as returns a machine whose commands log in as user.
func (c *composition) as(user string) *fleet {
	f := newMachine(c.t)
	f.env = append(f.env, "NATS_URL=nats://"+c.natsAt("4222"), "NATS_USER="+user, "NATS_PASSWORD="+passwordOf(user))
	return f
}

func (f *fleet) trawl(args ...string) *process {
	f.t.Helper()
	return f.start("trawl", args...).exits(0)
}

// checkNothingWasDenied also finds a refusal that a program has got over, or not waited for.
func (c *composition) checkNothingWasDenied() {
	c.t.Helper()
	denied := regexp.MustCompile(`.*Violation.*`).FindAllString(c.guests["nats"][0].stderr.String(), 5)
	testkit.Equal(c.t, "what NATS denied", denied, nil)
	for _, guests := range c.guests {
		testkit.Lacks(c.t, guests[0].stdout.String()+guests[0].stderr.String(), passwordOf(""))
	}
}

func TestJobsRunWithTheLeastPrivilege(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if strings.Contains(r.URL(), "/shop/") {
			return testkit.ReadProduct(r)
		}
		return testkit.WorkPortal(r)
	})
	site := testkit.NewSite(t, demosite.New())
	odd := testkit.NewSite(t, testkit.Pages{"/large": strings.Repeat("<p>A paragraph of a long page.", 100_000), "/own": "page", "/hang": "hang"})
	c := composeWithUsers(t, "LLM_BASE_URL="+model.URL, "TRAWL_PROFILE_KEY="+rand.Text()+rand.Text())
	submitter := c.as("submitter")

	crawl := []string{"crawl", site.URL + "/shop/", "--schema", "../examples/product.schema.json", "--name", "shop", "--since", "last", "--json"}
	submitter.trawl(crawl...)
	again := submitter.trawl(crawl...).feed().Summary
	testkit.Equal(t, "unchanged products", again.Changes[tasks.ChangeSame] >= len(demosite.Products()), true)
	testkit.Contains(t, submitter.trawl("recipes").stdout.String(), "127.0.0.1")

	const task = "Export the orders of March, and list those that differ from the contract"
	agent := submitter.trawl("agent", site.URL+"/portal/", task, "--inputs", "../examples/contract.csv", "--schema", `{"type":"array"}`, "--files", t.TempDir(), "--json").feed().Results[0]
	testkit.Contains(t, readFile(agent.Files[0].Path), "order,date,")
	testkit.Contains(t, string(agent.Data), "PO-")

	spent := submitter.start("trawl", "agent", site.URL+"/portal/", "Which order in May is for compasses?", "--budget-tokens", "1", "--json").exits(1).feed().Summary
	testkit.Equal(t, "a job that its worker stops", spent.Status, tasks.StatusBudget)

	large := submitter.trawl("scrape", odd.URL+"/large", "--formats", "html", "--json").feed().Results[0]
	testkit.Equal(t, "a page that went through the object store is whole", strings.Count(*large.HTML, "paragraph"), 100_000)

	warc := filepath.Join(t.TempDir(), "large.warc.gz")
	submitter.trawl("scrape", odd.URL+"/large", "-o", warc)
	submitter.trawl("map", "--from", warc)

	c.run("trawl", "profiles", "import", "member", tempFile(t, "127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tseven\n")).exits(0)
	submitter.trawl("scrape", odd.URL+"/own", "--profile", "member", "--render", "always")
	testkit.Equal(t, "the profile's cookie", odd.Hits()[len(odd.Hits())-1].Header.Get("Cookie"), "sid=seven")

	submitter.trawl("scrape", odd.URL+"/hang", "--id", "hung", "--nav-timeout", "10m", "--timeout", "10m", "--detach")
	testkit.Eventually(t, "the page is asked for", func() bool { return odd.Counts()["/hang"] > 0 })
	submitter.trawl("cancel", "hung")
	testkit.Equal(t, "a canceled job", submitter.start("trawl", "results", "hung", "--follow", "--json").await().feed().Summary.Status, tasks.StatusCanceled)
	submitter.trawl("retry", "hung", "--detach")
	testkit.Contains(t, submitter.trawl("jobs").stdout.String(), "hung")
	c.as("operator").trawl("domains", "block", "a.example")
	testkit.Contains(t, c.guests["agent-worker"][0].exec("trawl", "doctor").exits(0).stdout.String(), "nats     ok", "redis    ok")
	c.checkNothingWasDenied()

	// A command says what it may not do, and does not wait for that to change.
	testkit.Contains(t, submitter.start("trawl", "domains", "remove", "a.example").exits(1).stderr.String(), `not permitted to publish to "$KV.TRAWL_STATE.rules"`)
}

func TestOnlyAnApproverApproves(t *testing.T) {
	t.Parallel()
	bank, model := testkit.NewBank(t, ""), testkit.NewModel(t, testkit.SignInToBank(testkit.PayOnce))
	c := composeWithUsers(t, "LLM_BASE_URL="+model.URL, "TRAWL_SECRETS_FILE="+tempFile(t, testkit.BankSecrets(testkit.BankPassword)))
	submitter, approver := c.as("submitter"), c.as("approver")
	job := submitter.start("trawl", "agent", bank.URL, "Pay", "--secrets", "PASSWORD,OTP", "--id", "bill", "--json")
	ask := approver.awaitAsk()
	c.checkNothingWasDenied()

	testkit.Contains(t, submitter.start("trawl", "approve", ask.ID).exits(1).stderr.String(), "not permitted to publish")
	testkit.Equal(t, "deeds before the approval", bank.Deeds(), nil)
	approver.trawl("approve", ask.ID)
	job.exits(0)
	testkit.Equal(t, "deeds", bank.Deeds(), []string{"pay 40"})
	testkit.Contains(t, approver.trawl("trace", "bill").stdout.String(), "Pay")
	testkit.Equal(t, "what NATS denied", strings.Count(c.guests["nats"][0].stderr.String(), "Violation"), 1)
}

func TestADispatcherMayRemoveWhatHasExpired(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": strings.Repeat("<p>A paragraph of a long page.", 20_000)})
	c := composeWithUsers(t, "TRAWL_RETENTION=1s")
	c.as("submitter").trawl("scrape", site.URL, "--detach", "--archive")
	metrics := c.guests["dispatcher"][0].httpURL() + "/metrics"
	testkit.Eventually(t, "the job has ended, and its blob is gone", func() bool {
		return scrape(t, metrics).sum("trawl_jobs_total") == 1 && strings.Contains(string(scrape(t, metrics)), `trawl_store_bytes{store="OBJ_TRAWL_BLOBS"} 0`)
	})
	c.checkNothingWasDenied()
}

// await waits for the process to end, however it does.
func (p *process) await() *process {
	p.t.Helper()
	testkit.Receive(p.t, p.cmd.Path+" to end", p.ended)
	return p
}

func TestALargeJobRunsOnShardsWithTheLeastPrivilege(t *testing.T) {
	t.Parallel()
	const pages = 150
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(path.Base(r.URL.Path))
		fmt.Fprintf(w, `<!doctype html><title>Page</title><p>This is page %d.</p><a href="%d">one</a><a href="%d">two</a>`, page, (2*page+1)%pages, (2*page+2)%pages)
	}))
	c := composeWithUsers(t, "TRAWL_SHARDS=4", "TRAWL_SPILL_AFTER=8")
	submitter := c.as("submitter")
	// A job with rows has a part in every shard.
	crawl := []string{"crawl", site.URL + "/0", "--limit", "0", "--sitemap", "skip", "--name", "large", "--since", "last", "--json"}
	submitter.trawl(crawl...)
	testkit.Equal(t, "unchanged pages", submitter.trawl(crawl...).feed().Summary.Changes[tasks.ChangeSame], pages)
	rows := submitter.trawl("scrape", "--rows", tempFile(t, "url\n"+site.URL+"/1\n"), "--json").feed()
	testkit.Equal(t, "rows", len(rows.Results), 1)
	c.checkNothingWasDenied()
}

func TestWhatEachUserMayNotDo(t *testing.T) {
	t.Parallel()
	c := composeWithUsers(t)
	workers := []string{"mapper", "agent-worker"}
	// Each subject, and the only users who may use it. None of these messages means anything to the fleet.
	publishers := map[string][]string{
		"trawl.submit":          {"submitter", "dispatcher"},
		"trawl.halt.j":          {"submitter", "agent-worker", "dispatcher"},
		"trawl.answer.j.t":      {"approver", "dispatcher"},
		"trawl.live.input.j.a":  {"dispatcher"},
		"trawl.live.screen.j.a": {"agent-worker"},
		"trawl.out.j.t":         append([]string{"dispatcher"}, workers...),
		"trawl.out.j.done":      {"dispatcher"},
		"trawl.results.j.t":     nil,
		"trawl.journal.j":       {"dispatcher"},
		"trawl.ready.none.j":    {"dispatcher"},
		"trawl.fold.j.segment":  {"dispatcher"},
		"trawl.part.j.end":      {"dispatcher"},
		"trawl.presence":        {"dispatcher"},

		"trawl.shard.1.out.j.t":    append([]string{"dispatcher"}, workers...),
		"trawl.shard.1.out.j.done": {"dispatcher"},
		"trawl.shard.1.journal.j":  {"dispatcher"},

		"$KV.TRAWL_STATE.rules":      nil,
		"$KV.TRAWL_STATE.spend.j":    {"agent-worker"},
		"$KV.TRAWL_STATE.ask.j.t":    {"agent-worker"},
		"$KV.TRAWL_STATE.intent.j.t": {"agent-worker"},
		"$KV.TRAWL_SHELF.recipes.r":  append([]string{"dispatcher"}, workers...),
		"$KV.TRAWL_SHELF.flows.f":    {"dispatcher", "agent-worker"},

		"$JS.API.CONSUMER.MSG.NEXT.TRAWL_READY.mapper":       {"mapper"},
		"$JS.API.CONSUMER.MSG.NEXT.TRAWL_READY.agent-worker": {"agent-worker"},
		"$JS.API.CONSUMER.DELETE.TRAWL_READY.none":           {"dispatcher"},
		"$JS.API.STREAM.CREATE.NONE":                         {"dispatcher"},
		"$JS.API.STREAM.PURGE.NONE":                          {"dispatcher"},
		"$JS.API.STREAM.DELETE.NONE":                         nil,
	}
	subscribers := map[string][]string{
		"trawl.results.>": {"submitter"}, "trawl.answer.*.*": {"agent-worker"}, "_INBOX.approver.>": {"approver"}, "_INBOX.>": nil, ">": nil,
		"trawl.live.screen.*.*": {"dispatcher"}, "trawl.live.input.*.*": {"agent-worker"}, "trawl.lookup.*": {"dispatcher"},
	}
	for _, user := range natsUsers {
		check := func(verb, subject string, allowed []string, try func(*nats.Conn) error) {
			conn := testkit.Must(nats.Connect(c.natsAt("4222"), nats.UserInfo(user, passwordOf(user)), nats.Timeout(testkit.Timeout),
				nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})))
			defer conn.Close()
			testkit.Check(t, errors.Join(try(conn), conn.FlushTimeout(testkit.Timeout)))
			testkit.Equal(t, user+" may "+verb+" to "+subject, !errors.Is(conn.LastError(), nats.ErrPermissionViolation), slices.Contains(allowed, user))
		}
		for subject, allowed := range publishers {
			check("publish", subject, allowed, func(conn *nats.Conn) error { return conn.Publish(subject, nil) })
		}
		for subject, allowed := range subscribers {
			check("subscribe", subject, allowed, func(conn *nats.Conn) error { _, err := conn.SubscribeSync(subject); return err })
		}
	}

	// A role with a wrong password waits, and says why, though the server was not there at first.
	c.guests["nats"][0].kill()
	stranger := c.as("mapper")
	stranger.env = append(stranger.env, "NATS_PASSWORD=", "NATS_PASSWORD_FILE="+tempFile(t, passwordOf("nobody")))
	mapper := stranger.start("mapper")
	mapper.awaitLog("NATS is unavailable")
	c.up("nats")
	mapper.awaitLog("did not accept the credentials")
	testkit.Lacks(t, mapper.stderr.String(), passwordOf(""))
}
