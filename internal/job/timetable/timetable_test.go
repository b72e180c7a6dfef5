package timetable_test

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/job/timetable"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func at(text string) time.Time { return testkit.Must(time.Parse(time.RFC3339, text)) }

func TestTicks(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, spec, from string
		want             []string
	}{
		{"UTC by default", " 0  6 * * * ", "2027-01-01T06:00:00+02:00", []string{"2027-01-01T06:00:00Z", "2027-01-02T06:00:00Z"}},
		{"a zone", "CRON_TZ=Asia/Tokyo 0 6 * * *", "2027-01-01T00:00:00Z", []string{"2027-01-01T21:00:00Z"}},
		{"a word", "@daily", "2027-01-01T00:00:00Z", []string{"2027-01-02T00:00:00Z"}},
		{"an interval", "@every 90m", "2027-01-01T00:00:07Z", []string{"2027-01-01T01:30:07Z", "2027-01-01T03:00:07Z"}},
		{"either day", "0 0 13 * fri", "2027-01-02T00:00:00Z", []string{"2027-01-08T00:00:00Z", "2027-01-13T00:00:00Z"}},
		{"Sunday as 7", "0 0 * * 7", "2027-01-01T00:00:00Z", []string{"2027-01-03T00:00:00Z"}},
		{"a leap day", "0 0 29 2 *", "2096-03-01T00:00:00Z", []string{"2104-02-29T00:00:00Z"}},
		{
			"a time that summer skips", "CRON_TZ=Europe/Berlin 30 2 * * *", "2027-03-27T12:00:00Z",
			[]string{"2027-03-28T01:00:00Z", "2027-03-29T00:30:00Z"},
		},
		{
			"a time that winter repeats", "CRON_TZ=Europe/Berlin 30 2 * * *", "2027-10-30T12:00:00Z",
			[]string{"2027-10-31T00:30:00Z", "2027-11-01T01:30:00Z"},
		},
		{
			"each hour of a long night", "CRON_TZ=Europe/Berlin 30 * * * *", "2027-10-31T00:00:00Z",
			[]string{"2027-10-31T00:30:00Z", "2027-10-31T01:30:00Z", "2027-10-31T02:30:00Z"},
		},
	} {
		table, tick := testkit.Must(timetable.Parse(c.spec)), at(c.from)
		for _, want := range c.want {
			tick = table.Next(tick, tick)
			testkit.Equal(t, c.name, tick.Format(time.RFC3339), want)
		}
	}
}

func TestAnIntervalKeepsItsPlaceThroughDowntime(t *testing.T) {
	t.Parallel()
	table := testkit.Must(timetable.Parse("@every 1h"))
	testkit.Equal(t, "next", table.Next(at("2027-01-01T00:10:00Z"), at("2027-01-03T07:55:00Z")), at("2027-01-03T08:10:00Z"))
}

func TestADailyTimeComesOnceOnEveryDayInEveryZone(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	zones := []string{
		"Europe/Berlin", "Europe/London", "America/New_York", "America/Santiago", "America/Havana", "Asia/Beirut",
		"Australia/Lord_Howe", "Pacific/Chatham", "Asia/Kathmandu", "Africa/Cairo",
	}
	for _, zone := range zones {
		location := testkit.Must(time.LoadLocation(zone))
		for _, hour := range []int{0, 1, 2, 3, 23} {
			spec := "CRON_TZ=" + zone + " " + strconv.Itoa(random.IntN(60)) + " " + strconv.Itoa(hour) + " * * *"
			table := testkit.Must(timetable.Parse(spec))
			tick := time.Date(2026, 12, 31, 23, 59, 59, 0, location)
			for day := 1; day <= 365; day++ {
				tick = table.Next(tick, tick)
				if got := tick.In(location); got.YearDay() != day {
					t.Errorf("%s: tick %d is at %v", spec, day, got)
					break
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for spec, cause := range map[string]string{
		"daily":                       "write it like",
		"0 0 6 * * *":                 "5 fields",
		"0 25 * * *":                  "25",
		"0 0 30 2 *":                  "never comes",
		"CRON_TZ=Mars/Base 0 6 * * *": "Mars/Base",
		"CRON_TZ=Local 0 6 * * *":     "machine to machine",
		"CRON_TZ=UTC":                 "write it like",
		"@every 10ms":                 "1s",
		"@every 1500ms":               "whole seconds",
		"@every -1h":                  "write it like",
		"@triggered":                  "write it like",
	} {
		_, err := timetable.Parse(spec)
		testkit.Fails(t, err, cause)
	}
}
