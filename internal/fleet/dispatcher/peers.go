package dispatcher

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/store/message"
)

// A site is all in one part of its job, so its limit, depths and cookies need no word between shards. But its
// links and redirects may lead to a domain of another part. A task for such a page waits until that part,
// which has seen the domain's own links, grants it the page's id. So a page still gets only one task.

// askAgainAfter is how long a part waits for an answer. A part that is starting drops what it is asked.
const askAgainAfter = time.Second

// peers is a part's business with the other parts of its job.
type peers struct {
	wanted  map[taskID]*want // by the id of the page; this follows from the journal
	unasked []taskID
	replies map[int]*message.PeerNote // by shard, those that wait for the journal
}

// A want is a task's wait for a grant.
type want struct {
	task  *task
	owner int
	asked time.Time
}

// A loan sets ids aside for another part. It is a stored format.
type loan struct {
	To  int      `json:"to"`
	IDs []taskID `json:"ids"`
}

func loanMark(id taskID) string { return "loan " + id.String() }

// wantIfForeign has a task wait for the page with an id, if its URL belongs to another part.
func (j *job) wantIfForeign(t *task, id taskID, url string) {
	s := t.origin.site
	if !j.record.IsSplit() || s.rows != nil { // a row's ids are its own
		return
	}
	if _, host, _ := strings.Cut(originOf(url), "://"); host == s.host {
		return
	}
	if owner := j.record.PartFor(domainOf(parseCanonical(url))); owner != j.shard {
		t.awaitsGrant, j.peers.wanted[id] = true, &want{task: t, owner: owner}
		j.peers.unasked = append(j.peers.unasked, id)
	}
}

// endWant follows the end of a task that was denied its page. It has then not been there.
func (j *job) endWant(t *task) {
	delete(j.peers.wanted, t.id)
	if t.at != "" {
		delete(j.peers.wanted, t.idOf(parseCanonical(t.at)))
		t.at, t.scopeAt = "", ""
	}
}

func (j *job) applyGrants(ids []taskID) {
	for _, id := range ids {
		if w := j.peers.wanted[id]; w != nil {
			delete(j.peers.wanted, id)
			w.task.awaitsGrant = false
			j.place(w.task)
		}
	}
}

func (j *job) applyLoan(lent *loan) {
	for _, id := range lent.IDs {
		j.see(id, nil)
		j.spill.mark(loanMark(id), strconv.Itoa(lent.To))
	}
	j.spill.links += len(lent.IDs)
	j.spill.work += len(lent.IDs)
}

// onPeerNote takes in another part's question or answer. Either may come twice.
func (l *leader) onPeerNote(ctx context.Context, j *job, note *message.PeerNote) error {
	j.answerPeer(note)
	var granted []taskID
	for _, text := range note.Granted {
		if id := parseTaskID(text); j.peers.wanted[id] != nil {
			granted = append(granted, id)
		}
	}
	if len(granted) > 0 {
		j.decide(change{Granted: granted})
	}
	for _, text := range note.Denied {
		id := parseTaskID(text)
		switch w := j.peers.wanted[id]; {
		case w == nil || j.hasReported:
		case w.task.id == id:
			j.decide(change{Done: &done{Task: id, Yielded: true}})
			j.advance(w.task.origin.site)
		default:
			if err := l.putDuplicate(ctx, j, redirectedDuplicate(w.task, w.task.at)); err != nil {
				return err
			}
		}
	}
	return nil
}

// answerPeer grants the ids that nobody has had, and those that the asker has been granted before.
func (j *job) answerPeer(note *message.PeerNote) {
	if len(note.Wanted) == 0 {
		return
	}
	reply := j.peers.replies[note.From]
	if reply == nil {
		reply = &message.PeerNote{From: j.shard}
		j.peers.replies[note.From] = reply
	}
	lent := &loan{To: note.From}
	for _, text := range note.Wanted {
		switch id := parseTaskID(text); {
		case !j.hasSeen(id):
			lent.IDs, reply.Granted = append(lent.IDs, id), append(reply.Granted, text)
		case j.spill.markOf(loanMark(id)) == strconv.Itoa(note.From):
			reply.Granted = append(reply.Granted, text)
		default:
			reply.Denied = append(reply.Denied, text)
		}
	}
	if len(lent.IDs) > 0 {
		j.decide(change{Loan: lent})
	}
}

// askAgain has the questions repeated that have had no answer.
func (p *peers) askAgain(now time.Time) {
	for id, w := range p.wanted {
		if now.Sub(w.asked) > askAgainAfter {
			p.unasked = append(p.unasked, id)
		}
	}
}

// takeNotes returns, by shard, the answers and questions that are to be sent. The journal must have the job's changes.
func (j *job) takeNotes(now time.Time) map[int]*message.PeerNote {
	p := &j.peers
	if len(p.replies)+len(p.unasked) == 0 {
		return nil
	}
	notes := p.replies
	for _, id := range p.unasked {
		w := p.wanted[id]
		if w == nil || w.asked.Equal(now) || j.halt != nil {
			continue
		}
		if notes[w.owner] == nil {
			notes[w.owner] = &message.PeerNote{From: j.shard}
		}
		notes[w.owner].Wanted, w.asked = append(notes[w.owner].Wanted, id.String()), now
	}
	p.replies, p.unasked = map[int]*message.PeerNote{}, nil
	return notes
}

func (l *leader) sendPeerNotes(ctx context.Context, j *job) error {
	for shard, note := range j.takeNotes(time.Now()) {
		if err := l.dispatch.Shard(shard).PutPeerNote(ctx, j.spec.ID, *note); err != nil {
			return err
		}
	}
	return nil
}
