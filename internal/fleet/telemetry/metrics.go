package telemetry

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// metrics holds what a process counts. Every label's values are constants of
// this program: no job, host or model is one, since users choose those.
type metrics struct {
	registry *prometheus.Registry

	jobs, incompleteJobs                   *prometheus.CounterVec
	tasks, taskErrors, redeliveries        *prometheus.CounterVec
	taskDuration, stageDuration, queueWait *prometheus.HistogramVec

	rateWait prometheus.Histogram
	backOffs prometheus.Counter
	refusals *prometheus.CounterVec

	modelRequests, tokens       *prometheus.CounterVec
	modelDuration               prometheus.Histogram
	cost, unpriced, tokensSaved prometheus.Counter
	answers, steps              *prometheus.CounterVec
}

func newMetrics() metrics {
	registry := prometheus.NewRegistry()
	factory := promauto.With(registry)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	counter := func(name, help string) prometheus.Counter { return counters(name, help).WithLabelValues() }
	seconds := func(name, help string) prometheus.HistogramOpts {
		return prometheus.HistogramOpts{
			Name: name, Help: help, Buckets: []float64{.005, .025, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600},
		}
	}
	m := metrics{
		registry: registry,

		jobs:           counters("trawl_jobs_total", "Jobs that have ended.", "status"),
		incompleteJobs: counters("trawl_jobs_incomplete_total", "Jobs that have ended as done, and lost work on the way.", "code"),
		tasks:          counters("trawl_tasks_total", "Tasks that have ended.", "status", "tier"),
		taskErrors:     counters("trawl_task_errors_total", "Tasks that have ended in anything but done.", "code"),
		redeliveries:   counters("trawl_redeliveries_total", "Tickets that another worker had been given before.", "queue"),
		taskDuration: factory.NewHistogramVec(
			seconds("trawl_task_duration_seconds", "Time that workers spent on a task."), []string{"tier"}),
		stageDuration: factory.NewHistogramVec(
			seconds("trawl_stage_duration_seconds", "Time that a worker spent on one ticket."), []string{"need"}),
		queueWait: factory.NewHistogramVec(
			seconds("trawl_queue_wait_seconds", "Time from a ticket's release until a worker took it."), []string{"queue"}),

		rateWait: factory.NewHistogram(seconds("trawl_rate_limit_wait_seconds", "Waits of workers for a domain's turn.")),
		backOffs: counter("trawl_rate_limit_backoffs_total", "Times that a site made the fleet pause or slow down."),
		refusals: counters("trawl_guard_refusals_total", "Requests that the guard refused.", "rule"),

		modelRequests: counters("trawl_model_requests_total", "Requests to the model's endpoint, retries included.", "outcome"),
		modelDuration: factory.NewHistogram(seconds("trawl_model_request_duration_seconds", "Time until the model's endpoint answered.")),
		tokens:        counters("trawl_model_tokens_total", "Tokens used. Cached ones are not also counted as prompt.", "type"),
		cost:          counter("trawl_model_cost_usd_total", "Cost of the model calls whose price is known."),
		unpriced:      counter("trawl_model_unpriced_calls_total", "Model calls whose price is unknown."),
		tokensSaved:   counter("trawl_model_tokens_saved_total", "Tokens that recipes are estimated to have spared."),
		answers:       counters("trawl_answers_total", "Results that have data, by its source.", "via"),
		steps:         counters("trawl_agent_steps_total", "Steps of the agents that have ended, by who decided them.", "via", "outcome"),
	}
	m.startAtZero()
	return m
}

// startAtZero makes the series that alerts watch. A rate misses the first
// increase of a series that was not there before.
func (m metrics) startAtZero() {
	for _, tier := range []tasks.Tier{tasks.TierHTTP, tasks.TierBrowser} {
		m.taskDuration.WithLabelValues(string(tier))
		zero(m.tasks.MustCurryWith(prometheus.Labels{"tier": string(tier)}), tasks.Statuses()...)
	}
	for _, failed := range []bool{false, true} {
		zero(m.steps.MustCurryWith(prometheus.Labels{"outcome": outcomeOf(failed)}), tasks.ViaModel, tasks.ViaFlow)
	}
	zero(m.jobs, tasks.StatusDone, tasks.StatusCanceled, tasks.StatusBudget, tasks.StatusInvalid)
	zero(m.incompleteJobs, tasks.CodeNetwork, tasks.CodeHTTPStatus, tasks.CodeTimeout, tasks.CodeModel)
	zero(m.taskErrors, tasks.CodeWorkerLost, tasks.CodeInternal, tasks.CodeBrowser)
	zero(m.redeliveries, message.Roles()...)
	zero(m.refusals, guard.RuleScheme, guard.RuleAddress, guard.RuleDoor,
		guard.RuleFleetAllow, guard.RuleFleetBlock, guard.RuleJobAllow, guard.RuleJobBlock)
	zero(m.modelRequests, modelOK, modelRefused, modelLimited, modelFailed)
	zero(m.tokens, "prompt", "cached", "completion")
	zero(m.answers, tasks.ViaModel, tasks.ViaRecipe, tasks.ViaFlow)
}

func zero[T ~string](counters *prometheus.CounterVec, values ...T) {
	for _, value := range values {
		counters.WithLabelValues(string(value))
	}
}

func outcomeOf(failed bool) string {
	if failed {
		return "failed"
	}
	return "ok"
}

// Handler serves the metrics, with the runtime's and those that gauges reads for each request.
func (m metrics) Handler(gauges Gauges) http.Handler {
	live := prometheus.NewRegistry()
	live.MustRegister(newGaugeCollector(gauges),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	const maxScrapes = 8 // each asks NATS and the browser
	return promhttp.HandlerFor(prometheus.Gatherers{m.registry, live}, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes})
}
