// Package warc owns an archive as a WARC file: writing Trawl's own, and reading that of any tool.
package warc

// These fields of a record are Trawl's own. They let a job read a file as it would read the job that wrote it.
const (
	fieldPage     = "Trawl-Page" // whether a job with no URL reads the record's; without it, that goes by the content
	fieldVetted   = "Trawl-Vetted"
	fieldEndsAt   = "Trawl-Ends-At"
	fieldFinalURL = "Trawl-Final-Url" // it marks a conversion record as a rendered page
	fieldStatus   = "Trawl-Status"
	fieldPartial  = "Trawl-Partial" // a reason, a space and a message
	fieldTask     = "Trawl-Task"
	fieldCaptures = "Trawl-Captures" // it marks the last record of a job's file, and counts the captures before it
	fieldGap      = "Trawl-Gap"      // why the job's archive may lack pages
)
