package streams

import (
	"context"
	"fmt"
)

// A StreamInfo is the state of one stream, bucket or object store.
type StreamInfo struct {
	Name  string
	Bytes int64
	// Copies counts the servers that are up to date, of the Replicas that should be.
	Copies, Replicas int
	Clustered        bool
}

// Streams asks once for the state of each store.
func (c *Conn) Streams(ctx context.Context) ([]StreamInfo, error) {
	var stores []StreamInfo
	shards, err := c.countShardsOnce(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range append(c.logNames(shards), ReadyStream, StateStream, "KV_"+documentsBucketName, BlobStream) {
		stream, err := c.JetStream.Stream(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("ask for %s: %w", name, err)
		}
		info := stream.CachedInfo()
		store := StreamInfo{Name: name, Bytes: int64(info.State.Bytes), Copies: 1, Replicas: info.Config.Replicas}
		store.Clustered = c.NATS.ConnectedClusterName() != ""
		if info.Cluster != nil {
			for _, peer := range info.Cluster.Replicas {
				if peer.Current && !peer.Offline {
					store.Copies++
				}
			}
		}
		stores = append(stores, store)
	}
	return stores, nil
}

// Storage asks once for the bytes that the NATS account uses, all copies counted,
// and for its limit, which is 0 if there is none.
func (c *Conn) Storage(ctx context.Context) (used, limit int64, err error) {
	account, err := c.JetStream.AccountInfo(ctx)
	if err != nil {
		return 0, 0, err
	}
	for _, tier := range account.Tiers {
		if tier.Store > 0 { // ours
			return int64(tier.Store), max(tier.Limits.MaxStore, 0), nil
		}
	}
	return int64(account.Store), max(account.Limits.MaxStore, 0), nil
}

// Server describes the server at the other end of the connection.
func (c *Conn) Server() string {
	description := fmt.Sprintf("version %s at %s", c.NATS.ConnectedServerVersion(), c.NATS.ConnectedAddr())
	if _, err := c.NATS.TLSConnectionState(); err == nil {
		description += ", over TLS"
	}
	return description
}
