package streams

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// MaxShards is the most shards that a fleet may have.
const MaxShards = 64

// A shard other than 0 has the stream TRAWL_LOG_<shard>, whose subjects start with trawl.shard.<shard>.
// Callers write subjects as those of shard 0, and the Conn adds the rest.
const (
	subjectPrefix = "trawl."
	shardPrefix   = "trawl.shard."
)

// Shard returns the same connection, working on the log of a shard.
func (c *Conn) Shard(shard int) *Conn { return &Conn{c.link, shard} }

// ShardNumber returns the shard on whose log c works.
func (c *Conn) ShardNumber() int { return c.shard }

// LogName returns the name of the shard's stream.
func (c *Conn) LogName() string {
	if c.shard == 0 {
		return LogStream
	}
	return LogStream + "_" + strconv.Itoa(c.shard)
}

// InShard returns the subject that the shard's log has for one of shard 0.
func (c *Conn) InShard(subject string) string {
	if c.shard == 0 || !strings.HasPrefix(subject, subjectPrefix) {
		return subject
	}
	return shardPrefix + strconv.Itoa(c.shard) + "." + subject[len(subjectPrefix):]
}

// WithoutShard is the reverse of [Conn.InShard].
func WithoutShard(subject string) string {
	rest, isInShard := strings.CutPrefix(subject, shardPrefix)
	if !isInShard {
		return subject
	}
	_, rest, _ = strings.Cut(rest, ".")
	return subjectPrefix + rest
}

// log returns the handle of the shard's stream, which takes one request the first time.
func (c *Conn) log(ctx context.Context) (jetstream.Stream, error) {
	if c.shard == 0 {
		return c.Log, nil
	}
	if known, ok := c.shardLogs.Load(c.shard); ok {
		return known.(jetstream.Stream), nil
	}
	stream, err := c.JetStream.Stream(ctx, c.LogName())
	if err == nil {
		c.shardLogs.Store(c.shard, stream)
	}
	return stream, err
}

// EnsureShards creates the logs that are missing of so many shards.
func (c *Conn) EnsureShards(ctx context.Context, shards int) error {
	for shard := 1; shard < shards; shard++ {
		if _, err := c.ensureStream(ctx, c.Shard(shard).logConfig()); err != nil {
			return err
		}
	}
	return nil
}

// CountShards returns how many shards have a log. Logs are made in order, and never removed.
func (c *Conn) CountShards(ctx context.Context) (count int, err error) {
	err = c.Do(ctx, func() error {
		count, err = c.countShardsOnce(ctx)
		return err
	})
	return count, err
}

func (c *Conn) countShardsOnce(ctx context.Context) (int, error) {
	for count := 1; ; count++ {
		_, err := c.Shard(count).log(ctx)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return count, nil
		}
		if err != nil {
			return 0, fmt.Errorf("ask for %s: %w", c.Shard(count).LogName(), err)
		}
	}
}

// logNames returns the names of the logs of so many shards.
func (c *Conn) logNames(shards int) (names []string) {
	for shard := range shards {
		names = append(names, c.Shard(shard).LogName())
	}
	return names
}
