package flow

import (
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A Probe is a try at getting more of a list than the page shows. An endless list
// gives no other sign that it goes on.
type Probe struct {
	// Click is the ref of the "load more" control to click. Without one, the list is scrolled to its end.
	Click string
	// Area is the ref by which to scroll, or "" for the page.
	Area string
	// Distance is how many pixels down the list's last record is.
	Distance int

	before *browserfleet.Snapshot
}

// FoundMore reports whether a later look at the page shows more of a list.
func (p *Probe) FoundMore(now *browserfleet.Snapshot) bool {
	main := mainList(p.before)
	if main == nil {
		return len(now.Lines) > len(p.before.Lines)
	}
	return compareLists(main, listAt(now, main.place)).added > 0
}

func scrollProbe(page *browserfleet.Snapshot) *Probe {
	p := &Probe{before: page}
	main := mainList(page)
	if main == nil {
		return p
	}
	p.Area = main.scrollRef(page)
	for _, i := range main.lines {
		if line := page.Lines[i]; !line.Clipped && line.Box.Bottom > 0 {
			p.Distance = int(page.Lines[main.lastLine()].Box.Top - max(line.Box.Top, 0))
			break
		}
	}
	return p
}

// ProbeBeforeMove returns the probe that must find nothing before the flow's next
// move, or nil. That move reads a list which no step has scrolled through, acts on
// ticked rows, or takes effect beside a list that is longer than in the recording.
func (r *Run) ProbeBeforeMove(page *browserfleet.Snapshot) *Probe {
	if r.probed || r.rounds.count > 0 {
		return nil
	}
	if r.AwaitsAnswer() {
		scrolledThrough := r.flow.endsInRepeat() && r.flow.Steps[r.next-1].Tool == "scroll"
		if r.flow.Answer.From != FromRules || !r.wantsList() || scrolledThrough {
			return nil
		}
		return scrollProbe(page)
	}
	scene := r.flow.Steps[r.next].Needs.Scene
	if scene == nil || checkedRecords(page) < fewestRows && !scene.isOutgrown(page) {
		return nil
	}
	return scrollProbe(page)
}

// Probed tells a run what the probe before its next move has found.
func (r *Run) Probed(foundMore bool) {
	r.probed = true
	if foundMore {
		r.leave("scrolling to the end of the list brought up more rows, which the flow's steps do not cover")
	}
}

// ProbeBeforeFinish returns the probe that tells whether the model has stopped at
// the end of a list or short of it, or nil if that is known or makes no difference.
func (r *Run) ProbeBeforeFinish(page *browserfleet.Snapshot) *Probe {
	r.catchUp(page)
	s := r.stretch
	if s == nil || s.turnedByClick || !s.advancedByScroll && !s.grewByClick {
		if r.wantsList() {
			return scrollProbe(page)
		}
		return nil
	}
	if s.control == nil || s.spent {
		return scrollProbe(page)
	}
	// A click that writes, or that adds a single row, may do anything. It is never tried once more.
	if s.ended || s.wrote || !s.followsList || !s.movesThroughList() {
		return nil
	}
	return &Probe{Click: r.findControl(s.locator(), s.clicks, s.list, page).Ref, before: page}
}

// ProbedBeforeFinish tells a run what that probe has found.
func (r *Run) ProbedBeforeFinish(p *Probe, foundMore bool) {
	r.stoppedShort = foundMore
	s := r.stretch
	if s != nil && !foundMore && (s.control == nil && s.direction == "down" || p.Click != "") {
		s.confirmedEnd = true
	}
}
