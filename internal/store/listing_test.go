package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// The jobs are started, ended and removed behind the listing's back, and their ids are used again.
func TestASearchAgreesWithAPlainListOfTheJobs(t *testing.T) {
	t.Parallel()
	q, ctx, random := setup(t), t.Context(), rand.New(rand.NewPCG(1, 2))
	type job struct {
		id, name, url string
		status        tasks.Status
	}
	jobs := []*job{{id: "a", status: tasks.StatusRunning}} // newest first
	for round := range 120 {
		id := fmt.Sprint("j", random.IntN(12))
		switch i := slices.IndexFunc(jobs, func(j *job) bool { return j.id == id }); {
		case i < 0:
			added := &job{id, fmt.Sprint("Name", random.IntN(3)), fmt.Sprintf("https://Site%d.example/", random.IntN(3)), tasks.StatusRunning}
			spec := &tasks.Job{ID: id, Name: added.name, Kind: tasks.KindScrape}
			testkit.Check(t, q.Jobs.Put(ctx, &message.JobRecord{Spec: spec, FirstURL: added.url}))
			jobs = slices.Insert(jobs, 0, added)
		case jobs[i].status == tasks.StatusRunning:
			testkit.Must(q.Jobs.PutSummary(ctx, &tasks.Summary{Job: id, URL: jobs[i].url, Kind: tasks.KindScrape, Status: tasks.StatusDone, Complete: true}))
			jobs[i].status = tasks.StatusDone
		default:
			testkit.Check(t, q.Conn.Purge(ctx, streams.TopicJob.Subject(id)))
			testkit.Check(t, q.Conn.Purge(ctx, streams.TopicOut.Subject(id, ">")))
			jobs = slices.Delete(jobs, i, i+1)
		}
		if random.IntN(2) == 0 {
			continue
		}

		filter := JobFilter{
			Text:   []string{"", "SITE1", "name2", "j1"}[random.IntN(4)],
			Status: []tasks.Status{"", tasks.StatusRunning, tasks.StatusDone}[random.IntN(3)],
			Limit:  1 + random.IntN(5),
		}
		want, got := []string{}, []string{}
		for _, j := range jobs {
			hasText := strings.Contains(strings.ToLower(j.id+" "+j.name+" "+j.url), strings.ToLower(filter.Text))
			if hasText && (filter.Status == "" || filter.Status == j.status) {
				want = append(want, fmt.Sprint(j.id, j.url, j.status))
			}
		}
		for hasMore := true; hasMore; filter.Offset += filter.Limit {
			page, total, err := q.Jobs.Search(ctx, filter)
			testkit.Check(t, err)
			for _, listed := range page {
				got = append(got, fmt.Sprint(listed.Job, listed.URL, listed.Status))
			}
			hasMore = filter.Offset+filter.Limit < total
		}
		testkit.Equal(t, fmt.Sprintf("round %d, %+v", round, filter), got, want)
	}
	testkit.Equal(t, "outlines", len(testkit.Must(q.Jobs.Outlines(ctx))), len(jobs))
}
