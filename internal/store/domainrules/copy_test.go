package domainrules_test

import (
	"errors"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/trawlfleet/trawl/internal/store/domainrules"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestACopyTellsNoCopyFromNoRules(t *testing.T) {
	t.Parallel()
	client := redis.NewClient(testkit.Must(redis.ParseURL(testkit.StartRedis(t).URL)))
	t.Cleanup(func() { testkit.Check(t, client.Close()) })
	c := &domainrules.Copy{Redis: client}
	noCopy := func() bool {
		_, err := c.Get(t.Context())
		return errors.Is(err, domainrules.ErrNoCopy)
	}
	testkit.Equal(t, "no copy at first", noCopy(), true)
	for _, rules := range []domainrules.Rules{{}, {Allow: []string{"a.example"}, Rates: map[string]float64{"a.example": 0}}} {
		testkit.Check(t, c.Put(t.Context(), rules, time.Hour))
		testkit.Equal(t, "rules", testkit.Must(c.Get(t.Context())), rules)
	}
	testkit.Check(t, c.Put(t.Context(), domainrules.Rules{}, time.Millisecond))
	testkit.Eventually(t, "the copy expires", noCopy)
}
