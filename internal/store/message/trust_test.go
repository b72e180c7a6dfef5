package message_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestAnAuditClearsOnlyWhatWasFetchedBeforeIt(t *testing.T) {
	t.Parallel()
	var s message.Unaudited[string]
	add := func(name string, trust message.Trust) [][]string {
		cleared, doubted := s.Add(&trust, name)
		return [][]string{cleared, doubted}
	}
	add("early", message.Trust{Fetched: 1, ReadBy: "r@1"})
	add("late", message.Trust{Fetched: 5, ReadBy: "r@1"})
	add("other", message.Trust{Fetched: 1, ReadBy: "s@2"})
	testkit.Equal(t, "an audit", add("audit", message.Trust{Fetched: 3, Vouches: "r@1"}), [][]string{{"early", "audit"}, nil})
	testkit.Equal(t, "a slow result from before it", add("slow", message.Trust{Fetched: 2, ReadBy: "r@1"}), [][]string{{"slow"}, nil})
	testkit.Equal(t, "a retirement", add("proof", message.Trust{Fetched: 6, Retires: "r@1"}), [][]string{{"proof"}, {"late"}})
	add("stale audit", message.Trust{Fetched: 9, Vouches: "r@1"})
	testkit.Equal(t, "a result that was on its way", add("stray", message.Trust{Fetched: 7, ReadBy: "r@1"}), [][]string{nil, {"stray"}})
	testkit.Equal(t, "recipes with unaudited results", s.Recipes(), []string{"s@2"})
}

func TestEachResultIsClearedDoubtedOrHeldOnce(t *testing.T) {
	t.Parallel()
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 0))
		var s message.Unaudited[int]
		var all, out []int
		for i := range 200 {
			trust, recipe := &message.Trust{Fetched: int64(i + r.IntN(10))}, []string{"a@1", "b@2", "c@3"}[r.IntN(3)]
			switch draw := r.IntN(100); {
			case draw == 0:
				trust.Retires = recipe
			case draw < 10:
				trust.Vouches = recipe
			case draw < 20:
				trust = nil
			default:
				trust.ReadBy = recipe
			}
			cleared, doubted := s.Add(trust, i)
			all, out = append(all, i), slices.Concat(out, cleared, doubted)
		}
		for _, recipe := range s.Recipes() {
			out = append(out, s.Take(recipe)...)
		}
		slices.Sort(out)
		testkit.Equal(t, "results", out, all)
	}
}
