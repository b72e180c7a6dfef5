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
	// hasRecipes makes it give results that are in doubt, and so come twice.
	hasRecipes bool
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
	case roll == 4 && s.hasRecipes && t.stage == 0:
		step.At, step.Next, step.Cookies = s.url()+"/moved", message.NeedFetch, []message.Cookie{{ID: t.url, Sealed: []byte("x")}}
		if j.onStep(t.id, step, now) == nil {
			return
		}
		step = &message.Step{}
	case roll == 3 && s.IntN(4) == 0:
		status, step.SignedOut = tasks.StatusError, true
	case roll == 1:
		status, step.Links = tasks.StatusBlocked, nil
	case j.classOf(parseCanonical(t.url)) == classPage:
		s.pages++
	}
	j.onStep(t.id, step, now)
	tally := &store.Tally{Status: status, Via: tasks.ViaRecipe, Data: []byte(`{"a":1}`)}
	if s.hasRecipes && t.reread == nil {
		tally.Trust = []*message.Trust{{ReadBy: "r"}, {ReadBy: "r"}, {Vouches: "r"}, {ReadBy: "q"}, {Retires: "q"}}[s.IntN(5)]
		tally.Trust.Fetched, tally.Traits.Repeats = int64(t.order), []string{"", "", "ab"}[s.IntN(3)]
	}
	j.onResult(t.id, tally)
}

func (s *randomSite) job() tasks.Job {
	return tasks.Job{
		Kind: tasks.KindMap, URLs: []string{"https://a.example/", "https://a.example/p/0"}[:1+s.IntN(2)],
		Limit:   []*int{new(0), new(1), new(5), new(40)}[s.IntN(4)],
		Depth:   []*int{nil, new(1), new(3)}[s.IntN(3)],
		Sitemap: []tasks.SitemapUse{tasks.SitemapInclude, tasks.SitemapOnly, tasks.SitemapSkip}[s.IntN(3)],
		Include: [][]string{nil, {"/p/**"}}[s.IntN(2)],
		Session: []tasks.Session{tasks.SessionJob, tasks.SessionPage}[s.IntN(2)],
		Search:  []string{"", "list"}[s.IntN(2)],
	}
}

func TestEveryCrawlEndsAndKeepsItsLimit(t *testing.T) {
	t.Parallel()
	for seed := range uint64(300) {
		site := &randomSite{Rand: rand.New(rand.NewPCG(seed, 1))}
		spec := site.job()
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
		if left := s.postponed.len() + s.reserve.len() + len(s.sitemaps); left > 0 || *spec.Limit > 0 && site.pages > *spec.Limit {
			t.Errorf("seed %d: %d pages under the limit %d, and %d links unaccounted for", seed, site.pages, *spec.Limit, left)
		}
	}
}
