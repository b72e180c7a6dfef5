package dispatcher

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/diskmap"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A spilledJob is a job that is large from its third link on, with a journal in memory.
type spilledJob struct {
	*job
	t       *testing.T
	entries [][]byte
	saves   int
}

func startSpilled(t *testing.T, spec tasks.Job, dir string) *spilledJob {
	t.Helper()
	disk := diskmap.New(dir, slog.New(slog.DiscardHandler))
	t.Cleanup(disk.Close)
	resolved := testkit.Must(spec.Resolve())
	s := &spilledJob{job: newJob(&message.JobRecord{Spec: resolved}, 0, newSpill(2, disk)), t: t}
	s.start(resolved.URLs, map[string]int{})
	s.cursor = 1
	s.attach(newScheduler(0, 3))
	return s
}

func (s *spilledJob) commit() error {
	s.entries, s.pending = append(s.entries, testkit.Must(json.Marshal(entry{s.cursor, s.pending}))), nil
	testkit.Check(s.t, s.diskErr())
	if !s.isDueToSave() {
		return nil
	}
	s.saves++
	return s.save(s.t.Context(), store.Place{Seq: uint64(len(s.entries))})
}

// rebuild returns the job as a new leader has it, with the disk or without.
func (s *spilledJob) rebuild(hasDisk bool) *job {
	j, saved := newSmallJob(s.record), &savedJob{}
	if hasDisk {
		j, saved = newJob(s.record, 0, newSpill(2, s.spill.disk)), testkit.Must(readSaved(s.spill.disk))
	}
	j.load(saved)
	for _, data := range s.entries[saved.Journal.Seq:] {
		var e entry
		testkit.Check(s.t, streams.Unmarshal(data, &e))
		j.replay(e)
	}
	testkit.Check(s.t, j.diskErr())
	return j
}

// checkDisk holds every field of a job from the disk equal to that of one from the journal alone, but for those named here.
func (s *spilledJob) checkDisk(what string) {
	want, got := s.rebuild(false), s.rebuild(true)
	for id := range want.tasks {
		testkit.Equal(s.t, what+": an id is seen", got.hasSeen(id), true)
		got.tasks[id] = got.task(id)
	}
	for name := range want.spill.newMarks {
		testkit.Equal(s.t, what+": "+name, got.spill.markOf(name), want.spill.markOf(name))
	}
	for _, j := range []*job{want, got} {
		for _, site := range j.sites {
			site.first(&site.postponed, site.postponed.len())
			site.first(&site.reserve, site.reserve.len())
		}
	}
	diff := cmp.Diff(want, got,
		cmp.Exporter(func(reflect.Type) bool { return true }), cmpopts.EquateEmpty(),
		cmpopts.IgnoreFields(job{}, "spill", "lines", "keeper", "record", "spec", "include", "exclude", "search"),
		cmpopts.IgnoreFields(task{}, "line", "isInTail"), cmpopts.IgnoreFields(site{}, "job", "origins"),
		cmpopts.IgnoreFields(linkList{}, "onDisk"), cmpopts.IgnoreFields(deferrals{}, "awaited", "waiters", "unknown"),
		cmp.Comparer(func(a, b *origin) bool {
			return a.site.name == b.site.name && a.root == b.root && reflect.DeepEqual(a.rows, b.rows)
		}),
	)
	if diff != "" {
		s.t.Fatalf("%s: the job from the disk differs:\n%s", what, diff)
	}
	testkit.Equal(s.t, what+": deferrals", saveDeferrals(&got.deferrals), saveDeferrals(&want.deferrals))
}

func TestAJobFromItsDiskIsTheJobFromItsJournal(t *testing.T) {
	t.Parallel()
	saves := 0
	for seed := range uint64(30) {
		site := &randomSite{Rand: rand.New(rand.NewPCG(seed, 2)), hasRecipes: true}
		spec := site.job()
		s := startSpilled(t, spec, t.TempDir())
		var out []*task
		for now := epoch; !s.ended(); now = now.Add(time.Minute) {
			if s.isIdle() {
				s.decide(change{Wake: true})
			}
			s.refill()
			released, wake := s.sched.release(now)
			out = append(out, released...)
			if len(out) == 0 && wake.IsZero() && !s.isHungry() {
				t.Fatalf("seed %d: %d tasks are open, and none will be released", seed, s.open)
			}
			if len(out) > 0 {
				i := site.IntN(len(out))
				site.answer(out[i], now)
				out = slices.Delete(out, i, i+1)
			}
			testkit.Check(t, s.commit())
			if site.IntN(25) == 0 {
				s.checkDisk(fmt.Sprint("seed ", seed))
				s.job, out = s.rebuild(true), nil
				s.attach(newScheduler(0, 3))
			}
		}
		s.checkDisk(fmt.Sprint("the end of seed ", seed))
		saves += s.saves
	}
	if saves < 100 {
		t.Errorf("there were only %d saves", saves)
	}
}

// releaseAll runs a job one task at a time. It returns their URLs, and the most tasks that were in memory after a save.
func (s *spilledJob) releaseAll(onError func(error)) (urls []string, mostInMemory int) {
	for !s.ended() {
		saves := s.saves
		if err := s.commit(); err != nil {
			onError(err)
		} else if s.saves > saves {
			mostInMemory = max(mostInMemory, len(s.tasks))
		}
		s.refill()
		released, _ := s.sched.release(epoch)
		for _, task := range released {
			urls = append(urls, task.url)
			finish(task)
		}
	}
	return urls, mostInMemory
}

func TestALargeJobKeepsFewTasksInMemoryAndTheirOrder(t *testing.T) {
	t.Parallel()
	pages := pagesOf("a.example", 300)
	s := startSpilled(t, tasks.Job{URLs: pages, Session: tasks.SessionPage}, t.TempDir())
	urls, mostInMemory := s.releaseAll(func(err error) { t.Fatal(err) })
	testkit.Equal(t, "released", urls, pages)
	if mostInMemory == 0 || mostInMemory > 12 {
		t.Errorf("%d tasks were in memory", mostInMemory)
	}
}

func TestAJobGoesOnInMemoryIfItsDiskCannotBeWritten(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "file")
	testkit.Check(t, os.WriteFile(file, nil, 0o600))
	pages, failures := pagesOf("a.example", 300), 0
	s := startSpilled(t, tasks.Job{URLs: pages, Session: tasks.SessionPage}, filepath.Join(file, "dir"))
	urls, _ := s.releaseAll(func(error) { failures++ })
	testkit.Equal(t, "released, and whether a save has failed", []any{urls, failures > 0}, []any{pages, true})
}
