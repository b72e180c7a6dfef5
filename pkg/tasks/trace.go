package tasks

// A TraceStep is a step as the audit trail keeps it. It is stored as the task
// goes, so the steps of a worker that died are there too.
type TraceStep struct {
	Job  string `json:"job"`
	Task string `json:"task"`
	// Attempt differs for each worker that has taken the task, and sorts by time.
	Attempt string `json:"attempt"`
	Step

	// Seen is the page as the model was shown it, or would have been.
	Seen string `json:"seen"`

	// Screenshot is a JPEG from before the action. On NATS it is in the object store, under the name ScreenshotObject.
	Screenshot       []byte `json:"screenshot,omitempty"`
	ScreenshotObject string `json:"screenshot_object,omitempty"`
}
