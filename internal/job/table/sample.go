package table

// SampleRows is how many rows [URLColumnOf] needs.
const SampleRows = sampleRows

// URLColumnOf finds the column of URLs as [Table.URLColumn] does, for rows that are in no file. rows has the first few.
func URLColumnOf(columns []string, rows [][]string) (int, error) {
	t := &Table{Columns: columns}
	for _, cells := range rows {
		t.sample = append(t.sample, Row{Cells: cells})
	}
	return t.findURLColumn("")
}
