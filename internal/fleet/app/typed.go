package app

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// typedRecord lists the hosts that the user named on the command line of a run.
type typedRecord struct {
	Format int      `json:"format"`
	Hosts  []string `json:"hosts"`
}

func saveTyped(dir string, hosts []string) error {
	data, err := json.Marshal(typedRecord{runFormat, hosts})
	if err != nil {
		return err
	}
	return docstore.ReplaceFile(filepath.Join(dir, typedFile), data)
}

// withTypedBefore adds the hosts that the user typed for the run that job is a retry of.
func withTypedBefore(s *Settings, job *tasks.Job, hosts []string) []string {
	if job.RetryOf == "" {
		return hosts
	}
	var before typedRecord
	data, err := os.ReadFile(filepath.Join(runDir(s, job.RetryOf), typedFile))
	if err != nil || json.Unmarshal(data, &before) != nil || before.Format != runFormat {
		return hosts
	}
	return slices.Concat(hosts, before.Hosts)
}
