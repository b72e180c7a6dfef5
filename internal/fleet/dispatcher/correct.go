package dispatcher

import (
	"cmp"
	"context"
	"slices"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxAuditTries is how many pages are tried for the audit of a recipe's last unaudited results, if they show nothing either way.
const maxAuditTries = 3

// A recipeResult is a result that a recipe gave, with what it takes to read its page again.
type recipeResult struct {
	task *task
	done *done
}

// corrections is the account of a job's results that may be wrong. Like the rest
// of a job, it follows from the journal.
type corrections struct {
	unaudited  message.Unaudited[recipeResult]
	failures   map[string]*tasks.Error // by recipe, why the last of those audits failed, if it did
	auditTries map[string]int          // by recipe, the audits of its last unaudited results that have shown nothing
	doubted    map[string]int          // by recipe, its results that have been put in doubt

	due      []recipeResult   // in doubt, and with no task yet
	replaces map[taskID]*done // by the task that reads a page again, the result that it is to replace
	replaced []taskID         // the tasks whose results have been replaced, and may still be in the record
}

func newCorrections() corrections {
	return corrections{
		failures:   map[string]*tasks.Error{},
		auditTries: map[string]int{},
		doubted:    map[string]int{},
		replaces:   map[taskID]*done{},
	}
}

// noteResult follows a task's result. It returns the result that this one replaces, or nil.
func (c *corrections) noteResult(t *task, d *done) (replaced *done) {
	if d.Trust != nil {
		_, doubted := c.unaudited.Add(d.Trust, recipeResult{t, d})
		c.doubt(doubted)
	}
	replaced = c.replaces[t.id]
	if replaced != nil {
		delete(c.replaces, t.id)
		c.replaced = append(c.replaced, replaced.Task)
		c.replaced = append(c.replaced, t.origin.rows.copiesOf(replaced.Task)...)
	}
	return replaced
}

// noteTask follows the making of a task, which may be the correction that is due next.
func (c *corrections) noteTask(id taskID) {
	if len(c.due) > 0 && c.due[0].task.id.correction() == id {
		c.due = c.due[1:]
	}
}

// noteAudit follows the end of an audit of a recipe's last unaudited results.
func (c *corrections) noteAudit(recipe string, d *done) {
	if d.Audit.Retires != "" {
		c.doubt(c.unaudited.Retire(d.Audit.Retires))
	}
	switch {
	case d.Suspects:
		c.doubt(c.unaudited.Take(recipe))
	case d.Audit.Settled:
		c.unaudited.Take(recipe)
	default:
		c.auditTries[recipe]++
		c.failures[recipe] = d.Audit.Failure
	}
}

// triesLeft returns how many more pages may be tried for the audit of a recipe's last unaudited results.
func (c *corrections) triesLeft(recipe string) int {
	return min(maxAuditTries, len(c.unaudited.Results(recipe))) - c.auditTries[recipe]
}

// doubt puts the latest results first. They are the likeliest to show what is wrong.
func (c *corrections) doubt(results []recipeResult) {
	for _, r := range slices.Backward(results) {
		c.doubted[r.done.Trust.ReadBy]++
		c.replaces[r.task.id.correction()] = r.done
		c.due = append(c.due, r)
	}
}

// correct makes a task for each result that has been put in doubt.
func (j *job) correct() {
	for _, r := range j.corrections.due {
		j.reread(r.task, r.task.id.correction(), &added{Class: classCorrection})
	}
	j.corrections.due = nil
}

func (j *job) wantsAudits() bool { return j.spec.Audit == nil || *j.spec.Audit > 0 }

// auditLastStretches makes a task for each recipe that has read pages since its
// last passed audit. Nothing else would check those before the job ends.
func (j *job) auditLastStretches() {
	// For a job of one page, the recipe would then save no call.
	if !j.wantsAudits() || j.seen == 1 && !j.record.IsSplit() {
		return
	}
	c := &j.corrections
	for _, recipe := range c.unaudited.Recipes() {
		if c.triesLeft(recipe) > 0 {
			results := c.unaudited.Results(recipe)
			last := results[len(results)-1-c.auditTries[recipe]]
			audit := &added{Class: classAudit, Recipe: recipe}
			if last.done.Trust.Kept && !last.done.Earlier {
				audit.PageOf = last.task.id
			}
			j.reread(last.task, last.task.id.audit(), audit)
		}
	}
}

// concludeAudits counts the results of an ended job that no audit has vouched
// for. If that is because an audit failed, the job has lost work.
func (j *job) concludeAudits(a *account) {
	if !j.wantsAudits() {
		return
	}
	c := &j.corrections
	for _, recipe := range c.unaudited.Recipes() {
		a.Counts.Unaudited += len(c.unaudited.Results(recipe))
		if failure := c.failures[recipe]; failure != nil {
			a.Losses.AddTask(failure.Code, "the recipe "+recipe+" could not be audited: "+failure.Message)
		}
	}
}

// reread completes and decides a, which makes a task for the page of a closed one.
func (j *job) reread(closed *task, id taskID, a *added) {
	if j.hasSeen(id) {
		return // before the journal was replayed
	}
	a.Site, a.Root, a.Depth = closed.origin.site.name, closed.origin.root, int(closed.depth)
	if closed.origin.site.rows == nil {
		a.Rows = closed.origin.rows
	}
	a.Tasks = []newTask{{id.String(), closed.url, closed.anchor}}
	j.decide(change{Add: a})
}

// rereadOf returns what the one task of a is to know of why it reads its page again.
func (j *job) rereadOf(a *added) *message.Reread {
	if a.PageOf != 0 {
		return &message.Reread{Audits: a.Recipe, PageOf: a.PageOf.String()}
	}
	if a.Class == classAudit {
		return &message.Reread{Audits: a.Recipe}
	}
	id := a.Tasks[0].id()
	corrections := id - j.idFor(cmp.Or(a.Rows, j.site(a.Site).rows), parseCanonical(a.Tasks[0].url()))
	return &message.Reread{Corrects: (id - 1).String(), ModelOnly: corrections >= message.MaxCorrections}
}

// onAudit takes in the end of an audit of a recipe's last unaudited results.
func (j *job) onAudit(t *task, step *message.Step) {
	doubt, audit := step.Doubt, step.Audit
	isInconclusive := doubt == nil && !audit.Settled && audit.Failure == nil
	if isInconclusive && j.corrections.triesLeft(t.audits()) == 1 {
		doubt = &tasks.Doubt{Recipe: t.audits(), Reason: "no audit of its last pages could confirm it"}
	}
	if doubt != nil {
		j.decide(change{Doubt: doubt})
	}
	j.decide(change{Done: &done{Task: t.id, Audit: audit, Suspects: doubt != nil && doubt.Recipe == t.audits()}})
	j.correct()
}

// removeReplaced takes the results that have been corrected out of the record. The
// journal must have their corrections, since a new leader would not find them again.
func removeReplaced(ctx context.Context, j *job) error {
	for c := &j.corrections; len(c.replaced) > 0; c.replaced = c.replaced[1:] {
		if err := j.log.RemoveResult(ctx, c.replaced[0].String(), j.keeper.isFolding); err != nil {
			return err
		}
	}
	return nil
}
