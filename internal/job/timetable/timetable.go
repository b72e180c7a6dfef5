// Package timetable owns when a schedule's ticks are: cron in a time zone, or a fixed interval.
package timetable

import (
	"errors"
	"fmt"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

const (
	maxBytes = 200
	// searchYears reaches the next 29 February from any day.
	searchYears = 9
	examples    = `write it like "0 6 * * *", "CRON_TZ=Europe/Berlin 0 6 * * MON-FRI" or "@every 1h"`
)

// A Timetable is safe for concurrent use.
type Timetable struct {
	interval time.Duration  // 0 for cron
	zone     *time.Location // nil for an interval
	// cron is in UTC, and is given the zone's wall-clock times. In the zone itself,
	// the library passes over a whole day if summer time begins at midnight.
	cron *cron.SpecSchedule
}

// Parse reads five fields of cron or a word such as @daily, perhaps after CRON_TZ=ZONE, or else "@every DURATION".
// Without a zone the times are in UTC, so that they mean the same to every dispatcher.
func Parse(text string) (*Timetable, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("is longer than the limit of %d bytes", maxBytes)
	}
	spec := strings.Join(strings.Fields(text), " ")
	if !strings.HasPrefix(spec, "CRON_TZ=") && !strings.HasPrefix(spec, "TZ=") {
		spec = "CRON_TZ=UTC " + spec
	}
	// As in every crontab, a day of the month and a day of the week are alternatives.
	parser := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom)
	parsed, err := parser.WithMaxSearchYears(searchYears).Parse(spec)
	if err != nil {
		return nil, fmt.Errorf("%q cannot be read: %w; %s", text, err, examples)
	}
	switch parsed := parsed.(type) {
	case cron.ConstantDelaySchedule:
		_, written, _ := strings.Cut(spec, "@every ")
		if asked, err := time.ParseDuration(written); err == nil && asked != parsed.Delay { // the library rounds down
			return nil, fmt.Errorf("%q has a part of a second; give whole seconds", text)
		}
		return &Timetable{interval: parsed.Delay}, nil
	case *cron.SpecSchedule:
		if parsed.Location == time.Local {
			return nil, errors.New("the zone Local differs from machine to machine; name one, like CRON_TZ=Europe/Berlin")
		}
		zone := parsed.Location
		parsed.Location = time.UTC
		if parsed.Next(time.Now().UTC()).IsZero() {
			return nil, fmt.Errorf("%q names a day that never comes", text)
		}
		return &Timetable{zone: zone, cron: parsed}, nil
	}
	return nil, fmt.Errorf("%q has no times; %s", text, examples)
}

// Next returns the first tick after now, in UTC. An interval counts from the tick last, so that it does not drift.
func (t *Timetable) Next(last, now time.Time) time.Time {
	if t.cron == nil {
		passed := max(now.Sub(last), 0).Truncate(t.interval)
		return last.Add(passed + t.interval).UTC().Truncate(time.Second)
	}
	next := t.nextOnTheClock(now)
	for t.isRepeated(next) {
		next = t.nextOnTheClock(next)
	}
	return next.UTC()
}

// nextOnTheClock returns when the zone's clocks next show a time of the timetable, or jump over one.
func (t *Timetable) nextOnTheClock(after time.Time) time.Time {
	for period := after.In(t.zone); ; {
		offset := offsetAt(period)
		wall := t.cron.Next(after.UTC().Add(offset))
		_, change := period.ZoneBounds()
		if change.IsZero() || wall.Add(-offset).Before(change) {
			return wall.Add(-offset)
		}
		if wall.Add(-offsetAt(change)).Before(change) {
			return change
		}
		after, period = change.Add(-time.Second), change
	}
}

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// isRepeated reports whether a tick's time of day has come before, because summer time has ended.
// A timetable for every hour keeps its pace through the extra one.
func (t *Timetable) isRepeated(tick time.Time) bool {
	const everyHour = 1<<24 - 1
	if t.cron.Hour&everyHour == everyHour {
		return false
	}
	tick = tick.In(t.zone)
	changed, _ := tick.ZoneBounds()
	setBack := offsetAt(changed.Add(-time.Second)) - offsetAt(tick)
	return !changed.IsZero() && tick.Sub(changed) < setBack
}
