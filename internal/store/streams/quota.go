package streams

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// The codes with which a server refuses a new stream.
const (
	codeTooManyStreams   jetstream.ErrorCode = 10027
	codeNoRoom           jetstream.ErrorCode = 10047
	codeMaxBytesRequired jetstream.ErrorCode = 10113
)

const (
	// assumedQuota stands for that of an account that requires max_bytes, and has no limit of its own.
	assumedQuota = 64 << 30
	// minStreamBytes is the least with which a stream is of use.
	minStreamBytes = 64 << 10
)

// createStream gives the stream its share of the account's storage, if the account requires max_bytes.
func (c *Conn) createStream(ctx context.Context, cfg jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := c.JetStream.CreateStream(ctx, cfg)
	if hasCode(err, codeTooManyStreams) {
		return nil, fmt.Errorf("%w: %w; Trawl needs five, and one for each further shard", ErrUnfit, err)
	}
	if !hasCode(err, codeMaxBytesRequired) {
		return stream, err
	}
	account, err := c.JetStream.AccountInfo(ctx)
	if err != nil {
		return nil, err
	}
	cfg.Discard = jetstream.DiscardNew
	// Other streams may have reserved the room, or the server may have less than the account.
	for cfg.MaxBytes = c.shareOf(account, cfg); cfg.MaxBytes >= minStreamBytes; cfg.MaxBytes /= 2 {
		stream, err = c.JetStream.CreateStream(ctx, cfg)
		if !hasCode(err, codeNoRoom) {
			return stream, err
		}
	}
	return nil, fmt.Errorf("%w: the account requires max_bytes, and has no storage left to reserve; raise its limit", ErrUnfit)
}

// shareOf returns the max_bytes of a new stream. The shares come to a little under the whole.
func (c *Conn) shareOf(account *jetstream.AccountInfo, cfg jetstream.StreamConfig) int64 {
	percent := map[string]int64{BlobStream: 50, StateStream: 8, "KV_" + documentsBucketName: 4, ReadyStream: 2}[cfg.Name]
	sharers := int64(1)
	if strings.HasPrefix(cfg.Name, LogStream) {
		percent, sharers = 35, int64(max(c.cfg.Shards, 1))
	}
	replicas := max(cfg.Replicas, 1)
	limits, copies := account.Limits, int64(replicas)
	if tier, isTiered := account.Tiers[fmt.Sprint("R", replicas)]; isTiered { // whose limit is that of one copy
		limits, copies = tier.Limits, 1
	}
	quota, most := int64(assumedQuota), int64(math.MaxInt64)
	if limits.MaxStore >= 0 {
		quota = limits.MaxStore / copies
	}
	if limits.StoreMaxStreamBytes > 0 {
		most = limits.StoreMaxStreamBytes
	}
	return min(quota/100*percent/sharers, most)
}

func hasCode(err error, code jetstream.ErrorCode) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && api.ErrorCode == code
}
