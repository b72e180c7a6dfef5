package browserfleet_test

import (
	"regexp"
	"testing"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// The files of the script share one scope, in which a second function of a name would silently replace the first.
func TestTheScriptDeclaresEachFunctionOnce(t *testing.T) {
	t.Parallel()
	declared := map[string]bool{}
	for _, match := range regexp.MustCompile(`(?m)^function\*? (\w+)`).FindAllStringSubmatch(browserfleet.Script, -1) {
		if declared[match[1]] {
			t.Errorf("%s is declared twice", match[1])
		}
		declared[match[1]] = true
	}
}
