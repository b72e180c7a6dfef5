package tasks

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// A Duration is a length of time, written like "90s". It is never negative.
type Duration time.Duration

// String returns the duration in the form that UnmarshalText reads.
func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed < 0 {
		return notPositive(string(text))
	}
	*d = Duration(parsed)
	return nil
}

func notPositive(text string) error {
	return fmt.Errorf(`%.40q is not a positive duration; write it like "90s" or "2m"`, text)
}

// A Delay is a pause of random length, written like "1s-3s", or of fixed
// length, written like "1s".
type Delay struct{ Min, Max time.Duration }

// Pick returns a length within the range.
func (d Delay) Pick() time.Duration { return d.Min + rand.N(d.Max-d.Min+1) }

// MarshalText implements [encoding.TextMarshaler].
func (d Delay) MarshalText() ([]byte, error) {
	if d.Min == d.Max {
		return []byte(d.Min.String()), nil
	}
	return fmt.Appendf(nil, "%s-%s", d.Min, d.Max), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Delay) UnmarshalText(text []byte) error {
	from, to, isRange := strings.Cut(string(text), "-")
	if !isRange {
		to = from
	}
	low, errLow := time.ParseDuration(strings.TrimSpace(from))
	high, errHigh := time.ParseDuration(strings.TrimSpace(to))
	if errLow != nil || errHigh != nil || high < low {
		return fmt.Errorf(`%.40q is not a delay; write it like "1s", or "1s-3s" for a range`, text)
	}
	*d = Delay{low, high}
	return nil
}
