package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxStoredLosses bounds the jobs for which a Queue remembers what fillCompleteness has read.
const maxStoredLosses = 10_000

// Losses counts the work that a job has lost to something other than its pages.
// The zero value has none.
type Losses struct {
	tasks, sitemaps int
	byCode          map[tasks.Code]loss
	badAnswers      int
}

type loss struct {
	count  int
	reason string // the first that was given
}

// AddTask counts a task that was lost. The reason may be empty.
func (l *Losses) AddTask(code tasks.Code, reason string) {
	l.tasks++
	l.add(code, reason)
}

// AddBadAnswer counts a task for which a model that passes its probes gave no
// usable answer. A few of those are their pages' fault, and many are the model's.
func (l *Losses) AddBadAnswer() { l.badAnswers++ }

// AddSitemap counts a sitemap that was lost.
func (l *Losses) AddSitemap(code tasks.Code, reason string) {
	l.sitemaps++
	l.add(code, reason)
}

func (l *Losses) add(code tasks.Code, reason string) {
	if l.byCode == nil {
		l.byCode = map[tasks.Code]loss{}
	}
	known := l.byCode[code]
	l.byCode[code] = loss{known.count + 1, cmp.Or(known.reason, reason)}
}

// HasReason reports whether a loss with this code has come with a reason.
func (l *Losses) HasReason(code tasks.Code) bool { return l.byCode[code].reason != "" }

// Conclude sets Complete and Incomplete in the summary of a job that has ended.
// The summary must have its Error and Unstarted already.
func (l *Losses) Conclude(s *tasks.Summary, unstartedSitemaps int) {
	const fewBadAnswers, onePageIn = 2, 10
	if l.badAnswers > fewBadAnswers && l.badAnswers*onePageIn > s.Tasks {
		reason := fmt.Sprintf("the model gave no usable answer for %d of %d pages", l.badAnswers, s.Tasks)
		for ; l.badAnswers > 0; l.badAnswers-- {
			l.AddTask(tasks.CodeModel, reason)
		}
	}
	s.Complete = s.Error == nil && len(l.byCode) == 0
	if s.Complete {
		return
	}
	cause := s.Error
	if cause == nil {
		cause = l.mainCause()
	}
	s.Incomplete = &tasks.Incomplete{
		Code: cause.Code, Message: cause.Message,
		Tasks: l.tasks + s.Unstarted, Sitemaps: l.sitemaps + unstartedSitemaps,
	}
}

// mainCause returns what has lost the most work.
func (l *Losses) mainCause() *tasks.Error {
	codes := slices.Sorted(maps.Keys(l.byCode))
	code := slices.MaxFunc(codes, func(a, b tasks.Code) int { return cmp.Compare(l.byCode[a].count, l.byCode[b].count) })
	return &tasks.Error{Code: code, Message: cmp.Or(l.byCode[code].reason, fmt.Sprintf("tasks ended with %s", code))}
}

// LacksCompleteness reports whether the summary of an ended job was stored without `complete`.
func LacksCompleteness(s *tasks.Summary) bool {
	return s.Status != tasks.StatusRunning && !s.Complete && s.Incomplete == nil
}

// fillCompleteness works out, from its results, whether a job was complete if its summary does not say.
func (q *Queue) fillCompleteness(ctx context.Context, s *tasks.Summary) error {
	if !LacksCompleteness(s) {
		return nil
	}
	key := fmt.Sprint(s.Job, " ", s.Submitted) // an id may be used again once its job has expired
	losses, ok := q.storedLosses.Get(key)
	if !ok {
		var err error
		if losses, err = q.readLosses(ctx, s); err != nil {
			return fmt.Errorf("read the results of %s: %w", s.Job, err)
		}
		q.storedLosses.Add(key, losses)
	}
	losses.Conclude(s, 0)
	return nil
}

// readLosses counts the losses among results whose errors do not mark an outage.
func (q *Queue) readLosses(ctx context.Context, s *tasks.Summary) (*Losses, error) {
	// So many pages that fail as in an outage are taken for one.
	const leastOutage = 3

	sure, likely := &Losses{}, &Losses{}
	if s.Tasks == s.Counts[tasks.StatusDone]+s.Counts[tasks.StatusSkipped] {
		return sure, nil
	}
	err := q.eachFailure(ctx, s.Job, func(r *tasks.Result) {
		isLost := r.Error.LosesWork() || r.Error.Code == tasks.CodeNetwork
		if isLost {
			sure.AddTask(r.Error.Code, r.Error.Message)
		}
		if isLost || failsLikeOutage(r) {
			likely.AddTask(r.Error.Code, r.Error.Message)
		}
	})
	if likely.tasks >= leastOutage {
		return likely, err
	}
	return sure, err
}

func failsLikeOutage(r *tasks.Result) bool {
	isServerError := r.HTTPStatus >= http.StatusInternalServerError || r.HTTPStatus == http.StatusTooManyRequests
	return isServerError || r.Error.Code == tasks.CodeTimeout || r.Error.Code == tasks.CodeModel
}

// eachFailure passes each the results of an ended job that are neither done nor skipped.
func (q *Queue) eachFailure(ctx context.Context, job string, each func(*tasks.Result)) error {
	filter := topicOut.subject(job, "*")
	end, err := q.last(ctx, filter)
	if end == nil {
		return err
	}
	ctx, stop := q.whileListed(ctx, job)
	defer stop()
	headers := jetstream.OrderedConsumerConfig{FilterSubjects: []string{filter}, OptStartSeq: 1, HeadersOnly: true}
	return q.consume(ctx, headers, func(msg jetstream.Msg, meta *jetstream.MsgMetadata) (bool, error) {
		mark := Mark{Seq: meta.Sequence.Stream}
		mark.parse(msg.Headers().Get(markHeader))
		isLast := mark.Seq >= end.Sequence
		if mark.Status == "" || mark.Status == tasks.StatusDone || mark.Status == tasks.StatusSkipped {
			return isLast, nil // the summary has no mark
		}
		r, err := q.stored(ctx, job, mark)
		if err == nil && r.Error != nil {
			each(r)
		}
		return isLast, err
	})
}
