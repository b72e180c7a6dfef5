package dispatcher

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"net/url"
	"strconv"

	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A task is an open task. There may be millions, so it is kept small.
type task struct {
	id          taskID
	url, anchor string
	origin      *origin
	depth       int32
	order       int32 // its position among the job's tasks, in the order in which they were made

	// The job's tasks share their progress until they make some.
	*progress

	lane *lane // where the scheduler has it, if it does
	line *line // where a large job has it until it is released, if it does

	isInTail    bool // its line has yet to hand it on
	awaitsGrant bool // its page belongs to another part of the job
}

// progress is how far a task has come.
type progress struct {
	at      string
	scopeAt string // what sets the scope of a start URL's links, if that is not at
	stage   int
	need    message.Need
	tries   message.Tries
	pause   pause
	reread  *message.Reread // nil unless the job has read the page before
}

// audits returns the recipe whose last unaudited results the task audits, or "".
func (t *task) audits() string {
	if t.reread == nil {
		return ""
	}
	return t.reread.Audits
}

func (t *task) isSitemap() bool { return t.need == message.NeedSitemap }

// touchesSite reports whether the task's present stage makes requests to its site.
func (t *task) touchesSite() bool {
	if t.job().spec.ReadsArchive() {
		return false
	}
	if t.need == message.NeedModel {
		return t.job().spec.Kind == tasks.KindAgent
	}
	return t.need != message.NeedListing && t.need != message.NeedReading && t.need != message.NeedComparing
}

func (t *task) job() *job { return t.origin.site.job }

func (t *task) target() string { return cmp.Or(t.at, t.url) }

func (t *task) ticket() message.Ticket {
	j := t.job()
	ticket := message.Ticket{
		Stage: t.stage, Need: t.need, Position: int(t.order), Tries: t.tries,
		Receipt: j.record.Receipt, Shard: j.shard, Folding: j.keeper.isFolding,
	}
	ticket.Task = message.Task{
		Job: j.spec.ID, ID: t.id.String(), URL: t.url, Site: t.origin.site.host, Root: cmp.Or(t.origin.root, t.url),
		Depth: int(t.depth), At: t.at, Anchor: t.anchor,
	}
	if rows := t.origin.rows; rows != nil {
		ticket.Row, ticket.FailedRows = &rows.Row, failedRowsBefore(t)
	}
	if t.reread != nil {
		ticket.Reread = *t.reread
	}
	return ticket
}

// A taskID is a task's id as a number, which takes a quarter of the memory. A
// page's is a digest. A sitemap's is a count, and 0 is no task's.
type taskID uint64

func (j *job) idOf(u *url.URL) taskID { return j.idFor(nil, u) }

// idFor returns the id of the task for u of some rows, which may be nil.
func (j *job) idFor(rows *rowGroup, u *url.URL) taskID {
	return parseTaskID(urlscope.RowTaskID(j.spec, rows.key(), u))
}

// idOf returns the id that a task for u would have if it descended from t.
func (t *task) idOf(u *url.URL) taskID { return t.job().idFor(t.origin.rows, u) }

// parseTaskID returns 0 for what is not an id.
func parseTaskID(text string) taskID {
	id, err := strconv.ParseUint(text, 16, 64)
	if err != nil {
		return 0
	}
	return taskID(id)
}

// correction returns the id of the task that replaces this one's result.
func (id taskID) correction() taskID { return parseTaskID(message.CorrectionID(id.String())) }

// audit returns the id of the task that audits a recipe on this one's page. It is past those of any correction.
func (id taskID) audit() taskID { return id + message.MaxCorrections + 1 }

func (id taskID) String() string {
	return hex.EncodeToString(binary.BigEndian.AppendUint64(nil, uint64(id)))
}

func (id taskID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

func (id *taskID) UnmarshalText(text []byte) error {
	*id = parseTaskID(string(text))
	return nil
}
