package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

// A feed is a consumer whose messages can be waited for with a timeout.
type feed struct {
	messages chan *logged
	err      error // set before messages is closed
	stop     func()
	head     *logged // taken from messages by mergedFeeds, and not yet passed on
}

func openFeed(ctx context.Context, conn *streams.Conn, filter string, first uint64, headersOnly bool) *feed {
	f := &feed{messages: make(chan *logged, 16)}
	cfg := jetstream.OrderedConsumerConfig{FilterSubjects: []string{filter}, OptStartSeq: first, HeadersOnly: headersOnly}
	f.stop = stopwatch.Go(ctx, func(ctx context.Context) {
		defer close(f.messages)
		f.err = conn.Consume(ctx, cfg, func(msg jetstream.Msg, meta *jetstream.MsgMetadata) (bool, error) {
			select {
			case f.messages <- asLogged(msg, meta):
				return false, nil
			case <-ctx.Done():
				return false, context.Cause(ctx)
			}
		})
	})
	return f
}

// receive returns nil if no message comes within idleCheck.
func (f *feed) receive(ctx context.Context) (*logged, error) {
	select {
	case msg, isOpen := <-f.messages:
		if !isOpen {
			return nil, f.err
		}
		return msg, nil
	case <-time.After(idleCheck):
		return nil, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// mergedFeeds are feeds of one stream that are read as one.
type mergedFeeds []*feed

// next returns the earliest message of all the feeds. It waits until each has one, or one has ended.
func (feeds mergedFeeds) next() (*logged, error) {
	for _, f := range feeds {
		if f.head == nil {
			f.head = <-f.messages
		}
		if f.head == nil {
			return nil, f.err
		}
	}
	earliest := slices.MinFunc(feeds, func(a, b *feed) int { return cmp.Compare(a.head.Sequence, b.head.Sequence) })
	msg := earliest.head
	earliest.head = nil
	return msg, nil
}

func (feeds mergedFeeds) stop() {
	for _, f := range feeds {
		f.stop()
	}
}

func asLogged(msg jetstream.Msg, meta *jetstream.MsgMetadata) *logged {
	return &logged{
		Subject: streams.WithoutShard(msg.Subject()), Sequence: meta.Sequence.Stream, Time: meta.Timestamp,
		Header: msg.Headers(), Data: msg.Data(),
	}
}
