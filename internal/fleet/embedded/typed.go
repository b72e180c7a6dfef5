package embedded

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/trawlfleet/trawl/internal/store/docstore"
)

// typedRecord lists the hosts that the user named on the command line of a run.
type typedRecord struct {
	Format int      `json:"format"`
	Hosts  []string `json:"hosts"`
}

// SaveTypedHosts keeps the hosts that the user typed for a run, so that its retry may reach them too.
func (r *Runs) SaveTypedHosts(id string, hosts []string) error {
	data, err := json.Marshal(typedRecord{runFormat, hosts})
	if err != nil {
		return err
	}
	return docstore.ReplaceFile(filepath.Join(r.dir(id), typedFile), data)
}

// TypedHosts returns what SaveTypedHosts kept, or nil.
func (r *Runs) TypedHosts(id string) []string {
	var saved typedRecord
	data, err := os.ReadFile(filepath.Join(r.dir(id), typedFile))
	if err != nil || json.Unmarshal(data, &saved) != nil || saved.Format != runFormat {
		return nil
	}
	return saved.Hosts
}
