package queue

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
