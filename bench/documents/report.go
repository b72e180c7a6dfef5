//go:build linux

package main

import (
	"fmt"
	"time"

	"github.com/trawlfleet/trawl/bench/internal/harness"
)

// A result is what one tool made of one manual.
type result struct {
	scores scores
	cost   harness.Cost
}

// A table has each tool's result for one manual, or their means.
type table struct {
	title  string
	byTool map[string]result
}

func toolNames() []string { return []string{trawl, inspector, markitdown} }

// meanOf averages each score over the manuals that have it, and the times over all. Memory is the highest peak.
func meanOf(tables []table) table {
	means := table{title: "mean", byTool: map[string]result{}}
	for _, name := range toolNames() {
		mean := result{scores: scores{}}
		counts := map[kind]int{}
		for _, t := range tables {
			r := t.byTool[name]
			for k, score := range r.scores {
				mean.scores[k] += score
				counts[k]++
			}
			mean.cost.CPU += r.cost.CPU / time.Duration(len(tables))
			mean.cost.Wall += r.cost.Wall / time.Duration(len(tables))
			mean.cost.Memory = max(mean.cost.Memory, r.cost.Memory)
		}
		for k, count := range counts {
			mean.scores[k] /= float64(count)
		}
		means.byTool[name] = mean
	}
	return means
}

func (b *bench) print(t table) {
	b.Say("\n%-18s %10s %10s %10s %10s %8s %8s %8s", t.title, headings, paragraphs, code, rows, "CPU-s", "wall s", "peak MB")
	for _, name := range toolNames() {
		r := t.byTool[name]
		line := fmt.Appendf(nil, "%-18s", name)
		for _, k := range kinds() {
			line = fmt.Appendf(line, " %10s", r.scores.format(k))
		}
		b.Say("%s %8.2f %8.2f %8d", line, r.cost.CPU.Seconds(), r.cost.Wall.Seconds(), r.cost.Memory/1e6)
	}
}

func (s scores) format(k kind) string {
	score, isScored := s[k]
	if !isScored {
		return "too few"
	}
	return fmt.Sprintf("%.3f", score)
}

// judge sets the targets: for the means, for each score of each manual, and for the mean CPU time.
func (b *bench) judge(tables []table, means table) {
	b.Say("")
	ours := means.byTool[trawl]
	targets := scores{headings: 0.90, paragraphs: 0.70, code: 0.70, rows: 0.70}
	for _, k := range kinds() {
		b.Want(ours.scores[k] >= targets[k], "the mean for %s is %s; the target is %.2f", k, ours.scores.format(k), targets[k])
	}
	for _, t := range tables {
		own, theirs := t.byTool[trawl].scores, t.byTool[inspector].scores
		for _, k := range kinds() {
			if _, isScored := theirs[k]; isScored {
				b.Want(own[k] > theirs[k], "%s, %s: %s; the target is more than %s's %s",
					t.title, k, own.format(k), inspector, theirs.format(k))
			}
		}
	}
	times := ours.cost.CPU.Seconds() / means.byTool[inspector].cost.CPU.Seconds()
	b.Want(times <= 2, "Trawl takes %.2f times %s's CPU time; the target is at most 2", times, inspector)
	times = ours.cost.CPU.Seconds() / means.byTool[markitdown].cost.CPU.Seconds()
	b.Want(times < 1, "Trawl takes %.2f times %s's CPU time; the target is under 1", times, markitdown)
}
