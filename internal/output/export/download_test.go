package export_test

import (
	"path/filepath"
	"testing"

	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestDownloadsStayInTheirDirectory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, c := range [][3]string{
		{"March (1).csv", "a", "March (1).csv"},
		{"March (1).csv", "a", "March (1).csv"},
		{"March (1).csv", "b", "March (1)-2.csv"},
		{"../../.bashrc", "", "bashrc"},
		{`C:\boot\con.txt`, "", "con_.txt"},
		{"a\x1b[2J:b", "", "a__2J_b"},
		{"..", "", "download"},
	} {
		testkit.Equal(t, c[0], testkit.Must(export.SaveDownload(dir, c[0], []byte(c[1]))), filepath.Join(dir, c[2]))
	}
}
