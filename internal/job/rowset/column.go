package rowset

import "github.com/trawlfleet/trawl/pkg/tasks"

func findURLColumn(Rows) (string, error) {
	return "", tasks.Invalidf("url", "is missing; give a template, or name the column of URLs in url_column")
}
