package store

import (
	"encoding/json"

	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Listen passes a job's live events to each, one at a time, until stop is called.
func (ev *Events) Listen(job string, each func(tasks.Event)) (stop func(), err error) {
	sub, err := ev.conn.NATS.Subscribe(tasks.EventSubject(job, "*"), func(msg *nats.Msg) {
		var event tasks.Event
		if json.Unmarshal(msg.Data, &event) == nil {
			each(event)
		}
	})
	return func() { _ = sub.Unsubscribe() }, err
}

// Publish publishes a live event. Events are not stored, and may be lost.
func (ev *Events) Publish(e tasks.Event) {
	if data, err := shape.Marshal(e); err == nil {
		_ = ev.conn.NATS.Publish(tasks.EventSubject(e.Job, e.Task), data)
	}
}
