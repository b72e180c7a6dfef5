package message

import "github.com/trawlfleet/trawl/pkg/tasks"

// A Schedule is a stored schedule.
type Schedule struct {
	tasks.Schedule

	// Receipt is the place in the log of the submission that gave the schedule its job.
	Receipt uint64 `json:"receipt"`
	// JobObject is the blob that holds that job as it was written, and Inputs the blobs that it names.
	JobObject string   `json:"job_object"`
	Inputs    []string `json:"inputs,omitempty"`

	// RunReceipt is that of the run that is going, or 0 until the run is known to have been submitted.
	RunReceipt uint64 `json:"run_receipt,omitempty"`
}
