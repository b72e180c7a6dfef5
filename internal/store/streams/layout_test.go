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

func TestALogOfTheFirstFormatKeepsItsMessagesAndSettings(t *testing.T) {
	t.Parallel()
	c, ctx := setup(t), t.Context()
	cfg := testkit.Must(c.StreamInfo(ctx, LogStream)).Config
	cfg.Subjects, cfg.MaxBytes, cfg.Metadata[formatKey] = []string{"trawl.submit", "trawl.out.>"}, 1<<30, firstFormat
	testkit.Must(c.JetStream.UpdateStream(ctx, cfg))
	testkit.Must(c.Write(ctx, "trawl.out.a.t", 7))
	for range 2 {
		testkit.Check(t, c.Migrate(ctx))
	}
	testkit.Must(c.Write(ctx, TopicFold.Subject("a", "segment"), 1))
	cfg = testkit.Must(c.StreamInfo(ctx, LogStream)).Config
	testkit.Equal(t, "format and limit", []any{cfg.Metadata[formatKey], cfg.MaxBytes}, []any{logFormat, int64(1 << 30)})
	testkit.Equal(t, "its message", *testkit.Must(Read[int](ctx, c, "trawl.out.a.t")), 7)
}

func TestANewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	c := setup(t)
	service := c.cfg
	service.Wait = true
	for name := range c.JetStream.StreamNames(t.Context()).Name() {
		cfg := testkit.Must(c.StreamInfo(t.Context(), name)).Config
		testkit.Equal(t, "the format of "+name, cfg.Metadata[formatKey], formatOf(name))
		cfg.Metadata[formatKey] = "99"
		testkit.Must(c.JetStream.UpdateStream(t.Context(), cfg))
		_, err := Open(t.Context(), service)
		testkit.Fails(t, err, name, `format "99"`, "upgrade Trawl")
		cfg.Metadata[formatKey] = formatOf(name)
		testkit.Must(c.JetStream.UpdateStream(t.Context(), cfg))
	}
}
