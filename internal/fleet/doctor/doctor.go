// Package doctor owns the checks of `trawl doctor`, and the advice for each failure.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/embedded"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/page/ocr"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
)

// A Health grades a Finding.
type Health string

// The grades.
const (
	HealthOK      Health = "ok"
	HealthWarning Health = "warning" // some jobs will not run, or not as they should
	HealthFailed  Health = "failed"
)

// A Finding is the outcome of one of Diagnose's checks.
type Finding struct {
	Check  string `json:"check"`
	Health Health `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

func healthy(format string, args ...any) Finding {
	return Finding{Health: HealthOK, Detail: fmt.Sprintf(format, args...)}
}

func warning(detail, fix string) Finding {
	return Finding{Health: HealthWarning, Detail: detail, Fix: fix}
}

func failed(err error, fix string) Finding {
	if errors.As(err, new(config.Error)) {
		fix = "correct that setting"
	}
	return Finding{Health: HealthFailed, Detail: err.Error(), Fix: fix}
}

// Diagnose tries the browser, Tesseract, NATS, Redis and the model as these settings
// would use them. The model is sent one short request.
func Diagnose(ctx context.Context, s *config.Settings, log *slog.Logger) []Finding {
	checks := []struct {
		name string
		run  func(context.Context, *config.Settings, *slog.Logger) Finding
	}{{"browser", checkBrowser}, {"ocr", checkOCR}, {"nats", checkNATS}, {"redis", checkRedis}, {"model", checkModel}}

	findings := make([]Finding, len(checks))
	var checking sync.WaitGroup
	for i, check := range checks {
		checking.Go(func() {
			findings[i] = check.run(ctx, s, log)
			findings[i].Check = check.name
		})
	}
	checking.Wait()
	return findings
}

func checkBrowser(ctx context.Context, s *config.Settings, log *slog.Logger) Finding {
	browsers := s.NewBrowserPool(log)
	defer browsers.Close()
	name, err := browsers.Probe(ctx)
	confinement, isOwn := browsers.Confinement()
	switch {
	case err == nil && !isOwn:
		return healthy("%s renders a page", name)
	case err == nil:
		return judgeConfinement(name, confinement)
	case errors.Is(err, browserfleet.ErrNoBrowser):
		_, fix, _ := strings.Cut(err.Error(), "; ")
		if s.NATSURL != "" {
			return warning("none was found, and only an agent worker needs one", fix)
		}
		return failed(browserfleet.ErrNoBrowser, fix)
	case s.BrowserCDPURL != "":
		return failed(err, "mend that, or unset TRAWL_BROWSER_CDP_URL to have a browser started")
	case errors.Is(err, browserfleet.ErrNoSandbox):
		cause, fix, _ := strings.Cut(err.Error(), "; ")
		return failed(errors.New(cause), fix)
	case strings.Contains(err.Error(), "sandbox"), strings.Contains(err.Error(), "namespace"):
		return failed(err, "allow user namespaces, or set TRAWL_BROWSER_SANDBOX=preferred to go without the sandbox")
	case strings.Contains(err.Error(), "profile"):
		return failed(err, "set TMPDIR to a directory that can be written")
	case !s.BrowserHeadless:
		return failed(err, "give it a display, or unset TRAWL_BROWSER_HEADLESS")
	}
	return failed(err, "check TRAWL_BROWSER_BIN and TRAWL_BROWSER_ARGS, or install the browser again")
}

// judgeConfinement grades a browser that works by whether it has its sandbox.
func judgeConfinement(name string, confinement browserfleet.Confinement) Finding {
	detail := fmt.Sprintf("%s renders a page, and runs %s", name, confinement)
	switch {
	case confinement.Sandbox:
		return healthy("%s", detail)
	case confinement.SandboxFailed:
		return warning(detail+", which cannot start here",
			"allow user namespaces; give a container the seccomp profile k8s/seccomp/chromium.json, as docs/fleet.md shows")
	case os.Geteuid() == 0 && !confinement.Unprivileged:
		return warning(detail, "run as another user, or use a headless browser and a TMPDIR that the user nobody can reach")
	}
	return warning(detail,
		"take --no-sandbox out of TRAWL_BROWSER_ARGS, and set TRAWL_BROWSER_SANDBOX=preferred if the sandbox may be unable to start")
}

// checkOCR never fails, since only scanned PDFs need Tesseract.
func checkOCR(ctx context.Context, _ *config.Settings, _ *slog.Logger) Finding {
	const consequence = ", so scanned PDFs cannot be read here"
	version, languages, err := ocr.Check(ctx)
	switch {
	case err == nil:
		return healthy("Tesseract %s reads scans in %s", version, strings.Join(languages, ", "))
	case errors.Is(err, ocr.ErrUnavailable):
		cause, fix, _ := strings.Cut(err.Error(), "; ")
		return warning(cause+consequence, fix)
	}
	return warning(err.Error()+consequence, "install the package tesseract-ocr again")
}

func checkNATS(ctx context.Context, s *config.Settings, log *slog.Logger) Finding {
	if s.NATSURL == "" {
		return checkEmbedded(ctx, s, log)
	}
	cfg, err := s.NATSConfig()
	if err != nil {
		return failed(err, "")
	}
	cfg.Name, cfg.Logger = "trawl doctor", log
	q, err := store.Open(ctx, cfg, nil)
	if err != nil {
		return failed(err, config.NATSAdvice(err))
	}
	defer q.Close()
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	finding, err := checkFleet(ctx, q)
	if err != nil {
		return failed(err, config.NATSAdvice(err))
	}
	finding.Detail = q.Conn.Server() + "; " + finding.Detail
	return finding
}

// unledShards counts the shards whose lease nobody renews.
func unledShards(ctx context.Context, q *store.Store) (unled, shards int, err error) {
	shards, err = q.Conn.CountShards(ctx)
	if err != nil {
		return 0, 0, err
	}
	var led atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for shard := range shards {
		group.Go(func() error {
			isLed, err := q.Dispatch.Shard(shard).HasLeader(ctx)
			if isLed {
				led.Add(1)
			}
			return err
		})
	}
	err = group.Wait()
	return shards - int(led.Load()), shards, err
}

// checkFleet looks for what would leave a job waiting, or at risk.
func checkFleet(ctx context.Context, q *store.Store) (Finding, error) {
	var missing, slots []string
	unled, shards, err := unledShards(ctx, q)
	switch {
	case err != nil:
		return Finding{}, err
	case unled == shards:
		missing = append(missing, string(roles.Dispatcher))
	case unled > 0:
		missing = append(missing, fmt.Sprintf("%s for %d of the %d shards", roles.Dispatcher, unled, shards))
	}
	for _, role := range message.Roles() {
		load, err := q.Tickets.Load(ctx, role)
		if err != nil {
			return Finding{}, err
		}
		slots = append(slots, fmt.Sprintf("%d %s slots", load.Idle+load.Running, role))
		if load.Idle+load.Running == 0 {
			missing = append(missing, string(role))
		}
	}
	if missing != nil {
		return warning("no "+strings.Join(missing, " and no ")+" is running",
			"start "+strings.Join(missing, " and ")+" with this NATS_URL"), nil
	}
	stores, err := q.Conn.Streams(ctx)
	for _, store := range stores {
		switch {
		case store.Copies < store.Replicas:
			return warning(fmt.Sprintf("%d of the %d copies of %s are up to date", store.Copies, store.Replicas, store.Name),
				"bring the other NATS servers back"), nil
		case store.Replicas == 1 && store.Clustered:
			return warning(store.Name+" is on only one server of the cluster", "give the dispatcher TRAWL_REPLICAS=3"), nil
		}
	}
	return healthy("a dispatcher, %s", strings.Join(slots, " and ")), err
}

// checkEmbedded starts a server where an embedded run would, and removes it.
func checkEmbedded(ctx context.Context, s *config.Settings, log *slog.Logger) Finding {
	const fix = "set TRAWL_DATA_DIR to a directory that can be written, or NATS_URL to a fleet"
	if err := os.MkdirAll(s.DataDir, 0o700); err != nil {
		return failed(err, fix)
	}
	dir, err := os.MkdirTemp(s.DataDir, "doctor-")
	if err != nil {
		return failed(err, fix)
	}
	defer os.RemoveAll(dir)
	trial, err := embedded.Open(ctx, embedded.Config{Dir: dir, Logger: log})
	if err != nil {
		return failed(err, fix)
	}
	trial.Close()
	return healthy("embedded, since NATS_URL is not set; runs are kept in %s", s.DataDir)
}

func checkRedis(ctx context.Context, s *config.Settings, _ *slog.Logger) Finding {
	client, err := s.NewRedis()
	switch {
	case err != nil:
		return failed(err, "")
	case client == nil && s.NATSURL == "":
		return healthy("not needed by an embedded run")
	case client == nil:
		return warning("REDIS_URL is not set, and only workers need it", "give every worker REDIS_URL, or each keeps the rates alone")
	}
	defer client.Close()
	// A turn needs all that the fleet does: scripts, the clock, and a write to several keys. The domains are spread over a cluster's nodes.
	const domains = 16
	for i := 0; i < domains && err == nil; i++ {
		domain := fmt.Sprintf("doctor%d.invalid", i)
		limiter := ratelimit.NewRedis(client)
		_, err = limiter.Take(ctx, ratelimit.Limit{Key: domain, Rate: 1e6}, ratelimit.Limit{Key: domain + "/job", Rate: 1e6})
	}
	switch text := fmt.Sprint(err); {
	case err == nil:
		return healthy("%s hands out turns", client.Options().Addr)
	case strings.Contains(text, "NOAUTH"), strings.Contains(text, "WRONGPASS"), strings.Contains(text, "unauthenticated"):
		return failed(err, "check REDIS_PASSWORD, and the user in REDIS_URL")
	case strings.Contains(text, "NOPERM"), strings.Contains(text, "ACL"):
		return failed(err, "let the user run scripts, and read and write the keys trawl:*")
	case strings.Contains(text, "READONLY"):
		return failed(err, "point REDIS_URL at the primary, not at a replica")
	case config.IsTLSError(err):
		return failed(err, "check REDIS_CA, and REDIS_CERT and REDIS_KEY if the server asks for a client's certificate")
	}
	return failed(err, "start Redis, or check REDIS_URL, which begins with rediss:// for TLS")
}

func checkModel(ctx context.Context, s *config.Settings, log *slog.Logger) Finding {
	model, err := s.NewModel(llm.Config{MaxAttempts: 1, Logger: log})
	if err != nil {
		return failed(err, "")
	}
	if model == nil {
		return warning("none is configured here, and prompts and schemas need one",
			"set LLM_API_KEY, or LLM_BASE_URL for a local server, where the agent worker runs")
	}
	defer model.Close()
	names := []string{model.Model("")}
	if s.LLMStrongModel != "" {
		names = append(names, s.LLMStrongModel)
	}
	for _, name := range names {
		_, err := model.Complete(ctx, llm.Request{
			Model: name, Messages: []llm.Message{{Role: llm.RoleUser, Text: "Say OK."}}, Sampling: llm.Sampling{MaxTokens: new(64)},
		})
		if err != nil {
			return failed(fmt.Errorf("%s: %w", name, err), modelAdvice(err))
		}
	}
	note := ""
	if !model.KnowsCost(names[0]) {
		note = "; its price is unknown, so budget_usd needs LLM_PRICES_FILE"
	}
	return healthy("%s answered%s", strings.Join(names, " and "), note)
}

func modelAdvice(err error) string {
	failure, _ := errors.AsType[*llm.Error](err)
	failure = cmp.Or(failure, &llm.Error{})
	switch status := failure.Status; {
	case failure.IsBilling():
		return "add credit to the account, or raise its limit on spending"
	case status == 0:
		return "start the model's server, or check LLM_BASE_URL; for a slow one, raise LLM_TIMEOUT"
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return "check LLM_API_KEY"
	case status == http.StatusPaymentRequired, status == http.StatusTooManyRequests:
		return "check the account's credit and rate limits"
	case status >= http.StatusInternalServerError:
		return "the fault is the provider's; try again later"
	}
	return "check LLM_MODEL, and that LLM_BASE_URL is the API's root, which often ends in /v1"
}
