package dispatcher

import (
	"context"
	"slices"

	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// minUses is how many pages a recipe must have read for a job to get an audit
	// at the job's end. For a single page it would double the requests, and save no call.
	minUses = 2
	// maxAuditTries is how many pages are tried for one such audit, if they show nothing either way.
	maxAuditTries = 3
)

// A recipeResult is a result that a recipe gave, with what it takes to read its page again.
type recipeResult struct {
	task *task
	done *done
}

// corrections is the account of a job's results that may be wrong. Like the rest
// of a job, it follows from the journal.
type corrections struct {
	stretches  queue.Stretches[recipeResult]
	uses       map[string]int // by recipe, the pages that it has read
	auditTries map[string]int // by recipe, the audits of its last stretch that have shown nothing
	doubted    map[string]int // by recipe, its results that have been put in doubt

	due      []recipeResult   // in doubt, and with no task yet
	replaces map[taskID]*done // by the task that reads a page again, the result that it is to replace
	replaced []taskID         // the tasks whose results have been replaced
	removed  int              // how many of those this term has taken out of the record
}

func newCorrections() corrections {
	return corrections{uses: map[string]int{}, auditTries: map[string]int{}, doubted: map[string]int{}, replaces: map[taskID]*done{}}
}

// noteResult follows a task's result. It returns the result that this one replaces, or nil.
func (c *corrections) noteResult(t *task, d *done) (replaced *done) {
	if d.Standing != nil {
		if d.Standing.ReadBy != "" {
			c.uses[d.Standing.ReadBy]++
		}
		_, doubted := c.stretches.Add(d.Standing, recipeResult{t, d})
		c.doubt(doubted)
	}
	replaced = c.replaces[t.id]
	if replaced != nil {
		delete(c.replaces, t.id)
		c.replaced = append(c.replaced, replaced.Task)
	}
	return replaced
}

// noteAudit follows the end of an audit of a recipe's last stretch.
func (c *corrections) noteAudit(recipe string, d *done) {
	if d.Audit.Retires != "" {
		c.doubt(c.stretches.Retire(d.Audit.Retires))
	}
	switch {
	case d.Suspects:
		c.doubt(c.stretches.Take(recipe))
	case d.Audit.Settled:
		c.stretches.Take(recipe)
	default:
		c.auditTries[recipe]++
	}
}

// doubt puts the latest results first. They are the likeliest to show what is wrong.
func (c *corrections) doubt(results []recipeResult) {
	for _, r := range slices.Backward(results) {
		c.doubted[r.done.Standing.ReadBy]++
		c.replaces[r.task.id.correction()] = r.done
		c.due = append(c.due, r)
	}
}

// summarize gives a summary's doubts their counts.
func (c *corrections) summarize(s *tasks.Summary) {
	for i := range s.Doubts {
		s.Doubts[i].Results = c.doubted[s.Doubts[i].Recipe]
	}
}

// correct makes a task for each result that has been put in doubt.
func (j *job) correct() {
	for _, r := range j.corrections.due {
		j.reread(r.task, r.task.id.correction(), &added{Class: classCorrection})
	}
	j.corrections.due = nil
}

// auditLastStretches makes a task for each recipe that has read pages since its
// last passed audit. Nothing else would check those before the job ends.
func (j *job) auditLastStretches() {
	if j.spec.Audit != nil && *j.spec.Audit == 0 {
		return
	}
	c := &j.corrections
	for _, recipe := range c.stretches.Recipes() {
		results, tries := c.stretches.Unaudited(recipe), c.auditTries[recipe]
		if c.uses[recipe] >= minUses && tries < min(maxAuditTries, len(results)) {
			last := results[len(results)-1-tries].task
			j.reread(last, last.id.audit(), &added{Class: classAudit, Recipe: recipe})
		}
	}
}

// reread completes and decides a, which makes a task for the page of a closed one.
func (j *job) reread(closed *task, id taskID, a *added) {
	if _, made := j.tasks[id]; made {
		return // before the journal was replayed
	}
	a.Site, a.Root, a.Depth = closed.origin.site.name, closed.origin.root, int(closed.depth)
	a.Tasks = []newTask{{id.String(), closed.url, closed.anchor}}
	j.decide(change{Add: a})
}

// rereadOf returns what the one task of a is to know of why it reads its page again.
func (j *job) rereadOf(a *added) *queue.Reread {
	if a.Class == classAudit {
		return &queue.Reread{Audits: a.Recipe}
	}
	id := a.Tasks[0].id()
	corrections := id - j.idOf(parseCanonical(a.Tasks[0].url()))
	return &queue.Reread{Corrects: (id - 1).String(), ModelOnly: corrections >= queue.MaxCorrections}
}

// onAudit takes in the end of an audit of a recipe's last stretch.
func (j *job) onAudit(t *task, step *queue.Step) {
	if step.Doubt != nil {
		j.decide(change{Doubt: step.Doubt})
	}
	j.decide(change{Done: &done{Task: t.id, Audit: step.Audit, Suspects: step.Doubt != nil && step.Doubt.Recipe == t.audits()}})
	j.correct()
}

// removeReplaced takes the results that have been corrected out of the record. The
// journal must have their corrections, since a new term would not find them again.
func (t *term) removeReplaced(ctx context.Context, j *job) error {
	for c := &j.corrections; c.removed < len(c.replaced); c.removed++ {
		if err := t.Queue.RemoveResult(ctx, j.spec.ID, c.replaced[c.removed].String()); err != nil {
			return err
		}
	}
	return nil
}
