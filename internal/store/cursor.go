package store

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/store/streams"
)

// A readMode says how a cursor reads the stream.
type readMode int

const (
	readWhole   readMode = iota // with a consumer
	readHeaders                 // with a consumer that leaves out the messages' data
	readSingly                  // with a request for each message, and without waiting for new ones
)

const (
	// noEnd is the end for a reader who wants all that may yet come.
	noEnd = math.MaxUint64
	// idleCheck is how long a cursor waits for a message before it asks whether that has been purged.
	idleCheck = time.Second
)

// A cursor reads a job's messages on one topic in order, from the segments and then from the stream. It must be closed.
//
// A consumer passes over what has been purged, without a sign. But a purge always ends at a multiple of
// the stride. So a cursor can have missed something only if it has crossed one, and it then looks for a new segment.
type cursor struct {
	log   *JobLog
	topic streams.Topic
	mode  readMode
	next  uint64    // the first place that has not been read
	ready []*logged // messages from there on

	newest    *segment // as of the last look; nil if there was none
	hasLooked bool
	current   *segment // the one that was read last
	feed      *feed    // nil unless a consumer is open
}

func (l *JobLog) cursor(topic streams.Topic, mode readMode, first uint64) *cursor {
	return &cursor{log: l, topic: topic, mode: mode, next: max(first, 1)}
}

// each passes visit the job's messages on a topic from first to last, until it reports that it has had enough.
func (l *JobLog) each(
	ctx context.Context, topic streams.Topic, mode readMode, first, last uint64, visit func(*logged) (bool, error),
) error {
	c := l.cursor(topic, mode, first)
	defer c.close()
	_, err := c.each(ctx, last, visit)
	return err
}

// each passes visit the messages up to last. With noEnd, a consumer waits for new ones. It reports whether visit has had enough.
func (c *cursor) each(ctx context.Context, last uint64, visit func(*logged) (enough bool, err error)) (bool, error) {
	for c.next <= last {
		if len(c.ready) == 0 {
			if hasMore, err := c.fill(ctx, last); !hasMore || err != nil {
				return false, err
			}
			continue
		}
		msg := c.ready[0]
		if msg.Sequence > last {
			break
		}
		c.ready, c.next = c.ready[1:], msg.Sequence+1
		if enough, err := visit(msg); enough || err != nil {
			return enough, err
		}
	}
	return false, nil
}

// fill gets on, though perhaps without a message to show for it. It reports whether there may be any up to last.
func (c *cursor) fill(ctx context.Context, last uint64) (hasMore bool, err error) {
	if !c.hasLooked && c.mode != readSingly { // a consumer would wait for what has all been purged
		if err := c.look(ctx); err != nil {
			return false, err
		}
	}
	if c.isBehind() {
		c.close()
		return true, c.fillFromSegment(ctx)
	}
	msg, err := c.fetch(ctx, last)
	if err == nil && c.mustLook(msg) {
		err = c.look(ctx)
	}
	switch {
	case err != nil || c.isBehind():
		return true, err
	case msg == nil:
		return last == noEnd && c.mode != readSingly, nil
	}
	isRepeat, err := c.log.isRepeat(ctx, c.newest, msg)
	if isRepeat {
		c.next = msg.Sequence + 1
	} else {
		c.ready = append(c.ready, msg)
	}
	return true, err
}

// isBehind reports whether the next message is in a segment.
func (c *cursor) isBehind() bool { return c.newest != nil && c.next < c.newest.End }

// mustLook reports whether a segment may have something before msg, or an earlier result of its task. msg may be nil.
func (c *cursor) mustLook(msg *logged) bool {
	if msg == nil {
		return true
	}
	stride := c.log.stride
	if open := cursorOf(msg.Header); !c.hasLooked && open != 0 && open/stride != msg.Sequence/stride {
		return true
	}
	return (c.next-1)/stride != msg.Sequence/stride
}

func (c *cursor) look(ctx context.Context) (err error) {
	c.hasLooked = true
	if !slices.Contains(foldedTopics(), c.topic) {
		return nil
	}
	c.newest, err = c.log.newestSegment(ctx)
	if err == nil && c.isBehind() {
		err = c.log.readRemovals(ctx)
	}
	return err
}

func (c *cursor) fillFromSegment(ctx context.Context) (err error) {
	for c.current == nil || c.current.End <= c.next {
		// A segment is described after all that it covers.
		from := max(c.next, cmp.Or(c.current, &segment{}).seq+1)
		c.current, err = c.log.segmentFrom(ctx, from)
		if c.current == nil {
			return cmp.Or(err, c.log.errSegmentGone())
		}
	}
	i := slices.IndexFunc(c.current.Blocks, func(b block) bool { return b.Topic == c.topic && b.Last >= c.next })
	if i < 0 {
		c.next = c.current.End
		return nil
	}
	messages, err := c.log.readBlock(ctx, c.current, c.current.Blocks[i])
	for _, msg := range messages {
		if msg.Sequence >= c.next && !c.log.isRemoved(msg) {
			c.ready = append(c.ready, msg)
		}
	}
	if len(c.ready) == 0 {
		c.next = c.current.Blocks[i].Last + 1
	}
	return err
}

// fetch returns the stream's next message. It is nil if there is none up to last, or with noEnd if none has come for a while.
func (c *cursor) fetch(ctx context.Context, last uint64) (*logged, error) {
	filter := c.log.filter(c.topic)
	if c.mode == readSingly {
		return c.log.conn.Next(ctx, filter, c.next)
	}
	if c.feed == nil {
		c.feed = openFeed(ctx, c.log.conn, filter, c.next, c.mode == readHeaders)
	}
	for {
		msg, err := c.feed.receive(ctx)
		if msg != nil || err != nil || last == noEnd {
			return msg, err
		}
		if due, err := c.log.conn.Next(ctx, filter, c.next); due == nil || due.Sequence > last {
			return nil, err
		}
	}
}

func (c *cursor) close() {
	if c.feed != nil {
		c.feed.stop()
		c.feed = nil
	}
}
