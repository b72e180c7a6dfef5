package streams

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// Each stream has its format in its metadata. A log of format 2 may have had results folded out of it,
// or have them in other shards. A reader of format 1 would take the rest for the whole, and so refuses it.
const (
	formatKey   = "trawl.format"
	firstFormat = "1"
	logFormat   = "2"
)

var errFormat = errors.New("upgrade Trawl")

// formatOf returns the format in which a stream is written.
func formatOf(stream string) string {
	if strings.HasPrefix(stream, LogStream) {
		return logFormat
	}
	return firstFormat
}

// checkFormat takes a stream without a version, which an operator has made, for one of ours.
func checkFormat(cfg jetstream.StreamConfig) error {
	found := cmp.Or(cfg.Metadata[formatKey], firstFormat)
	if found != firstFormat && found != formatOf(cfg.Name) {
		return fmt.Errorf("it is in format %q, and this version of Trawl reads format %q; %w", found, formatOf(cfg.Name), errFormat)
	}
	return nil
}

// Migrate brings TRAWL_LOG to the present format, which only adds subjects. That is one change
// of its settings, and no message is touched. If a kill tears those, the stream is made again over its messages.
func (c *Conn) Migrate(ctx context.Context) error {
	info, err := c.StreamInfo(ctx, LogStream)
	if err != nil || info.Config.Metadata[formatKey] == logFormat {
		return err
	}
	cfg := info.Config
	for _, subject := range c.Shard(0).logConfig().Subjects {
		if !slices.Contains(cfg.Subjects, subject) {
			cfg.Subjects = append(cfg.Subjects, subject)
		}
	}
	if cfg.Metadata == nil {
		cfg.Metadata = map[string]string{}
	}
	cfg.Metadata[formatKey] = logFormat
	if _, err := c.JetStream.UpdateStream(ctx, cfg); err != nil {
		return fmt.Errorf("bring %s to format %s: %w", LogStream, logFormat, err)
	}
	return nil
}
