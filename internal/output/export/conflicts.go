package export

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// DescribeConflicts says which pages give other values than a site's record has. It returns "" if none does.
func DescribeConflicts(r *tasks.Result) string {
	var others []string
	for _, pointer := range slices.Sorted(maps.Keys(r.Conflicts)) {
		for _, conflict := range r.Conflicts[pointer] {
			others = append(others, fmt.Sprintf("%s is %s on %s", nameOf(pointer), quote(conflict.Value), conflict.URL))
		}
	}
	return strings.Join(others, "; ")
}
