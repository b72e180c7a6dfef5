package schedules

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/job/timetable"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func hourly() (*message.Schedule, *timetable.Timetable, time.Time) {
	noon := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	return &message.Schedule{Schedule: tasks.Schedule{Name: "prices", Next: noon}}, testkit.Must(timetable.Parse("@hourly")), noon
}

func TestTicksAreSkippedAndMadeUpFor(t *testing.T) {
	t.Parallel()
	s, table, noon := hourly()
	tick(s, table, noon.Add(-time.Second))
	testkit.Equal(t, "runs before the tick", len(s.Runs), 0)
	tick(s, table, noon)
	tick(s, table, noon.Add(time.Hour))
	testkit.Equal(t, "while one is going", []any{len(s.Runs), s.Runs[0].Job, s.Skipped}, []any{1, "prices-20270301-120000", 1})

	s.Runs[0].Status = tasks.StatusDone
	tick(s, table, noon.Add(50*time.Hour+time.Minute))
	testkit.Equal(t, "after downtime", []any{len(s.Runs), s.Runs[0].Trigger, s.Next}, []any{2, tasks.TriggerCatchUp, noon.Add(51 * time.Hour)})
}

func TestAClockThatWasYearsAheadDoesNotStopASchedule(t *testing.T) {
	t.Parallel()
	s, table, noon := hourly()
	tick(s, table, noon.AddDate(10, 0, 0))
	tick(s, table, noon.Add(time.Minute))
	testkit.Equal(t, "the next tick", s.Next, noon.Add(time.Hour))
}

func TestNoTickRunsTwiceHoweverTheClockJumps(t *testing.T) {
	t.Parallel()
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		s, table, now := hourly()
		started := map[time.Time]int{}
		for range 60 {
			now = now.Add(time.Duration(random.IntN(300)-120) * time.Minute)
			if random.IntN(20) == 0 {
				now = now.Add(-30 * time.Hour)
			}
			tick(s, table, now)
			if run := s.Running(); run != nil {
				started[run.Tick]++
				run.Status = tasks.StatusDone
			}
		}
		for at, times := range started {
			if times > 1 || at.Minute() != 0 {
				t.Fatalf("seed %d: the tick at %v ran %d times", seed, at, times)
			}
		}
	}
}

func TestAnyNameGivesItsRunsIDsOfTheirOwn(t *testing.T) {
	t.Parallel()
	_, _, noon := hourly()
	seen := map[string]bool{}
	const long = "a-name-that-is-too-long-to-stand-in-an-id-as-it-is-"
	for _, name := range []string{"a b", "a-b", "a.b", "価格", "цены", "*", ">", "job", long + "1", long + "2"} {
		id := runID(name, noon, "-now12")
		if !tasks.ValidID(id) || tasks.IsReceiptID(id) || seen[id] {
			t.Errorf("%q has the id %q", name, id)
		}
		seen[id] = true
	}
}
