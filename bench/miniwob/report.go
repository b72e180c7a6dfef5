package main

import (
	"os"
	"path/filepath"
	"time"
)

// A score sums up some episodes.
type score struct{ episodes, passed, steps int }

func (s *score) add(e *episode) {
	s.episodes++
	s.steps += e.steps
	if e.failure == "" {
		s.passed++
	}
}

// report prints the score of each family that has run, and of all of them.
func (b *bench) report(allFamilies []string, episodes []*episode, took time.Duration) {
	var total score
	byFamily := map[string]*score{}
	for _, e := range episodes {
		if byFamily[e.family] == nil {
			byFamily[e.family] = &score{}
		}
		byFamily[e.family].add(e)
		total.add(e)
	}

	isWholeRun := len(b.families) == 0 && b.sample == 0
	flawless := 0
	b.Say("\n%-30s %8s %6s", "family", "passed", "steps")
	for _, family := range allFamilies {
		s := byFamily[family]
		if s == nil {
			if isWholeRun {
				b.Say("%-30s left out: it needs sight of %s", family, pictureIn(family))
			}
			continue
		}
		b.Say("%-30s %3d of %d %6d", family, s.passed, s.episodes, s.steps)
		if s.passed == s.episodes {
			flawless++
		}
	}

	b.Say("\n%d steps took %s. In %d of %d families every episode passed.", total.steps, took.Round(time.Second), flawless, len(byFamily))
	b.Want(100*total.passed >= percentTarget*total.episodes, "%d of %d episodes passed (%.1f%%), against a target of %d%%",
		total.passed, total.episodes, 100*float64(total.passed)/float64(total.episodes), percentTarget)
	if isWholeRun {
		b.Want(len(byFamily) >= familiesTarget, "%d of %d families ran, against a target of %d", len(byFamily), len(allFamilies), familiesTarget)
	}
}

// saveTranscripts writes a file for each episode, if a flag asks for that.
func (b *bench) saveTranscripts(transcripts map[string]string) error {
	if b.transcripts == "" {
		return nil
	}
	if err := os.MkdirAll(b.transcripts, 0o755); err != nil {
		return err
	}
	for name, text := range transcripts {
		if err := os.WriteFile(filepath.Join(b.transcripts, name+".txt"), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
