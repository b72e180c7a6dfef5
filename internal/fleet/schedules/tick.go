package schedules

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/timetable"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// maxRuns is how many runs a schedule remembers.
	maxRuns = 100
	// maxSetBack is how far a clock may go back and be waited for. One that goes further is taken to have been wrong.
	maxSetBack = 24 * time.Hour
)

// tick takes a schedule to the time now: it adds the run that is due, if one is, and moves the next tick on.
func tick(s *message.Schedule, table *timetable.Timetable, now time.Time) {
	switch {
	case s.Paused:
		return
	case wasSetBack(s, table, now):
		s.Next = table.Next(now, now)
		return
	case now.Before(s.Next):
		return
	}
	due := s.Next
	s.Next = table.Next(due, now)
	trigger := tasks.TriggerTick
	if table.Next(due, due).Before(s.Next) {
		trigger = tasks.TriggerCatchUp
	}
	id := runID(s.Name, due, "")
	switch {
	case s.Running() != nil:
		s.Skipped++
	case !hasRun(s, id):
		addRun(s, tasks.ScheduledRun{Job: id, Tick: due, Trigger: trigger})
	}
}

// wasSetBack reports whether the next tick was worked out by a clock that was far ahead of now.
func wasSetBack(s *message.Schedule, table *timetable.Timetable, now time.Time) bool {
	later := now.Add(maxSetBack)
	return s.Next.After(later) && s.Next.After(table.Next(later, later))
}

func addManualRun(s *message.Schedule, now time.Time) {
	at := now.UTC().Truncate(time.Second)
	suffix := "-now"
	for n := 2; hasRun(s, runID(s.Name, at, suffix)); n++ {
		suffix = fmt.Sprintf("-now%d", n)
	}
	addRun(s, tasks.ScheduledRun{Job: runID(s.Name, at, suffix), Tick: at, Trigger: tasks.TriggerManual})
}

func addRun(s *message.Schedule, run tasks.ScheduledRun) {
	run.Status = tasks.StatusRunning
	s.Runs = slices.Insert(s.Runs[:min(len(s.Runs), maxRuns-1)], 0, run)
	s.RunReceipt = 0
}

func hasRun(s *message.Schedule, id string) bool {
	return slices.ContainsFunc(s.Runs, func(run tasks.ScheduledRun) bool { return run.Job == id })
}

var notInID = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// runID returns an id like prices-20270101-060000. A name that does not fit into an id is shortened, and gets a digest.
func runID(name string, tick time.Time, suffix string) string {
	const longestName, longestStem = 40, 27
	stem := name
	if len(name) > longestName || notInID.MatchString(name) {
		digest := sha256.Sum256([]byte(name))
		stem = fmt.Sprintf("%.*s-%x", longestStem, notInID.ReplaceAllString(name, "-"), digest[:6])
		stem = strings.TrimLeft(stem, "-")
	}
	return stem + "-" + tick.UTC().Format("20060102-150405") + suffix
}
