package bucket

import "github.com/trawlfleet/trawl/pkg/tasks"

// A manifest says that a run's folder is finished, and what it holds.
type manifest struct {
	Job string `json:"job"`
	// Complete is set if the parts are all that the job set out to read. Those of a retry are only the rest of the job RetryOf.
	Complete bool   `json:"complete"`
	RetryOf  string `json:"retry_of,omitempty"`
	Where    string `json:"where,omitempty"`

	Format  string         `json:"format"`
	Results int64          `json:"results"`
	Parts   []listedPart   `json:"parts"`
	Summary *tasks.Summary `json:"summary"`
}

type listedPart struct {
	Key     string `json:"key"`
	Results int64  `json:"results"`
	Bytes   int64  `json:"bytes"`
}

func (s *Sink) manifest(summary *tasks.Summary) manifest {
	m := manifest{
		Job: s.cfg.Job.ID, Complete: summary.Complete && s.cfg.Job.RetryOf == "", RetryOf: s.cfg.Job.RetryOf, Where: s.cfg.Where,
		Format: s.format.Name, Summary: summary,
	}
	for i, part := range s.stored {
		m.Parts = append(m.Parts, listedPart{Key: s.partKey(i), Results: part[0], Bytes: part[1]})
		m.Results += part[0]
	}
	return m
}
