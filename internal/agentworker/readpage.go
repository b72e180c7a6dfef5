package agentworker

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// readPage has the model answer a question about a page. If its replies are of
// no use for any page, the task waits as in any other outage, so the error may
// be a [*queue.Later].
func (t *task) readPage(ctx context.Context, p *page.Page, q extract.Question) (*extract.Answer, error) {
	var answer *extract.Answer
	read := func() (*precedent, error) {
		var latest *precedent
		var err error
		answer, err = extract.Read(ctx, func(ctx context.Context, req llm.Request) (*llm.Reply, error) {
			reply, err := t.complete(ctx, req)
			if err == nil && readingIn(reply) != nil {
				latest = readingPrecedent(req, reply)
			}
			return reply, err
		}, p, q)

		if err != nil && tasks.AsError(err).Code != tasks.CodeNotFound {
			return nil, err
		}
		return latest, err
	}

	var err error
	if q.MayAct {
		_, err = read() // where this fails the agent takes over, and its replies are watched
	} else {
		err = t.withSoundModel(ctx, t.Spec.Model, read)
	}
	if err != nil {
		return nil, err
	}
	return answer, nil
}

// A readingReply is the part of a reply that says what a page holds.
type readingReply struct {
	Found *bool
	Data  any
}

// readingIn returns what a reply says of a page, or nil if it is no reading.
func readingIn(reply *llm.Reply) *readingReply {
	start := strings.IndexByte(reply.Text, '{')
	if start < 0 {
		return nil
	}
	var read readingReply
	if err := json.NewDecoder(strings.NewReader(reply.Text[start:])).Decode(&read); err != nil || read.Found == nil {
		return nil
	}
	return &read
}

// readingPrecedent expects the same reading of the same request.
func readingPrecedent(req llm.Request, reply *llm.Reply) *precedent {
	first := readingIn(reply)
	return &precedent{request: req, isRight: func(again *llm.Reply) bool {
		return reflect.DeepEqual(readingIn(again), first)
	}}
}
