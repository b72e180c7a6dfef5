package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	progressInterval = 500 * time.Millisecond
	// writeTimeout is how long a client that has stopped reading keeps its stream.
	writeTimeout = time.Minute
	// eventBacklog is how many events wait for a slow client. Later ones are dropped, as events may be.
	eventBacklog = 1024
)

// A feed is one client's stream of server-sent events.
type feed struct {
	*call
	kinds []string

	mu       sync.Mutex // held to write, and for the timeline
	timeline timeline
}

func follow(c *call) (any, error) {
	f := &feed{call: c, kinds: strings.Split(cmp.Or(c.URL.Query().Get("kinds"), "summary,result,event"), ",")}
	for _, kind := range f.kinds {
		if !slices.Contains([]string{"summary", "result", "event", "timeline"}, kind) {
			return nil, badRequest("%.40q is not a kind; use summary, result, event or timeline", kind)
		}
	}
	after, err := strconv.ParseUint(cmp.Or(c.Header.Get("Last-Event-ID"), "0"), 10, 63)
	if err != nil {
		return nil, badRequest("Last-Event-ID must be the id of a result")
	}
	summary, err := c.job()
	if err != nil {
		return nil, err
	}
	c.w.Header().Set("Content-Type", "text/event-stream")
	c.w.Header().Set("X-Accel-Buffering", "no") // or nginx would hold it back
	f.timeline = timeline{Start: summary.Submitted, StepMS: firstStep.Milliseconds()}
	return nil, cutShort(f.run(summary, after))
}

func (f *feed) wants(kind string) bool { return slices.Contains(f.kinds, kind) }

func (f *feed) run(first *tasks.Summary, after uint64) error {
	ctx, stop := context.WithCancel(f.Context())
	defer stop()
	events := make(chan tasks.Event, eventBacklog)
	if f.wants("event") {
		unsubscribe, err := f.Events.Listen(first.Job, func(e tasks.Event) {
			select {
			case events <- e:
			default:
			}
		})
		if err != nil {
			return err
		}
		defer unsubscribe()
	}
	if err := f.flush(); err != nil {
		return err
	}
	var reporter sync.WaitGroup
	reporter.Go(func() {
		defer stop() // a failed write means that the client has gone
		f.report(ctx, first, events)
	})
	last, err := f.walk(ctx, first.Job, after)
	stop()
	reporter.Wait()
	for len(events) > 0 && err == nil {
		err = f.send("event", "", <-events)
	}
	if err != nil {
		return err
	}
	if !f.wants("summary") { // which would say how the job has ended
		f.kinds = append(f.kinds, "end")
	}
	return cmp.Or(f.progress(last), f.send("end", "", ending{last.Status, last.Complete}))
}

// An ending tells a cancel from an end.
type ending struct {
	Status   tasks.Status `json:"status"`
	Complete bool         `json:"complete"`
}

// walk sends the results, counts them into the timeline, and returns the final summary.
func (f *feed) walk(ctx context.Context, job string, after uint64) (*tasks.Summary, error) {
	walk := store.Walk{Follow: true, Skim: !f.wants("result")}
	switch {
	case f.wants("timeline"): // the timeline counts every result, so the walk starts at the first
	case f.wants("result"):
		// To start beyond the job's last result would be to miss its end.
		known, err := f.reaches(ctx, job, after)
		if err != nil {
			return nil, err
		}
		if known {
			walk.After = after
		}
	default:
		return f.Jobs.Await(ctx, job)
	}
	return f.Results.Walk(ctx, job, walk, func(m store.Mark) (bool, error) {
		f.mu.Lock()
		f.timeline.add(m)
		f.mu.Unlock()
		if !f.wants("result") || m.Seq <= after {
			return false, nil
		}
		r, err := f.Results.Read(ctx, job, m)
		if err != nil {
			return false, err
		}
		return false, f.send("result", strconv.FormatUint(m.Seq, 10), r)
	})
}

// reaches reports whether a job's record has a result at seq, or after it.
func (f *feed) reaches(ctx context.Context, job string, seq uint64) (found bool, err error) {
	if seq == 0 {
		return false, nil
	}
	_, err = f.Results.Walk(ctx, job, store.Walk{After: seq - 1, Skim: true}, func(store.Mark) (bool, error) {
		found = true
		return true, nil
	})
	return found, err
}

// report sends events, and progress. The final summary is for run to send, after the last result.
func (f *feed) report(ctx context.Context, summary *tasks.Summary, events <-chan tasks.Event) {
	ticks := time.NewTicker(progressInterval)
	defer ticks.Stop()
	for err := error(nil); err == nil; {
		if summary != nil && summary.Status == tasks.StatusRunning {
			err = f.progress(summary)
		}
		summary = nil
		select {
		case <-ctx.Done():
			return
		case e := <-events:
			err = cmp.Or(err, f.send("event", "", e))
		case <-ticks.C:
			summary, _ = f.Jobs.Status(ctx, f.PathValue("id")) // the walk meets the same failure
		}
	}
}

func (f *feed) progress(summary *tasks.Summary) error {
	f.mu.Lock()
	if summary.Status == tasks.StatusRunning {
		f.timeline.reach(time.Now())
	}
	timeline := f.timeline
	timeline.Points = append([]point{}, timeline.Points...)
	f.mu.Unlock()
	return cmp.Or(f.send("timeline", "", timeline), f.send("summary", "", summary))
}

func (f *feed) send(kind, id string, v any) error {
	if !f.wants(kind) {
		return nil
	}
	data, err := json.Marshal(v) // compact JSON has no line break, which would end the event
	if err != nil {
		return err
	}
	if id != "" {
		id = "id: " + id + "\n"
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	_ = http.NewResponseController(f.w).SetWriteDeadline(time.Now().Add(writeTimeout)) // a writer that has none is a test's
	_, err = fmt.Fprintf(f.w, "event: %s\n%sdata: %s\n\n", kind, id, data)
	if err != nil {
		return err
	}
	return f.flush()
}

func (f *feed) flush() error { return http.NewResponseController(f.w).Flush() }
