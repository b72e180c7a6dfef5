package browsercmd

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/browser/action"
)

func TestEveryCommandCanBeRun(t *testing.T) {
	t.Parallel()
	for _, command := range Commands() {
		switch command.New().(type) {
		case runner, pageRunner, action.Action:
		default:
			t.Errorf("the arguments of %s have no method that runs them", command.Name)
		}
	}
}
