package table

// An Original is what a workbook's cell holds beyond the text that it shows.
type Original struct {
	// Value is true, false or a number, which for a date counts days as Excel does.
	Value string `json:"value,omitempty"`
	// Format is the code that shows the number, unless FormatID names one that is built into Excel.
	Format   string `json:"format,omitempty"`
	FormatID int    `json:"format_id,omitempty"`
	// Link is where a click on the cell leads.
	Link string `json:"link,omitempty"`
}

// URLText returns the text in which a cell has its URL. That is its link if it shows a word such as "Website".
func (o Original) URLText(shown string) string {
	if hasScheme(o.Link) && !isURL(shown) {
		return o.Link
	}
	return shown
}

// Originals returns, by column, what the row's cells hold beyond their text. It is nil unless the file is a workbook.
func (r Row) Originals() (byColumn map[string]Original) {
	for i, original := range r.originals {
		if original == (Original{}) {
			continue
		}
		if byColumn == nil {
			byColumn = map[string]Original{}
		}
		byColumn[r.columns[i]] = original
	}
	return byColumn
}

func (r Row) urlText(column int) string { return at(r.originals, column).URLText(r.Cells[column]) }
