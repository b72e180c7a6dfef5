package config

import (
	"cmp"
	"net"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

// RedisSettings add to what REDIS_URL holds.
type RedisSettings struct {
	Password string
	TLS      TLSFiles
}

// go-redis has one logger for the process, which would print every failed dial.
var silenceRedis = sync.OnceFunc(logging.Disable)

// NewRedis returns a client that has contacted nobody yet, or nil without REDIS_URL.
func (s *Settings) NewRedis() (*Redis, error) {
	if s.RedisURL == "" {
		return nil, nil
	}
	var options *redis.Options
	if u, ok := ParseServer(s.RedisURL, "redis"); ok {
		options, _ = redis.ParseURL(u.String())
	}
	if options == nil {
		return nil, badURL("REDIS_URL", "redis://127.0.0.1:6379")
	}
	config, err := s.Redis.TLS.config("REDIS")
	if err != nil {
		return nil, err
	}
	if config != nil {
		config.ServerName, _, _ = net.SplitHostPort(options.Addr)
		options.TLSConfig = config
	}
	options.Password = cmp.Or(s.Redis.Password, options.Password)

	silenceRedis()
	// The monitor does the retrying.
	options.MaxRetries, options.DialerRetries = -1, 1
	options.DialTimeout, options.ReadTimeout = cmp.Or(options.DialTimeout, 2*time.Second), cmp.Or(options.ReadTimeout, 2*time.Second)
	return newRedis(options), nil
}
