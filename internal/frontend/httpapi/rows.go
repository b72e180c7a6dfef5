package httpapi

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// sentRows describes a file of rows that has been stored.
type sentRows struct {
	// RowParts and URLColumn go into a job as they are.
	RowParts  []tasks.File `json:"row_parts"`
	URLColumn string       `json:"url_column,omitempty"`

	Columns []string `json:"columns"`
	Rows    int      `json:"rows"`
	Notices []string `json:"notices,omitempty"`
}

func sendRows(c *call) (any, error) {
	query := c.URL.Query()
	use := cmp.Or(client.RowsUse(query.Get("use")), client.RowsHaveURLs)
	if !slices.Contains([]client.RowsUse{client.RowsHaveURLs, client.RowsAreRead, client.RowsAreSent}, use) {
		return nil, badRequest("use must be urls, read or write")
	}
	data, err := c.body()
	if err != nil {
		return nil, err
	}
	options := client.RowsOptions{Use: use, Sheet: query.Get("sheet"), URLColumn: query.Get("url_column")}
	rows, err := client.SpoolRows(bytes.NewReader(data), options)
	if err != nil {
		return nil, tasks.Invalidf("rows", "%v", err)
	}
	defer rows.Close()
	parts, err := rows.Parts()
	if err != nil {
		return nil, tasks.Invalidf("rows", "%v", err)
	}
	if err := client.SendRows(c.Context(), c.Store, rows.Spool, parts); err != nil {
		return nil, err
	}
	return sentRows{RowParts: parts, URLColumn: rows.URLColumn, Columns: rows.Columns, Rows: rows.Count, Notices: rows.Notices}, nil
}
