package embedded

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/trawlfleet/trawl/internal/store/docstore"
)

// Typed lists the hosts that the user named on the command line of a run, for its pages and for its results.
type Typed struct {
	Hosts        []string `json:"hosts"`
	Destinations []string `json:"destinations,omitempty"`
}

type typedRecord struct {
	Format int `json:"format"`
	Typed
}

// SaveTyped keeps the hosts that the user typed for a run, so that its retry and its deliveries may reach them too.
func (r *Runs) SaveTyped(id string, typed Typed) error {
	data, err := json.Marshal(typedRecord{runFormat, typed})
	if err != nil {
		return err
	}
	return docstore.ReplaceFile(filepath.Join(r.dir(id), typedFile), data)
}

// Typed returns what SaveTyped kept, if anything.
func (r *Runs) Typed(id string) Typed {
	var saved typedRecord
	data, err := os.ReadFile(filepath.Join(r.dir(id), typedFile))
	if err != nil || json.Unmarshal(data, &saved) != nil || saved.Format != runFormat {
		return Typed{}
	}
	return saved.Typed
}
