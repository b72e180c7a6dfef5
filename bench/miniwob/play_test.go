package main

import (
	"testing"

	"github.com/trawlfleet/trawl"
)

func TestOnlyTheFullRewardPasses(t *testing.T) {
	for title, wantPass := range map[string]bool{
		"Reward 1": true, "Reward 0.9999999999999999": true,
		"Reward 0.99": false, "Reward -1": false, "Reward NaN": false, "1": false, "A task that has not ended": false,
	} {
		if failure := failureOf(&trawl.Result{Title: title}); (failure == "") != wantPass {
			t.Errorf("under the title %q the failure is %q", title, failure)
		}
	}
}
