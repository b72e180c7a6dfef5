package streams

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// admitBelow is the share of a limit up to which jobs are accepted. The rest is
// for those that are running to finish in.
const admitBelow = 0.9

const makeRoom = "the jobs that it holds are kept. Raise the limit in NATS, or lower TRAWL_RETENTION on the dispatcher"

// CheckCapacity returns a refusal if a limit on the account or on a stream is close.
// A server does not tell its clients of its own limit, which shows only when it is hit.
func (c *Conn) CheckCapacity(ctx context.Context) (refusal, err error) {
	check := func(what string, used uint64, limit int64) {
		if limit > 0 && float64(used) >= admitBelow*float64(limit) {
			refusal = tasks.Errorf(tasks.CodeStoreFull, "the store is full, at %d of the %d %s; %s", used, limit, what, makeRoom)
		}
	}
	err = c.Do(ctx, func() error {
		account, err := c.JetStream.AccountInfo(ctx)
		if err != nil {
			return err
		}
		const ofAccount = "bytes that the NATS account may use"
		check(ofAccount, account.Store, account.Limits.MaxStore)
		for _, tier := range account.Tiers {
			check(ofAccount, tier.Store, tier.Limits.MaxStore)
		}
		return nil
	})
	var shards int
	if err == nil {
		shards, err = c.CountShards(ctx)
	}
	for _, name := range append(c.logNames(shards), BlobStream) {
		if err != nil {
			break
		}
		var info *jetstream.StreamInfo
		info, err = c.StreamInfo(ctx, name)
		if err == nil {
			check("bytes that "+name+" may hold", info.State.Bytes, info.Config.MaxBytes)
			check("messages that "+name+" may hold", info.State.Msgs, info.Config.MaxMsgs)
		}
	}
	return refusal, err
}

// StreamInfo returns a stream's settings and state.
func (c *Conn) StreamInfo(ctx context.Context, name string) (info *jetstream.StreamInfo, err error) {
	err = c.Do(ctx, func() error {
		stream, err := c.JetStream.Stream(ctx, name)
		if err == nil {
			info = stream.CachedInfo()
		}
		return err
	})
	return info, err
}

// Full reports whether a write has just been turned down for lack of room.
func (c *Conn) Full() bool {
	last := c.lastFull.Load()
	return last != nil && time.Since(*last) < 10*time.Second
}

// noteFull reports whether err is for lack of room, and logs the first of a run of those.
func (c *Conn) noteFull(ctx context.Context, err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	if !ok || !isFull(api) {
		return false
	}
	if giveUp, ok := ctx.Value(failWhenFullKey{}).(context.CancelCauseFunc); ok {
		giveUp(tasks.Errorf(tasks.CodeStoreFull, "the store is full (%s); %s", api.Description, makeRoom))
	} else if !c.Full() {
		c.cfg.Logger.ErrorContext(ctx, "the store is full; work waits until there is room", "error", api.Description)
	}
	c.lastFull.Store(new(time.Now()))
	return true
}

func isFull(api *jetstream.APIError) bool {
	const accountLimit, serverLimit, storeFailed = 10002, 10023, 10077
	return api.ErrorCode == accountLimit || api.ErrorCode == serverLimit ||
		api.ErrorCode == storeFailed && (strings.HasPrefix(api.Description, "maximum") || strings.Contains(api.Description, "no space"))
}

type failWhenFullKey struct{}

// FailWhenFull returns a context for a user's write. A service waits for room, but
// this ends with a [*tasks.Error] if there is none.
func FailWhenFull(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	return context.WithValue(ctx, failWhenFullKey{}, cancel), func() { cancel(nil) }
}
