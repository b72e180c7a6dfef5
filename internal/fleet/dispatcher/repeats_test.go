package dispatcher

import (
	"math/rand/v2"
	"testing"
)

func TestAPageThatMostURLsGiveIsCountedAmongAnyNumberOfOthers(t *testing.T) {
	t.Parallel()
	const wall taskID = 1 << 40
	for seed := range uint64(20) {
		random, urlsOfWall := rand.New(rand.NewPCG(seed, 0)), 1
		var r repeats
		for i := range 3000 {
			first := taskID(1 + i/3)
			if i > 500 && random.IntN(10) < 7 {
				first = wall
				urlsOfWall++
			}
			r.note(&task{}, &done{Repeats: first})
		}
		if counted := r.Groups[wall].URLs; len(r.Groups) > maxGroups || counted < urlsOfWall*99/100 {
			t.Errorf("seed %d: %d groups are kept, and %d of the wall's %d URLs counted", seed, len(r.Groups), counted, urlsOfWall)
		}
	}
}
