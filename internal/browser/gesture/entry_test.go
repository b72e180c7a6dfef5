package gesture

import (
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestAChangedPassageIsWholeWordsThatOccurOnce(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ before, after, passage string }{
		{"Pay 10 units", "Pay 12 units", "10"},
		{"Lamp is broken", "WIP: Lamp is broken", "Lamp"},
		{"one two one three", "one two uno three", "two one three"},
		{"größer als", "größter als", "größer"},
		{"a b c", "a c", "b c"},
		{"aaa", "aa", "aaa"},
	} {
		passage, replacement := changedPassage(c.before, c.after)
		testkit.Equal(t, "the passage of "+c.before, passage, c.passage)
		testkit.Equal(t, "the edited text", strings.Replace(c.before, passage, replacement, 1), c.after)
	}
}
