package tasks

import "time"

// An EventType says what an [Event] reports.
type EventType string

// The types of event.
const (
	EventTier   EventType = "tier"   // work on a tier begins
	EventStep   EventType = "step"   // the agent has looked at the page, and asks the model
	EventAction EventType = "action" // the agent has acted
	EventAsk    EventType = "ask"    // it has a question for a person
	EventError  EventType = "error"  // an action or the task failed
	EventDone   EventType = "done"   // the result is stored
)

// An Event is live progress on a task. Events are not stored.
type Event struct {
	Type EventType `json:"type"`
	Job  string    `json:"job"`
	Task string    `json:"task"`
	Time time.Time `json:"time"`
	URL  string    `json:"url,omitempty"`

	Tier    Tier   `json:"tier,omitempty"`
	Step    int    `json:"step,omitempty"`
	Action  string `json:"action,omitempty"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	Status  Status `json:"status,omitempty"`
	Ask     string `json:"ask,omitempty"` // the id to answer, if the task waits
}
