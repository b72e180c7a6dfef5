package dispatcher

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A randomSite answers tickets as workers might, in any order.
type randomSite struct {
	*rand.Rand
	pages int // the results that are done and inside include
}

func (s *randomSite) url() string {
	shapes := []string{"p/%d", "p/%d", "list/%d", "photo%d.jpg", "calendar/20%02d/05", "shop?color=%d&sort=price"}
	return fmt.Sprintf("https://a.example/"+shapes[s.IntN(len(shapes))], s.IntN(30))
}

func (s *randomSite) answer(t *task, now time.Time) {
	j, step := t.job(), &message.Step{Stage: t.stage}
	for range s.IntN(12) {
		step.Links = append(step.Links, message.Link{s.url(), ""})
	}
	status := tasks.StatusDone
	switch roll := s.IntN(10); {
	case roll == 0 && t.stage < 3:
		j.onStep(t.id, &message.Step{Stage: t.stage, Next: t.need, Wait: message.Wait{For: time.Minute, Domain: s.IntN(2) == 0}}, now)
		return
	case t.isSitemap():
		step.Sitemaps, step.Listed, step.End = []string{fmt.Sprint("https://a.example/map", s.IntN(6))}, true, &message.SitemapEnd{Read: true}
		j.onStep(t.id, step, now)
		return
	case roll == 2 && t.depth > 0 && t.stage < 3:
		step.Next, step.Deferral = message.NeedComparing, &message.Deferral{After: j.idOf(parseCanonical(s.url())).String()}
		j.onStep(t.id, step, now)
		return
	case roll == 3 && s.IntN(4) == 0:
		status, step.SignedOut = tasks.StatusError, true
	case roll == 1:
		status, step.Links = tasks.StatusBlocked, nil
	case j.classOf(parseCanonical(t.url)) == classPage:
		s.pages++
	}
	j.onStep(t.id, step, now)
	j.onResult(t.id, &store.Tally{Status: status})
}

func TestEveryCrawlEndsAndKeepsItsLimit(t *testing.T) {
	t.Parallel()
	for seed := range uint64(300) {
		site := &randomSite{Rand: rand.New(rand.NewPCG(seed, 1))}
		spec := tasks.Job{
			Kind: tasks.KindMap, URLs: []string{"https://a.example/", "https://a.example/p/0"}[:1+site.IntN(2)],
			Limit:   []*int{new(0), new(1), new(5), new(40)}[site.IntN(4)],
			Depth:   []*int{nil, new(1), new(3)}[site.IntN(3)],
			Sitemap: []tasks.SitemapUse{tasks.SitemapInclude, tasks.SitemapOnly, tasks.SitemapSkip}[site.IntN(3)],
			Include: [][]string{nil, {"/p/**"}}[site.IntN(2)],
			Session: []tasks.Session{tasks.SessionJob, tasks.SessionPage}[site.IntN(2)],
			Search:  []string{"", "list"}[site.IntN(2)],
		}
		sched := newScheduler(float64(site.IntN(3)), 3)
		j := startJob(sched, spec)

		var out []*task
		for now := epoch; !j.ended(); {
			if j.isIdle() {
				j.decide(change{Wake: true})
			}
			released, wake := sched.release(now)
			out = append(out, released...)
			switch {
			case len(out) > 0:
				i := site.IntN(len(out))
				site.answer(out[i], now)
				out = slices.Delete(out, i, i+1)
			case wake.IsZero():
				t.Fatalf("seed %d: %d tasks are open, and none will be released", seed, j.open)
			default:
				now = wake
			}
		}
		s := j.sites["a.example"]
		if left := len(s.postponed) + len(s.reserve) + len(s.sitemaps); left > 0 || *spec.Limit > 0 && site.pages > *spec.Limit {
			t.Errorf("seed %d: %d pages under the limit %d, and %d links unaccounted for", seed, site.pages, *spec.Limit, left)
		}
	}
}
