package streams

import (
	"errors"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestReplicasAreRefusedWithoutACluster(t *testing.T) {
	t.Parallel()
	logger, _ := testkit.Logger(t)
	url := testkit.NATS(t)
	for range 2 { // on an empty server, and then on one that has the streams
		if _, err := Open(t.Context(), Config{URL: url, Wait: true, Replicas: 3, Logger: logger}); !errors.Is(err, ErrNotClustered) {
			t.Fatalf("got %v", err)
		}
		testkit.Must(Open(t.Context(), Config{URL: url, Logger: logger})).Close()
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	c := setup(t)
	service := c.cfg
	service.Wait = true
	for name := range c.JetStream.StreamNames(t.Context()).Name() {
		cfg := testkit.Must(c.StreamInfo(t.Context(), name)).Config
		testkit.Equal(t, "the format of "+name, cfg.Metadata[formatKey], format)
		cfg.Metadata[formatKey] = "99"
		testkit.Must(c.JetStream.UpdateStream(t.Context(), cfg))
		_, err := Open(t.Context(), service)
		testkit.Fails(t, err, name, `format "99"`, "upgrade Trawl")
		cfg.Metadata[formatKey] = format
		testkit.Must(c.JetStream.UpdateStream(t.Context(), cfg))
	}
}
