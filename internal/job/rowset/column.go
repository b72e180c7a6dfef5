package rowset

import (
	"maps"
	"slices"

	"github.com/trawlfleet/trawl/internal/job/table"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// findURLColumn returns the name of the column that holds the rows' URLs.
func findURLColumn(rows Rows) (string, error) {
	var sample []tasks.Pairs
	names := tasks.Pairs{}
	for row, err := range rows {
		if err != nil {
			return "", err
		}
		cells, err := row.Cells()
		if err != nil {
			return "", err
		}
		maps.Copy(names, cells)
		sample = append(sample, cells)
		if len(sample) == table.SampleRows || len(names) > table.MaxColumns {
			break
		}
	}
	if len(names) == 0 {
		return "", tasks.Invalidf("rows", `they have no columns; write each like {"website":"example.com"}`)
	}
	columns := slices.Sorted(maps.Keys(names))
	grid := make([][]string, len(sample))
	for i, cells := range sample {
		for _, name := range columns {
			grid[i] = append(grid[i], cells[name])
		}
	}
	column, err := table.URLColumnOf(columns, grid)
	if err != nil {
		return "", tasks.Invalidf("url_column", "the job has no url, so one column of its rows must hold URLs: %v", err)
	}
	return columns[column], nil
}
