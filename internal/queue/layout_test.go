package queue

import (
	"errors"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestEveryStoreGetsItsReplicas(t *testing.T) {
	t.Parallel()
	for name, counts := range map[string][]int{"at once": {3}, "after a client": {0, 3}, "and keeps them": {3, 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			logger, _ := testkit.Logger(t)
			url := testkit.NATSCluster(t)
			var q *Queue
			for _, replicas := range counts {
				q = testkit.Must(Open(t.Context(), Config{URL: url, Wait: true, Replicas: replicas, Logger: logger}))
				t.Cleanup(q.Close)
			}
			streams := 0
			for info := range q.js.ListStreams(t.Context()).Info() {
				if streams++; info.Config.Replicas != 3 || info.Config.AllowDirect {
					t.Errorf("%s has %d replicas, and direct reads are %v", info.Config.Name, info.Config.Replicas, info.Config.AllowDirect)
				}
			}
			if streams < 5 {
				t.Errorf("only %d streams were listed", streams)
			}
			for _, role := range Roles() {
				testkit.Eventually(t, "the consumer has two followers", func() bool {
					info, err := q.consumerInfo(t.Context(), role)
					return err == nil && len(info.Cluster.Replicas) == 2
				})
			}
		})
	}
}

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
