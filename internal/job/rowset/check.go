package rowset

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxColumns bounds the names that are remembered of all rows together. It is Excel's limit.
const maxColumns = 16_384

// A Survey is what [Check] has found.
type Survey struct {
	Count int
	// URLColumn is empty if the job's URL is a template.
	URLColumn string
}

// Check goes through the rows of a resolved job. Its error is a [*tasks.Error] if they do not fit the job, or else that of rows.
func Check(job *tasks.Job, rows Rows) (survey Survey, err error) {
	survey.URLColumn = strings.TrimSpace(job.URLColumn)
	if job.Batch.URL == "" && survey.URLColumn == "" {
		survey.URLColumn, err = findURLColumn(rows)
		if err != nil {
			return survey, err
		}
	}
	columns := map[string]bool{}
	var size, withoutURL int
	var firstWithoutURL error
	for row, err := range rows {
		if err != nil {
			return survey, err
		}
		cells, err := row.Cells()
		if err != nil {
			return survey, err
		}
		for name := range cells {
			columns[name] = true
		}
		survey.Count++
		size += len(row.Input)
		if err := checkSize(survey.Count, size, len(columns)); err != nil {
			return survey, err
		}
		if _, err := row.Start(job, cells, survey.URLColumn); err != nil {
			withoutURL++
			firstWithoutURL = cmp.Or(firstWithoutURL, err)
		}
	}
	if survey.Count == 0 {
		return survey, tasks.Invalidf("rows", "there are none; a file needs a line of column names, and a row below it")
	}
	if err := checkColumns(job, columns); err != nil {
		return survey, err
	}
	if 2*withoutURL > survey.Count {
		return survey, tasks.Invalidf("rows", "%d of %d have no URL, so check the job's URL or url_column; %v",
			withoutURL, survey.Count, firstWithoutURL)
	}
	return survey, nil
}

func checkSize(rows, bytes, columns int) error {
	switch {
	case rows > tasks.MaxRows:
		return tasks.Invalidf("rows", "there are more than the limit of %d; split the job", tasks.MaxRows)
	case bytes > tasks.MaxRowsBytes:
		return tasks.Invalidf("rows", "they are larger than the limit of %d MiB as JSON; split the job", tasks.MaxRowsBytes>>20)
	case columns > maxColumns:
		return tasks.Invalidf("rows", "they have more columns than the limit of %d", maxColumns)
	}
	return nil
}

// checkColumns refuses a name that no row has, and one that could mean a column or a var.
func checkColumns(job *tasks.Job, columns map[string]bool) error {
	names := slices.Sorted(maps.Keys(columns))
	shown := names[:min(len(names), 30)]
	if name := strings.TrimSpace(job.URLColumn); name != "" && !columns[name] {
		return tasks.Invalidf("url_column", "there is no column %.40q; the columns are %.40q", name, shown)
	}
	for _, name := range job.Batch.Columns {
		if !columns[name] {
			return tasks.Invalidf("rows", "{{%.40s}} is neither a column nor a var; the columns are %.40q", name, shown)
		}
	}
	for _, name := range names {
		if _, isVar := job.Vars[name]; isVar {
			return tasks.Invalidf("vars", "%.40q is a column too; rename one of them", name)
		}
	}
	return nil
}
