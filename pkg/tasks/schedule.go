package tasks

import (
	"time"

	"github.com/trawlfleet/trawl/internal/job/timetable"
)

// A Schedule is a job that a fleet keeps, and runs again and again.
type Schedule struct {
	Name string `json:"name"`
	// When is the job's schedule.
	When string `json:"schedule"`

	// Kind, URL and Destinations tell of the job. URL is its first, and Destinations has labels.
	Kind         Kind     `json:"kind"`
	URL          string   `json:"url,omitempty"`
	Destinations []string `json:"destinations,omitempty"`
	// Updated is when the job was last submitted.
	Updated time.Time `json:"updated"`

	Paused bool `json:"paused"`
	// PauseReason is set if the schedule has paused itself.
	PauseReason string `json:"pause_reason,omitempty"`
	// Next is the next tick. A schedule that is paused has none.
	Next time.Time `json:"next,omitzero"`
	// Skipped counts the ticks that came while a run was going.
	Skipped int `json:"skipped,omitempty"`

	// Runs has the latest 100, newest first.
	Runs []ScheduledRun `json:"runs"`
}

// A ScheduledRun is one run of a schedule. It outlasts the results of its job.
type ScheduledRun struct {
	Job     string    `json:"job"`
	Tick    time.Time `json:"tick"`
	Trigger Trigger   `json:"trigger"`

	// The rest is as in the job's summary, and is filled in when that has ended.
	Status     Status         `json:"status"`
	Complete   bool           `json:"complete"`
	Error      *Error         `json:"error,omitempty"` // why it is not complete
	Counts     map[Status]int `json:"counts,omitempty"`
	Changes    map[Change]int `json:"changes,omitempty"`
	DurationMS int64          `json:"duration_ms,omitempty"`
}

// A Trigger says what has started a run.
type Trigger string

// The triggers.
const (
	TriggerTick    Trigger = "tick"
	TriggerCatchUp Trigger = "catch_up" // it stands for several ticks that passed while no dispatcher was up
	TriggerManual  Trigger = "manual"
)

// Running returns the run that is going, or nil.
func (s *Schedule) Running() *ScheduledRun {
	if len(s.Runs) == 0 || s.Runs[0].Status != StatusRunning {
		return nil
	}
	return &s.Runs[0]
}

func (j *Job) checkSchedule() error {
	if j.Schedule == "" {
		return nil
	}
	if _, err := timetable.Parse(j.Schedule); err != nil {
		return Invalidf("schedule", "%v", err)
	}
	switch {
	case j.Name == "":
		return Invalidf("name", "is missing, and a schedule is known by it; give one, like prices")
	case j.Name == "." || j.Name == "..":
		return Invalidf("name", "%q cannot stand in a schedule's URL; choose another", j.Name)
	case j.Since != "" && j.Since != SinceLast:
		return Invalidf("since", `names one job, which will expire; in a schedule, give "last"`)
	case j.RetryOf != "":
		return Invalidf("schedule", "cannot repeat a retry; remove it, or retry_of")
	case j.Record:
		return Invalidf("schedule", "cannot repeat a recording; record once, and then schedule the job without record")
	}
	return nil
}
