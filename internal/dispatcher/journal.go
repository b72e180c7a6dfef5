package dispatcher

import (
	"time"

	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An entry is one write to a job's journal. The types in this file are a
// stored format.
type entry struct {
	Cursor  uint64   `json:"cursor"` // the last input that the changes account for
	Changes []change `json:"changes"`
}

// A change is one decision about a job. Exactly one field is set.
type change struct {
	Add  *added  `json:"add,omitempty"`
	Drop *drop   `json:"drop,omitempty"`
	Move *move   `json:"move,omitempty"`
	Done *done   `json:"done,omitempty"`
	Halt *halted `json:"halt,omitempty"`
}

// added creates tasks.
type added struct {
	Site  string      `json:"site"`
	Root  string      `json:"root"`
	Depth int         `json:"depth,omitempty"`
	Tasks [][2]string `json:"tasks"` // id and URL
}

// drop counts links that did not become tasks.
type drop struct {
	Site   string                   `json:"site"`
	Counts map[tasks.DropReason]int `json:"counts"`
}

// move notes where a task's URL redirects, hands the task on, or both.
type move struct {
	Task string     `json:"task"`
	At   string     `json:"at,omitempty"`
	AtID string     `json:"at_id,omitempty"` // no task is made for this id later
	Next queue.Need `json:"next,omitempty"`
}

// done closes a task.
type done struct {
	Task   string       `json:"task"`
	Status tasks.Status `json:"status"`
	Usage  tasks.Usage  `json:"usage,omitzero"`
}

// halted stops a job.
type halted struct {
	queue.Halt
	Time time.Time `json:"time"`
}
