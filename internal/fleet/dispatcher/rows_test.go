package dispatcher

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/trawlfleet/trawl/internal/job/rowset"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestAnAdmissionOfRowsGoesOnWhereACrashLeftIt(t *testing.T) {
	t.Parallel()
	written := tasks.Job{ID: "a", URL: "a.example/{{page}}"}
	for _, page := range []string{"1", "", "2", "1", "", "2", "1", "3"} {
		written.Rows = append(written.Rows, fmt.Appendf(nil, `{"page":%q}`, page))
	}
	record := &message.JobRecord{Spec: testkit.Must(written.Resolve())}
	admit := func(j *job, rows int) {
		a := &rowAdmission{leader: &leader{}, job: j, alike: map[taskID]int{}}
		for i, input := range written.Rows[:rows] {
			testkit.Check(t, a.admit(rowset.Row{Number: i + 1, Input: input}))
		}
	}
	for admitted := range len(written.Rows) {
		crashed, next := newSmallJob(record), newSmallJob(record)
		admit(crashed, admitted)
		var e entry
		testkit.Check(t, json.Unmarshal(testkit.Must(json.Marshal(entry{Changes: crashed.pending})), &e))
		next.replay(e)
		admit(next, len(written.Rows))

		groups := map[int][]int{}
		for _, task := range next.tasks {
			rows := task.origin.rows
			groups[rows.Number] = nil
			for _, twin := range rows.Twins {
				groups[rows.Number] = append(groups[rows.Number], twin.Number)
			}
		}
		testkit.Equal(t, "rows that share a task", groups, map[int][]int{1: {4, 7}, 3: {6}, 8: nil})
		testkit.Equal(t, "skipped rows", next.summary.Counts[tasks.StatusSkipped], 2)
	}
}
