package store

import (
	"encoding/json"

	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/internal/store/streams"
)

// A Presence is a dispatcher's sign of life, by which the dispatchers of a fleet with shards share them out.
type Presence struct {
	ID string `json:"id"`
	// Leads counts the shards that it leads.
	Leads int `json:"leads"`
}

// ShowPresence tells the other dispatchers. It is not stored, and may be lost.
func (d *Dispatch) ShowPresence(p Presence) {
	data, _ := json.Marshal(p) // a string and a number always encode
	_ = d.conn.NATS.Publish(streams.TopicPresence.Subject(), data)
}

// OnPresence passes each what the dispatchers show, until stop is called.
func (d *Dispatch) OnPresence(each func(Presence)) (stop func(), err error) {
	sub, err := d.conn.NATS.Subscribe(streams.TopicPresence.Subject(), func(msg *nats.Msg) {
		var p Presence
		if json.Unmarshal(msg.Data, &p) == nil {
			each(p)
		}
	})
	return func() { _ = sub.Unsubscribe() }, err
}
