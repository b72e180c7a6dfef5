package approval

import "github.com/trawlfleet/trawl/pkg/tasks"

// remedy says what to do about an approval that nobody gave, as far as the operator's floor allows it.
func remedy(floor tasks.Approve) string {
	const always = "if it only reads, answer once with `trawl approve ID --always`"
	switch floor {
	case tasks.ApproveWrites:
		return "run it again with a person to answer"
	case tasks.ApproveSensitive:
		return "run it again with a person to answer, and " + always
	default:
		return "to do without, name the element in preapprove, set approve to none, or, " + always
	}
}
