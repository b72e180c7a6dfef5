package health

import (
	"net/http"
	"time"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// SuspectPages is how many different pages fail in a row before a probe checks whether
	// the whole origin is down. Failures that go on for suspectDuration bring a probe too.
	SuspectPages    = 3
	suspectDuration = 5 * time.Second
	// If no probe can tell, the origin is taken to be down once convincingPages have failed in a row.
	convincingPages = 5
	// maxStreakPages bounds the pages that a streak remembers.
	maxStreakPages = 32
)

// A streak is the failures of an origin since it was last seen to be up.
type streak struct {
	began time.Time
	ended time.Time // its last failure, and any pause that came with that

	pages    map[string]int // each failed page has its status, or 0 if it got no answer
	last     *tasks.Error   // why the latest page failed
	failures int            // failed requests, not counting refusals

	// refusals counts the rounds of 429 or 503.
	refusals     int
	refusedUntil time.Time

	denials int // answers of 401 or 403, and challenges
	shutOut bool
}

// extendStreak records the failure of a request that began at tried. It needs the lock held.
func (h *Tracker) extendStreak(tried time.Time, pause time.Duration) {
	if tried.Sub(h.streak.ended) > forgetAfter {
		h.streak, h.outage = streak{began: tried}, downtime{}
	}
	h.streak.ended = time.Now().Add(pause)
}

func (s *streak) addPage(url string, status int, cause *tasks.Error) {
	s.last = cause
	if s.pages == nil {
		s.pages = map[string]int{}
	}
	if len(s.pages) < maxStreakPages {
		s.pages[url] = status
	}
}

// NoteFailure records a passing failure of a page. status is 0 if there was no answer.
func (h *Tracker) NoteFailure(url string, status int, f Failure) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.extendStreak(f.Tried, 0)
	h.streak.addPage(url, status, f.Cause)
	h.streak.failures++
}

// NoteRefusal records a refusal that asks for a pause. It returns how many rounds
// of them there have been, and how long the origin has been failing.
func (h *Tracker) NoteRefusal(src *page.Source, pause time.Duration) (rounds int, lasted time.Duration) {
	// No pause is shorter than this, so requests within it were refused together.
	const together = 500 * time.Millisecond

	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	h.extendStreak(now, pause)
	s := &h.streak
	s.addPage(src.URL, src.Status, tasks.AsError(page.CheckStatus(src.Status)))
	if now.After(s.refusedUntil) {
		s.refusals++
		s.refusedUntil = now.Add(together)
	}
	return s.refusals, now.Sub(s.began)
}

// NoteDenial records an answer that denies access. The origin is up, so that
// ends any outage. It returns how many there have been in a row, and whether the
// origin is known to have shut the job out.
func (h *Tracker) NoteDenial() (denials int, shutOut bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answered, h.upAt = true, time.Now()
	h.streak, h.outage = streak{denials: h.streak.denials + 1, shutOut: h.streak.shutOut}, downtime{}
	return h.streak.denials, h.streak.shutOut
}

// NoteShutOut records that the origin now denies a page that it has served.
func (h *Tracker) NoteShutOut() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.streak.shutOut = true
}

// WantsProbe reports whether the next task should see if the origin is up before it asks for its page.
func (h *Tracker) WantsProbe() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.outage.rounds > 0 {
		// Every other round is left to the tasks' own pages, in case the probe's page is what is broken.
		return h.outage.rounds%2 == 0
	}
	s := &h.streak
	isLong := time.Since(s.began) >= suspectDuration
	// One round of refusals is only a rate limit, of which a probe would use up the next turn.
	return s.failures > 0 && (isLong || len(s.pages) >= SuspectPages) || s.refusals > 1 && isLong
}

// CommonFailure returns the last failure if so many pages have failed that the fault cannot be theirs, and otherwise nil.
func (h *Tracker) CommonFailure() *tasks.Error {
	h.mu.Lock()
	defer h.mu.Unlock()
	pages := 0
	for _, status := range h.streak.pages {
		// A working site may well have a section of pages that all answer 500.
		if status != http.StatusInternalServerError || h.goodPage == "" {
			pages++
		}
	}
	if pages < convincingPages {
		return nil
	}
	return h.streak.last
}

// PresumeUp ends an outage on weak evidence. The streak goes on, so that more failures can yet convince.
func (h *Tracker) PresumeUp() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answered, h.outage = true, downtime{}
}

// WasUpSince reports whether the origin has been seen to be up since a time, and has not failed after that.
func (h *Tracker) WasUpSince(since time.Time) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.upAt.After(since) && h.streak.began.IsZero()
}
