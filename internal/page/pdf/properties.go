package pdf

import (
	"regexp"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/page/pdf/pdfium"
)

// properties are what a file says about itself.
type properties struct {
	title, author, subject, keywords, created, modified string
	pages                                               int
}

func propertiesOf(file *pdfium.File) properties {
	return properties{
		title:    file.Info("Title"),
		author:   file.Info("Author"),
		subject:  file.Info("Subject"),
		keywords: file.Info("Keywords"),
		created:  isoDate(file.Info("CreationDate")),
		modified: isoDate(file.Info("ModDate")),
		pages:    file.PageCount,
	}
}

// datePattern matches a date such as D:20240301143000+01'00'. All that follows the year may be left out.
var datePattern = regexp.MustCompile(`^(?:D:)?(\d{4})(\d\d)?(\d\d)?(\d{6}|\d{4})?(Z|[+-]\d\d'?\d\d)?`)

// isoDate returns a PDF's date as ISO 8601 has it, with the parts that the file gives, or "".
func isoDate(date string) string {
	parts := datePattern.FindStringSubmatch(strings.TrimSpace(date))
	if parts == nil {
		return ""
	}
	day, clock, zone := parts[1]+parts[2]+parts[3], parts[4], strings.ReplaceAll(parts[5], "'", "")
	from, to := "20060102"[:len(day)], "2006-01-02"[:len(day)+(len(day)-4)/2]
	if clock == "" {
		zone = ""
	} else {
		from, to = from+"150405"[:len(clock)], to+"T15:04:05"
	}
	if zone != "" {
		from, to = from+"Z0700", to+"Z07:00"
	}
	parsed, err := time.Parse(from, day+clock+zone)
	if err != nil {
		return ""
	}
	return parsed.Format(to)
}
