package config

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// Day is the unit of a retention like 7d.
const Day = 24 * time.Hour

// A Retention is a duration that may also be written in days, like 7d.
type Retention time.Duration

// Set implements [pflag.Value].
func (r *Retention) Set(text string) error {
	d, err := time.ParseDuration(text)
	if count, ok := strings.CutSuffix(text, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16)
		d = time.Duration(days) * Day
	}
	if err != nil || d < 0 {
		return errors.New("write it like 36h or 7d, or 0 to keep everything")
	}
	*r = Retention(d)
	return nil
}

func (r *Retention) String() string {
	if d := time.Duration(*r); d%Day != 0 {
		return d.String()
	}
	return strconv.Itoa(int(time.Duration(*r)/Day)) + "d"
}

// Type implements [pflag.Value].
func (*Retention) Type() string { return "duration" }
