package docstore_test

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestEveryShelf(t *testing.T) {
	t.Parallel()
	logger, _ := testkit.Logger(t)
	q := testkit.Must(store.Open(t.Context(), streams.Config{URL: testkit.NATS(t), Logger: logger}, nil))
	t.Cleanup(q.Close)
	testkit.Check(t, q.Documents("other").Update(t.Context(), "c", func([]byte) ([]byte, error) { return []byte("1"), nil }))

	for name, s := range map[string]docstore.Store{"files": docstore.Dir(t.TempDir() + "/new"), "KV": q.Documents("things")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx := t.Context()
			grow := func(old []byte) ([]byte, error) { return append(slices.Clip(old), '1'), nil }
			testkit.Equal(t, "keys at first", testkit.Must(s.Keys(ctx)), nil)

			var writers sync.WaitGroup
			for range 20 {
				writers.Go(func() { _ = s.Update(ctx, "b", grow) })
			}
			writers.Wait()
			testkit.Fails(t, s.Update(ctx, "b", func([]byte) ([]byte, error) { return nil, errors.New("no") }), "no")
			testkit.Equal(t, "after twenty updates", string(testkit.Must(s.Get(ctx, "b"))), strings.Repeat("1", 20))

			testkit.Check(t, s.Update(ctx, "a", grow))
			testkit.Equal(t, "keys", testkit.Must(s.Keys(ctx)), []string{"a", "b"})
			testkit.Check(t, s.Update(ctx, "b", func([]byte) ([]byte, error) { return nil, nil }))
			testkit.Equal(t, "keys after a removal", testkit.Must(s.Keys(ctx)), []string{"a"})
			testkit.Check(t, s.Update(ctx, "b", grow))
			testkit.Equal(t, "made again", string(testkit.Must(s.Get(ctx, "b"))), "1")
		})
	}
}
