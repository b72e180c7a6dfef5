package export

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A finding is what a result says of whether its page is still there.
type finding uint8

const (
	pageUnknown  finding = iota // it failed, or was skipped
	pageRead                    // its file is current
	pageMissing                 // the site answers 404 or 410
	pageUnwanted                // a recrawl found it removed in another way, which may hold for this job alone
)

func findingOf(r *tasks.Result) finding {
	isMissing := r.HTTPStatus == http.StatusNotFound || r.HTTPStatus == http.StatusGone
	switch {
	case r.Status == tasks.StatusDone:
		return pageRead
	case isMissing && r.Error != nil && (r.Error.Code == tasks.CodeHTTPStatus || r.Error.Code == tasks.CodeRemoved):
		return pageMissing
	case r.Change == tasks.ChangeRemoved:
		return pageUnwanted
	}
	return pageUnknown
}

// A hiding says whether a result may have kept a crawl from pages that are still there.
type hiding uint8

const (
	hidesNothing    hiding = iota
	hidesIfOnceRead        // a page that is always refused, or that has always led elsewhere, never had links to lose
	hidesLinks
)

func hidingOf(r *tasks.Result) hiding {
	switch {
	case r.Partial != nil:
		return hidesLinks
	case r.Status == tasks.StatusDone || r.Change == tasks.ChangeRemoved:
		return hidesNothing
	case r.Status == tasks.StatusSkipped:
		if r.Error != nil && slices.Contains([]tasks.Code{tasks.CodeNotIncluded, tasks.CodeNotFound, tasks.CodeNoMatch}, r.Error.Code) {
			return hidesNothing // its links were followed
		}
		return hidesIfOnceRead
	case r.Depth == 0:
		return hidesLinks
	case findingOf(r) == pageMissing:
		return hidesNothing
	case r.Status == tasks.StatusBlocked:
		return hidesIfOnceRead
	}
	return hidesLinks
}

// Pruned is what [Tree.Prune] has done.
type Pruned struct {
	Removed []string // paths
	Edited  []string // the paths of files that stay, though their pages are gone
	// Withheld says why files were left that might have been removed, if any were.
	Withheld string
}

// Prune removes the files that this job has written before, and whose pages are gone. Call it after the
// last Write and before Close. summary is nil unless all of the job's results have been written.
func (t *Tree) Prune(summary *tasks.Summary) (Pruned, error) {
	var pruned Pruned
	if !IsWhole(summary) || summary.RetryOf != "" {
		pruned.Withheld = "Nothing was pruned, since the run is not complete or read no page."
		return pruned, nil
	}
	if err := t.settle(); err != nil {
		return pruned, err
	}
	t.manifest.forgetMissing(t.dir)
	gone, unreached, total := t.absentPages(summary)
	if reason := t.doubt(summary, len(unreached), total); reason != "" && len(unreached) > 0 {
		pruned.Withheld = fmt.Sprintf("Pages that this run did not reach, and whose files stay: %d. They may still be there, since %s. "+
			"With --since, a crawl asks the site for each.", len(unreached), reason)
		unreached = nil
	}
	for _, e := range slices.Concat(gone, unreached) {
		v := t.visits[e.File]
		isMissing := v != nil && v.finding == pageMissing
		if !isMissing && len(e.Jobs) > 1 {
			delete(e.Jobs, t.opts.Coverage) // another job still has the page
			continue
		}
		if err := t.removePage(e, &pruned); err != nil {
			return pruned, err
		}
	}
	return pruned, nil
}

// absentPages returns those of the job's pages that are known to be gone, those of
// which this run has no result, and how many pages the job has in all.
func (t *Tree) absentPages(summary *tasks.Summary) (gone, unreached []*entry, total int) {
	for _, e := range t.manifest.sorted() {
		if !e.isOf(t.opts.Coverage) {
			continue
		}
		total++
		v := t.visits[e.File]
		switch {
		case e.Jobs[t.opts.Coverage].After(summary.Submitted): // these results are older than the file
		case v == nil:
			unreached = append(unreached, e)
		case v.finding == pageMissing || v.finding == pageUnwanted:
			gone = append(gone, e)
		}
	}
	return gone, unreached, total
}

// doubt returns why the pages that a whole run did not reach may still be on the site, or "".
func (t *Tree) doubt(summary *tasks.Summary, unreached, total int) string {
	isLimited := summary.Dropped[tasks.DropLimit] > 0
	lacksSitemap := false
	for _, site := range summary.Sites {
		lacksSitemap = lacksSitemap || len(site.SitemapErrors) > 0
		isLimited = isLimited || site.LimitReached
	}
	switch {
	case isLimited:
		return "limit cut the crawl short"
	case lacksSitemap:
		return "a sitemap could not be read"
	case summary.Dropped[tasks.DropDepth] > 0:
		return "depth left links out"
	case summary.Dropped[tasks.DropTrap] > 0:
		return "links were left out as a trap"
	}
	for _, name := range slices.Sorted(maps.Keys(t.visits)) {
		v := t.visits[name]
		mayHaveBeenRead := t.opts.Narrowed || t.manifest.pages[name] != nil
		if v.hidesLinks == hidesLinks || v.hidesLinks == hidesIfOnceRead && mayHaveBeenRead {
			return v.url + " was not read in full, and may link to them"
		}
	}
	const few = 10
	onlyOneIsLeft := total-unreached <= 1
	if 2*unreached > total && (unreached > few || onlyOneIsLeft) {
		return "they are most of the job's pages, as when a site shows a notice in place of its start page"
	}
	return ""
}

// removePage removes those of a page's files that are as Trawl wrote them. The others are the user's from now on.
func (t *Tree) removePage(e *entry, pruned *Pruned) error {
	remove := func(name string, isUnedited bool) error {
		if !isUnedited {
			pruned.Edited = append(pruned.Edited, t.dir.pathOf(name))
			return nil
		}
		if err := t.dir.remove(name); err != nil {
			return fmt.Errorf("cannot remove %q: %w", t.dir.pathOf(name), err)
		}
		pruned.Removed = append(pruned.Removed, t.dir.pathOf(name))
		return nil
	}
	content, _ := t.dir.read(e.File)
	isUnedited := isIntact(content) && belongsAt(content, e.File)
	for _, ending := range []string{screenshotEnding, pdfEnding} {
		attachment, _ := t.dir.read(e.File + ending)
		if !isUnedited || attachment == nil || e.Attachments[ending] == "" {
			continue
		}
		if err := remove(e.File+ending, checksumOf(attachment) == e.Attachments[ending]); err != nil {
			return err
		}
	}
	if err := remove(e.File, isUnedited); err != nil {
		return err
	}
	delete(t.manifest.pages, e.File)
	return nil
}
