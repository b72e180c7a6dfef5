package export

import (
	"strings"
	"time"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// DescribeDelivery says in one line how far a delivery has come.
func DescribeDelivery(d tasks.Delivery) string {
	var out sentences
	out.addIf(true, "Delivery to %s: %s. Delivered: %d.", d.To, d.State, d.Delivered)
	out.addIf(d.State != tasks.DeliveryDone, " Lag: %d.", d.Lag)
	if d.LastError != nil {
		out.addIf(true, " Last error, at %s: %s", describeTime(d.LastErrorAt), strings.Join(strings.Fields(d.LastError.Message), " "))
	}
	return out.String()
}

// DescribeSchedule says in sentences when a schedule runs.
func DescribeSchedule(s *tasks.Schedule) string {
	var out sentences
	out.addIf(true, "Schedule %s: %s %s, at %s.", s.Name, s.Kind, s.URL, s.When)
	out.addIf(!s.Paused, " Next run: %s.", describeTime(s.Next))
	out.addIf(s.Paused && s.PauseReason == "", " It is paused.")
	reason := strings.Join(strings.Fields(s.PauseReason), " ")
	out.addIf(reason != "", " It has paused itself, since %s.", strings.TrimSuffix(reason, "."))
	out.addIf(s.Skipped > 0, " Ticks skipped while a run was going: %d.", s.Skipped)
	out.addIf(len(s.Destinations) > 0, "\nDelivers to: %s.", strings.Join(s.Destinations, ", "))
	return out.String()
}

func describeTime(t time.Time) string { return t.Local().Format(time.DateTime + " MST") }
