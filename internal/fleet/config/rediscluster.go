package config

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

// A Redis is the client of one server, until that says that it is a node of a cluster. From then on it is the cluster's.
type Redis struct {
	*redis.Client
	cluster     *redis.ClusterClient // which contacts nobody until it is used
	isClustered atomic.Bool
}

func newRedis(o *redis.Options) *Redis {
	r := &Redis{cluster: redis.NewClusterClient(&redis.ClusterOptions{
		Addrs: []string{o.Addr}, Username: o.Username, Password: o.Password, TLSConfig: o.TLSConfig, Protocol: o.Protocol,
		MaxRetries: o.MaxRetries, DialerRetries: o.DialerRetries, DialTimeout: o.DialTimeout, ReadTimeout: o.ReadTimeout,
	})}
	r.Client = redis.NewClient(o)
	r.AddHook(clusterHook{r})
	return r
}

// Close closes the connections to every server.
func (r *Redis) Close() error { return errors.Join(r.Client.Close(), r.cluster.Close()) }

// A clusterHook sends commands to the cluster, once one has been redirected.
type clusterHook struct{ *Redis }

func (clusterHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (h clusterHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		return h.route(func() error { return next(ctx, cmd) }, func() error { return h.cluster.Process(ctx, cmd) })
	}
}

func (h clusterHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		return h.route(func() error { return next(ctx, cmds) }, func() error {
			pipe := h.cluster.Pipeline()
			if err := pipe.BatchProcess(ctx, cmds...); err != nil {
				return err
			}
			_, err := pipe.Exec(ctx)
			return err
		})
	}
}

func (h clusterHook) route(toServer, toCluster func() error) error {
	if !h.isClustered.Load() {
		err := toServer()
		if !redis.HasErrorPrefix(err, "MOVED") && !redis.HasErrorPrefix(err, "ASK") {
			return err
		}
		h.isClustered.Store(true)
	}
	return toCluster()
}
