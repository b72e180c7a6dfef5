package export_test

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestASummarySaysWhatBecameOfResultsInDoubt(t *testing.T) {
	t.Parallel()
	describe := func(d tasks.Doubt) string { return export.DescribeSummary(&tasks.Summary{Doubts: []tasks.Doubt{d}}) }
	testkit.Contains(t, describe(tasks.Doubt{Results: 7}), "read again: 7.")
	testkit.Contains(t, describe(tasks.Doubt{Results: 7, From: 3, To: 9}), "left in doubt: 7.")
}
