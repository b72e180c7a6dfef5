package store_test

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestWhatIsSealedOpensOnlyForItsJobAndUntilTheKeyIsErased(t *testing.T) {
	t.Parallel()
	logger, _ := testkit.Logger(t)
	s := testkit.Must(store.Open(t.Context(), streams.Config{URL: testkit.NATS(t), Logger: logger}, nil))
	t.Cleanup(s.Close)
	sealerOf := func(job string) *store.Sealer { return testkit.Must(s.Jobs.Sealer(t.Context(), job)) }
	sealed := testkit.Must(sealerOf("a").Seal("sid=1"))

	var opened string
	sealerOf("a").Open(sealed, &opened)
	testkit.Equal(t, "for its job", opened, "sid=1")
	testkit.Equal(t, "for another job", sealerOf("b").Open(sealed, new(string)), false)
	testkit.Check(t, s.Jobs.EraseKey(t.Context(), "a"))
	testkit.Equal(t, "once the key is erased", sealerOf("a").Open(sealed, new(string)), false)
}
