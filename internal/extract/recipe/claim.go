package recipe

import (
	"maps"
	"time"
)

// ClaimTTL is how long a claim lasts unless it is renewed, and so the longest
// that a dead learner can hold others up.
const ClaimTTL = 10 * time.Second

// maxClaims keeps a book's claims within the room that is left for them.
const maxClaims = 64

// A claim is a task's turn to ask the model.
type claim struct {
	Template string    `json:"template,omitempty"`
	Until    time.Time `json:"until"`
}

// Claim asks for a turn with the model, for a page whose plan says [Learn]. The
// holder of a claim renews it by calling again. A refusal leaves the book
// unchanged, and means that enough tasks are learning, or that one has taught
// something since d was planned.
func (b *Book) Claim(d Decision, task string, now time.Time) bool {
	if !b.WouldGrant(d, task, now) {
		return false
	}
	maps.DeleteFunc(b.Claims, func(_ string, c claim) bool { return !now.Before(c.Until) })
	if b.Claims == nil {
		b.Claims = map[string]claim{}
	}
	b.Claims[task] = claim{d.Template, now.Add(ClaimTTL)}
	return true
}

// WouldGrant reports what Claim would, and leaves the book unchanged.
func (b *Book) WouldGrant(d Decision, task string, now time.Time) bool {
	_, held := b.Claims[task]
	return held || b.hasTurn(d, now)
}

func (b *Book) hasTurn(d Decision, now time.Time) bool {
	turns, stamp, isLearning := minLessons, b.Lessons, true
	if t := b.find(d.Template); t != nil {
		turns, stamp, isLearning = t.allowedClaims(), t.LastLesson, t.State == Learning
	}
	live := 0
	for _, c := range b.Claims {
		if now.Before(c.Until) {
			live++
			// A page that was like no other when it was claimed may be of this template.
			if c.Template == d.Template || isLearning && c.Template == "" {
				turns--
			}
		}
	}
	return turns > 0 && live < maxClaims && stamp == d.stamp
}

// allowedClaims returns as many calls as are sure to be needed, and more the longer that waiting has saved none.
func (t *template) allowedClaims() int {
	if t.State == Learning {
		return max(t.lessonsNeeded()-t.Lessons, 1+t.Lessons/5)
	}
	return 1 + t.UnreadPages/4
}

// Release gives up a task's claim, and reports whether it had one.
func (b *Book) Release(task string) bool {
	_, held := b.Claims[task]
	delete(b.Claims, task)
	return held
}
