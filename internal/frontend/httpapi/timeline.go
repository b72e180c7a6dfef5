package httpapi

import (
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/store"
)

const (
	firstStep = 250 * time.Millisecond
	maxPoints = 120
)

// A timeline sums a job's results by when they were stored. Its step doubles as
// the job goes on, so its size is the same for a minute and for a week.
type timeline struct {
	Start  time.Time `json:"start"`
	StepMS int64     `json:"step_ms"`
	Points []point   `json:"points"`
}

type point struct {
	Results int     `json:"results"`
	Tokens  int64   `json:"tokens"`
	CostUSD float64 `json:"cost_usd"` // the part that is known
}

func (p *point) add(other point) {
	p.Results, p.Tokens, p.CostUSD = p.Results+other.Results, p.Tokens+other.Tokens, p.CostUSD+other.CostUSD
}

func (t *timeline) add(m store.Mark) { t.reach(m.Time).add(point{1, m.Tokens, m.Cost.Dollars()}) }

// reach makes the timeline long enough for a time, and returns the point for it.
func (t *timeline) reach(at time.Time) *point {
	elapsed := max(at.Sub(t.Start).Milliseconds(), 0)
	for elapsed/t.StepMS >= maxPoints {
		var merged []point
		for pair := range slices.Chunk(t.Points, 2) {
			if len(pair) == 2 {
				pair[0].add(pair[1])
			}
			merged = append(merged, pair[0])
		}
		t.Points, t.StepMS = merged, 2*t.StepMS
	}
	i := int(elapsed / t.StepMS)
	t.Points = append(t.Points, make([]point, max(i+1-len(t.Points), 0))...)
	return &t.Points[i]
}
