package dispatcher

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"net/url"

	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/internal/job/rowset"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// maxGroup is how many rows share one fetch. The dispatcher does nothing else while it copies a result to them.
	maxGroup = 1000
	// rowKeySeparator comes between the host and the key in the name of a row's site.
	rowKeySeparator = " "
)

// A rowGroup is a row, and the later rows that ask the same of the same URL. They share
// their tasks, and each twin gets a copy of each result. It is a stored format.
type rowGroup struct {
	tasks.Row
	Twins []tasks.Row `json:"twins,omitempty"`
}

// A twin adds a row to the group of a start URL's task.
type twin struct {
	Task taskID    `json:"task"`
	Row  tasks.Row `json:"row"`
}

// key returns "" for a nil group.
func (g *rowGroup) key() string {
	if g == nil {
		return ""
	}
	return g.Key
}

// copiesOf returns the ids of the twins' copies of a task's result. g may be nil.
func (g *rowGroup) copiesOf(id taskID) (copies []taskID) {
	if g == nil {
		return nil
	}
	for _, row := range g.Twins {
		copies = append(copies, id.copyFor(row.Number))
	}
	return copies
}

// copyFor returns the id of a row's copy of this task's result. It is a sum, so that the
// copy of a correction has the next id, as the correction has.
func (id taskID) copyFor(row int) taskID {
	sum := sha256.Sum256(fmt.Appendf(nil, "row %d", row))
	return id + taskID(binary.BigEndian.Uint64(sum[:]))
}

// originFor returns the origin of the tasks that a adds to a site. A row's crawl is a site
// of its own, with its own limit. The rows of any other job share their host's.
func (j *job) originFor(s *site, a *added) *origin {
	if a.Rows == nil {
		return s.origin(a.Root)
	}
	rows := new(*a.Rows) // twins join it while a may have yet to be written
	j.lastRow = max(j.lastRow, rows.Number)
	if !j.spec.FollowsLinks() {
		return &origin{site: s, rows: rows}
	}
	s.rows = rows
	return s.origin(a.Root)
}

func (j *job) addTwin(t *twin) {
	if first := j.taskOfChange(t.Task); first != nil {
		first.origin.rows.Twins = append(first.origin.rows.Twins, t.Row)
	}
	j.lastRow = t.Row.Number
}

func (j *job) countNoURL(row int) {
	j.summary.Tasks++
	j.summary.Counts[tasks.StatusSkipped]++
	j.lastRow = row
}

// countCopies is countResult for the twins' copies of a result.
func (j *job) countCopies(t *task, d *done, sign int) {
	if rows := t.origin.rows; rows != nil && len(rows.Twins) > 0 {
		copied := *d
		copied.Reading, copied.Pages = nil, 0
		j.countResult(t.origin.site, &copied, sign*len(rows.Twins))
	}
}

// copyToTwins gives the rows that share a task their results. It comes before the
// journal has the task's end, so that a new leader finishes what a crash has cut short.
func copyToTwins(ctx context.Context, j *job, id taskID) error {
	t := j.task(id)
	if t == nil || t.origin.rows == nil || len(t.origin.rows.Twins) == 0 {
		return nil
	}
	idOf := func(task string, row int) string { return parseTaskID(task).copyFor(row).String() }
	return j.log.CopyResult(ctx, id.String(), t.origin.rows.Twins, idOf)
}

// checkRows returns why a new job's rows do not fit it, if it has any. It notes what it has found in the record.
func checkRows(record *message.JobRecord, rows rowset.Rows) (refusal, err error) {
	if !record.Spec.HasRows() || record.Spec.RetryOf != "" { // a retry takes its rows from the earlier job's journal
		return nil, nil
	}
	survey, err := rowset.Check(record.Spec, rows)
	if errors.As(err, new(*tasks.Error)) {
		return err, nil
	}
	record.Rows, record.URLColumn = survey.Count, survey.URLColumn
	return nil, err
}

// checkRetryOfRows returns why a job cannot be a retry of an earlier one, if either has rows.
func (l *leader) checkRetryOfRows(ctx context.Context, retry, earlier *message.JobRecord) (refusal, err error) {
	refusal = lineage.CheckSameRows(retry.Spec, earlier.Spec)
	if refusal != nil || !retry.Spec.HasRows() {
		return refusal, nil
	}
	retry.Rows, retry.URLColumn = earlier.Rows, earlier.URLColumn
	if !retry.Spec.MayWrite() {
		return nil, nil
	}
	jobs, refusal, err := l.earlierJobs(ctx)
	if refusal != nil || err != nil {
		return refusal, err
	}
	return lineage.CheckFirstRetry(retry.Spec, jobs), nil
}

// A rowAdmission makes the first tasks of a job with rows.
type rowAdmission struct {
	*leader
	job *job

	alike   map[taskID]int  // by the id of the first, how many rows so far ask the same of one URL
	skipped []*tasks.Result // not yet stored
	bytes   int             // of the rows that are not yet in the journal
}

// startRows makes a task or a result for each row. After a crash, it passes over those that the journal has.
func (l *leader) startRows(ctx context.Context, j *job, rows rowset.Rows) error {
	const maxEntryBytes = 1 << 20
	if !j.spec.HasRows() || j.spec.RetryOf != "" {
		return nil
	}
	a := &rowAdmission{leader: l, job: j, alike: map[taskID]int{}}
	for row, err := range rows {
		if err == nil {
			err = a.admit(row)
		}
		if err == nil && (len(j.pending) >= startSlice || a.bytes >= maxEntryBytes) {
			err = a.flush(ctx)
		}
		if err != nil {
			return err
		}
	}
	return a.Store.Results.PutAll(ctx, a.skipped, store.Notes{Shard: a.shard})
}

// flush ends a slice. It stores the results of skipped rows before the journal says that they have them.
func (a *rowAdmission) flush(ctx context.Context) error {
	if err := a.Store.Results.PutAll(ctx, a.skipped, store.Notes{Shard: a.shard}); err != nil {
		return err
	}
	a.skipped, a.bytes = nil, 0
	return a.endSlice(ctx, a.job)
}

func (a *rowAdmission) admit(row rowset.Row) error {
	j := a.job
	cells, err := row.Cells()
	if err != nil {
		return err
	}
	a.bytes += len(row.Input)
	start, noURL := row.Start(j.spec, cells, j.record.URLColumn)
	if noURL != nil {
		a.skip(row, noURL)
		return nil
	}
	if j.record.IsSplit() && j.record.PartFor(domainOf(start)) != j.shard {
		return nil
	}
	group, isFirst := a.groupOf(start, cells)
	group.Number, group.Input = row.Number, row.Input
	id := j.idFor(group, start)
	switch {
	case row.Number <= j.lastRow:
	case !isFirst:
		j.decide(change{Twin: &twin{id, group.Row}})
	default:
		add := &added{Site: start.Host, Class: j.classOf(start), Rows: group, Tasks: []newTask{{id.String(), start.String()}}}
		if j.spec.FollowsLinks() {
			add.Site, add.Root = start.Host+rowKeySeparator+group.Key, start.String()
		}
		j.decide(change{Add: add})
	}
	return nil
}

func (a *rowAdmission) skip(row rowset.Row, cause error) {
	if row.Number <= a.job.lastRow || a.shard != a.job.record.AllParts()[0] {
		return
	}
	task := message.Task{
		Job: a.job.spec.ID, ID: taskID(0).copyFor(row.Number).String(), Row: &tasks.Row{Number: row.Number, Input: row.Input},
	}
	result := message.NewResult(&message.Ticket{Task: task})
	result.Fail(cause)
	a.skipped = append(a.skipped, result)
	a.job.decide(change{NoURL: row.Number})
}

// groupOf returns a group with the key of the next row, and whether that row is the group's first.
// Two equal orders are two orders, so rows that may write share nothing.
func (a *rowAdmission) groupOf(start *url.URL, cells tasks.Pairs) (_ *rowGroup, isFirst bool) {
	spec := a.job.spec
	var asked []string
	for _, name := range spec.Batch.Asked {
		asked = append(asked, name, cells[name])
	}
	if spec.FollowsLinks() {
		asked = append(asked, weburl.Key(start, spec.IgnoreQuery))
	}
	size := maxGroup
	if spec.MayWrite() {
		size = 1
	}
	first := a.job.idFor(groupWithKey(asked, 0), start)
	earlier := a.alike[first]
	a.alike[first]++
	return groupWithKey(asked, earlier/size), earlier%size == 0
}

// groupWithKey returns the nth group of rows that ask the same. If they ask only for
// their page, the first has no key, and so the ids that a job without rows has.
func groupWithKey(asked []string, nth int) *rowGroup {
	group := &rowGroup{}
	if len(asked) > 0 || nth > 0 {
		group.Key = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%d %q", nth, asked)))
	}
	return group
}
