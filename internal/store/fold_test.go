package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/diskmap"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A folded is the job "f", whose segments have 64 messages.
type folded struct {
	*Store
	t       *testing.T
	log     *JobLog
	journal *Journal
	stored  []string
}

func setupFolded(t *testing.T) *folded {
	t.Helper()
	record := &message.JobRecord{Spec: &tasks.Job{ID: "f"}, Layout: message.Layout{Stride: 2}}
	f := &folded{Store: setup(t), t: t}
	testkit.Check(t, f.Jobs.Put(t.Context(), record))
	f.log = f.LogOf(record, 0)
	f.journal = testkit.Must(f.log.OpenJournal(t.Context(), Place{}, nil))
	return f
}

func (f *folded) fold() (stop func()) {
	disk := diskmap.New(f.t.TempDir(), slog.New(slog.DiscardHandler))
	folder := &Folder{
		Log: f.log, Index: NewIndex(disk, f.Conn.Logger, func() {}),
		Journaled: func() uint64 { return math.MaxUint64 }, MayPurge: func() bool { return true },
	}
	stop = stopwatch.Go(f.t.Context(), func(ctx context.Context) {
		// A write of the Folder before may still land.
		for err := streams.ErrConflict; errors.Is(err, streams.ErrConflict); {
			err = folder.Run(ctx)
		}
	})
	f.t.Cleanup(stop)
	return stop
}

func (f *folded) put(task, title string) (first bool) {
	return testkit.Must(f.Results.Put(f.t.Context(), &tasks.Result{Job: "f", Task: task, Title: title, Status: tasks.StatusDone}, Notes{Cursor: 1}))
}

func (f *folded) putMore(n int) {
	for range n {
		task := fmt.Sprintf("%016x", len(f.stored)<<8)
		f.put(task, "first")
		f.stored = append(f.stored, task)
	}
	testkit.Check(f.t, f.journal.Append(f.t.Context(), []byte(strconv.Itoa(len(f.stored)))))
}

// awaitPurge stores results until the stream has lost that of a task.
func (f *folded) awaitPurge(task string) {
	testkit.Eventually(f.t, "a result is purged", func() bool {
		f.putMore(10)
		return testkit.Must(f.Conn.Last(f.t.Context(), streams.TopicOut.Subject("f", task))) == nil
	})
}

func (f *folded) read() (read []string) {
	testkit.Must(f.Results.Each(f.t.Context(), "f", false, func(r *tasks.Result) error {
		testkit.Equal(f.t, "the title", r.Title, "first")
		read = append(read, r.Task)
		return nil
	}))
	return read
}

func TestAReaderWhomThePurgeOvertakesMissesNothing(t *testing.T) {
	t.Parallel()
	for _, mode := range []readMode{readWhole, readHeaders, readSingly} {
		f := setupFolded(t)
		f.putMore(400) // more than a consumer reads ahead
		var read []string
		_, err := f.Results.scan(t.Context(), "f", scan{mode: mode}, func(m Mark) (bool, error) {
			if len(read) == 1 {
				f.fold()
				f.awaitPurge(f.stored[399])
			}
			read = append(read, testkit.Must(f.Results.Read(t.Context(), "f", m)).Task)
			return len(read) == 400, nil
		})
		testkit.Check(t, err)
		testkit.Equal(t, "results", read, f.stored[:400])
	}
}

func TestAFolderThatIsStoppedAnywhereLosesNothing(t *testing.T) {
	t.Parallel()
	f, random := setupFolded(t), rand.New(rand.NewPCG(1, 2))
	for range 25 {
		stop := f.fold()
		f.putMore(random.IntN(40))
		stop()
	}
	f.fold()
	f.awaitPurge(f.stored[len(f.stored)-1])
	testkit.Equal(t, "results", f.read(), f.stored)
}

func TestAFoldedJournalIsReplayedWhole(t *testing.T) {
	t.Parallel()
	f := setupFolded(t)
	f.putMore(10)
	f.fold()
	f.awaitPurge(f.stored[9])
	entries := 0
	testkit.Must(f.log.OpenJournal(t.Context(), Place{}, func(entry []byte, _ Place) error {
		entries++
		testkit.Equal(t, "an entry", string(entry), strconv.Itoa(10*entries))
		return nil
	}))
	testkit.Equal(t, "entries", entries, len(f.stored)/10)
}

func TestASecondResultOfAFoldedTaskIsNotInTheRecord(t *testing.T) {
	t.Parallel()
	f := setupFolded(t)
	f.putMore(5)
	stop := f.fold()
	f.awaitPurge(f.stored[2])
	stop()
	testkit.Equal(t, "the stream takes it", f.put(f.stored[2], "second"), true)
	f.putMore(1)
	testkit.Equal(t, "results, while it is in the stream", f.read(), f.stored)
	f.fold()
	f.awaitPurge(f.stored[2])
	testkit.Equal(t, "results, once that is folded too", f.read(), f.stored)
	testkit.Equal(t, "by its id", testkit.Must(f.Results.Get(t.Context(), "f", f.stored[2])).Title, "first")
}

func TestAWalkThatLooksUpEachPageReadsNoSegmentAgainForIt(t *testing.T) {
	t.Parallel()
	f := setupFolded(t)
	ticket := &message.Ticket{}
	ticket.Job, ticket.ID = "f", fmt.Sprintf("%016x", 0)
	testkit.Check(t, f.Tickets.PutStep(t.Context(), ticket, message.Step{Links: []message.Link{{"https://a.example/"}}}))
	f.putMore(400)
	stop := f.fold()
	f.awaitPurge(f.stored[399])
	stop()

	requests, links := 0, 0
	all := func(*PreviousResult) (bool, error) { return true, nil }
	testkit.Check(t, f.Results.EachPrevious(t.Context(), []string{"f"}, all, func(p *PreviousResult) error {
		before := f.Conn.NATS.Stats().OutMsgs
		found, err := p.Found(t.Context())
		requests += int(f.Conn.NATS.Stats().OutMsgs - before)
		links += len(found.Links)
		return err
	}))
	testkit.Equal(t, "links", links, 1)
	if requests > 3*len(f.stored) {
		t.Errorf("%d pages took %d requests", len(f.stored), requests)
	}
}

func TestAQuestionIsListedUntilItsTaskHasAResultWhereverThatIs(t *testing.T) {
	t.Parallel()
	f := setupFolded(t)
	f.putMore(1)
	for _, task := range []string{f.stored[0], "waiting"} {
		ask := &tasks.Ask{Job: "f", Task: task, Expires: time.Now().Add(time.Hour)}
		defer testkit.Must(f.Asks.Post(t.Context(), &message.Ticket{Cursor: 1}, ask)).Withdraw(t.Context())
	}
	f.fold()
	f.awaitPurge(f.stored[0])
	asks := testkit.Must(f.Asks.List(t.Context(), "*"))
	testkit.Equal(t, "questions", []any{len(asks), asks[0].Task}, []any{1, "waiting"})
}

func TestACorrectedResultIsGoneFromItsSegment(t *testing.T) {
	t.Parallel()
	f := setupFolded(t)
	f.putMore(1)
	f.fold()
	f.awaitPurge(f.stored[0])
	testkit.Check(t, f.log.RemoveResult(t.Context(), f.stored[0], true))
	testkit.Equal(t, "results", f.read(), f.stored[1:])
	testkit.Equal(t, "by its id", testkit.Must(f.Results.Get(t.Context(), "f", f.stored[0])), nil)
}

func TestABlockThatIsCutShortIsAnError(t *testing.T) {
	t.Parallel()
	data := appendMessage(nil, &logged{Sequence: 300, Subject: "a", Header: map[string][]string{"K": {"v"}}, Data: []byte("data")})
	for size := 1; size < len(data); size++ {
		if _, err := parseBlock(data[:size]); err == nil {
			t.Errorf("%d of its %d bytes pass", size, len(data))
		}
	}
	msg := testkit.Must(parseBlock(data))[0]
	testkit.Equal(t, "the whole", []any{msg.Sequence, msg.Subject, msg.Header.Get("K"), string(msg.Data)}, []any{uint64(300), "a", "v", "data"})
}
