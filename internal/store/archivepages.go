package store

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An ArchivedPage is one of the pages that a job with from and no URL reads.
type ArchivedPage struct {
	URL string `json:"url"`
	// FinalURL is set if URL leads elsewhere.
	FinalURL string `json:"final_url,omitempty"`
}

// EachPage passes each the pages of a job's archive, perhaps one more than once. It goes by the job's results,
// since only those tell a page from a sitemap, a download or a duplicate, and under which URL it was asked for.
func (a *Archive) EachPage(ctx context.Context, each func(ArchivedPage)) error {
	finder, removeIndex := a.store.newIndexedFinder()
	defer removeIndex()
	indexed := &Archive{a.part, finder, a.job, a.prefix}
	_, err := a.store.Results.Walk(ctx, a.job, Walk{}, func(m Mark) (bool, error) {
		r, err := a.store.Results.stored(ctx, a.job, m)
		if err != nil {
			return false, err
		}
		for _, visited := range r.Pages {
			if visited.Error == nil {
				each(ArchivedPage{URL: visited.URL})
			}
		}
		if len(r.Pages) > 0 || !hasOwnPage(r) {
			return false, nil
		}
		p, err := indexed.pageOf(ctx, r)
		each(p)
		return false, err
	})
	return err
}

// hasOwnPage reports whether a task has got a page, whatever its job has made of that.
func hasOwnPage(r *tasks.Result) bool {
	if r.HTTPStatus/100 != 2 && r.HTTPStatus != http.StatusNotModified {
		return false
	}
	switch cmp.Or(r.Error, &tasks.Error{}).Code {
	case tasks.CodeDuplicate, tasks.CodeUnsupportedType, tasks.CodeOutOfScope, tasks.CodeChallenge, tasks.CodeSignedOut:
		return false
	default:
		return true
	}
}

func (a *Archive) pageOf(ctx context.Context, r *tasks.Result) (ArchivedPage, error) {
	if r.FinalURL == "" || r.FinalURL == r.URL {
		return ArchivedPage{URL: r.URL}, nil
	}
	first, err := a.Response(ctx, r.URL)
	if first == nil { // the URL holds a credential, which is masked in the archive as it is in the final URL
		return ArchivedPage{URL: r.FinalURL}, err
	}
	return ArchivedPage{r.URL, r.FinalURL}, nil
}

// Gap says why a job's archive may lack pages that the job set out to read. It returns "" if it lacks none.
func (a *Archive) Gap(ctx context.Context, job *tasks.Summary) (string, error) {
	why := job.Incomplete
	switch {
	case job.Complete:
		return "", nil
	case why == nil:
		return fmt.Sprintf("the job %s had not ended", job.Job), nil
	}
	// A page that the model has failed on is in the archive all the same. In a job per site, it would have led to more.
	isModels := func(code tasks.Code) bool { return code == tasks.CodeModel || code == tasks.CodeSchemaMismatch }
	hasAllPages := isModels(why.Code) && why.Sitemaps == 0 && job.Error == nil && job.Per != tasks.PerSite
	if hasAllPages {
		err := a.store.Jobs.EachFailure(ctx, job.Job, func(r *tasks.Result) {
			hasAllPages = hasAllPages && (isModels(r.Error.Code) || !r.Error.LosesWork())
		})
		if hasAllPages || err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("the job %s was incomplete: %.300s", job.Job, why.Message), nil
}

func startsSubject(job string) string { return streams.TopicPage.Subject(job, "starts") }

// PutStarts stores the pages that a job with from and no URL is to choose from.
func (d *Dispatch) PutStarts(ctx context.Context, job string, pages []ArchivedPage) error {
	_, err := d.conn.Write(ctx, startsSubject(job), pages)
	return err
}

// StartsOf returns what PutStarts has stored.
func (d *Dispatch) StartsOf(ctx context.Context, job string) ([]ArchivedPage, error) {
	pages, err := streams.Read[[]ArchivedPage](ctx, d.conn, startsSubject(job))
	if pages == nil {
		return nil, err
	}
	return *pages, nil
}
