package tasks

import (
	"crypto/sha256"
	"fmt"
)

// A RequestKind is a kind of request that a person can allow for good.
type RequestKind struct {
	Site   string `json:"site"`   // the host, with its port if the URL has one
	Method string `json:"method"` // WEBSOCKET for a message
	Path   string `json:"path"`   // * stands for one segment that is an id

	// Operation tells apart the requests that share a path: a GraphQL operation, or a field such as action=list.
	Operation string `json:"operation,omitempty"`
	// Control is the name of the control that sends it, if that name speaks of paying, sending or deleting.
	Control string `json:"control,omitempty"`
}

// ID is short, and the same for equal kinds.
func (k RequestKind) ID() string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{k.Site, k.Method, k.Path, k.Operation, k.Control})))
}

func (k RequestKind) String() string {
	text := k.Method + " " + k.Site + k.Path
	if k.Operation != "" {
		text += " (" + k.Operation + ")"
	}
	if k.Control != "" {
		text += fmt.Sprintf(", by %q", k.Control)
	}
	return text
}
