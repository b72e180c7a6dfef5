// Package solver owns a script that stands in for the model on MiniWoB's tasks.
//
// It decides from the requests that a model would be sent, and answers with tool calls. It knows how each family
// words its tasks and what its rules are, and has no other access to a page: not to its DOM, its scripts or its seed.
package solver

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"sync"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// Over is what a page says once its episode has ended, well or badly.
const Over = "The episode is over."

var episodeURL = regexp.MustCompile(`(?m)^URL: .*/([\w-]+)\.html\?episode=(\w+)`)

// A Solver holds a conversation for each episode. It is safe for use by several goroutines, and must be closed.
type Solver struct {
	routines  routines
	thesaurus Thesaurus
	closed    chan struct{}
	running   sync.WaitGroup

	mu            sync.Mutex
	conversations map[string]*conversation
}

// A routine does the task of one family.
type routine func(*player)

// routines has a routine for each of some families.
type routines map[string]routine

// find returns a family's routine, or nil. A variant like click-tab-2-hard has the one of click-tab-2.
func (r routines) find(family string) routine {
	for r[family] == nil {
		cut := strings.LastIndex(family, "-")
		if cut < 0 {
			return nil
		}
		family = family[:cut]
	}
	return r[family]
}

// A conversation connects the requests of one episode to the goroutine that runs its routine.
type conversation struct {
	requests   chan *testkit.Request
	replies    chan []call
	transcript testkit.Buffer
}

// New returns a solver that has had no request.
func New(thesaurus Thesaurus) *Solver {
	all := routines{}
	for _, group := range []routines{
		appRoutines(), clickingRoutines(), draggingRoutines(), formRoutines(), gameRoutines(), shapeRoutines(), textRoutines(),
	} {
		maps.Copy(all, group)
	}
	return &Solver{routines: all, thesaurus: thesaurus, closed: make(chan struct{}), conversations: map[string]*conversation{}}
}

// Answer is the script of a model.
func (s *Solver) Answer(r *testkit.Request) testkit.Answer {
	c := s.conversationOf(r)
	if c == nil {
		return answerWith(giveUp("the page is no episode"))
	}
	select {
	case c.requests <- r:
	case <-s.closed:
		return answerWith(giveUp("the solver is closed"))
	}
	calls := <-c.replies
	fmt.Fprintf(&c.transcript, "%s\n\n", strings.TrimSpace(r.Last()))
	for _, call := range calls {
		fmt.Fprintf(&c.transcript, "> %s %s\n", call.tool, call.arguments())
	}
	return answerWith(calls...)
}

// conversationOf returns the conversation that r belongs to, and starts it if r is its first request.
func (s *Solver) conversationOf(r *testkit.Request) *conversation {
	m := episodeURL.FindStringSubmatch(r.Conversation())
	if m == nil {
		return nil
	}
	family, token := m[1], m[2]
	name := family + "." + token

	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.conversations[name]
	if c == nil {
		c = &conversation{requests: make(chan *testkit.Request), replies: make(chan []call)}
		s.conversations[name] = c
		p := &player{conversation: c, closed: s.closed, thesaurus: s.thesaurus}
		s.running.Go(func() { p.play(s.routines.find(family)) })
	}
	return c
}

// Transcripts returns the views and the calls of each episode, by its family and its token.
func (s *Solver) Transcripts() map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	transcripts := map[string]string{}
	for name, c := range s.conversations {
		transcripts[name] = c.transcript.String()
	}
	return transcripts
}

// Close ends the conversations, and waits for their goroutines.
func (s *Solver) Close() {
	close(s.closed)
	s.running.Wait()
}
