//go:build unix

package sinkserver

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// The key by which a [Receiver] checks signatures, and a name for it.
const (
	HookKey    = "whsec_dHJhd2wtdGVzdC1zaWduaW5nLWtleS0wMTIz"
	HookSecret = "HOOK"
)

// A Message is a request that a [Receiver] has accepted.
type Message struct {
	// ID is the header webhook-id, and IsSigned is set if the signature is one by [HookKey].
	ID       string      `json:"-"`
	IsSigned bool        `json:"-"`
	URI      string      `json:"-"`
	Header   http.Header `json:"-"`
	Body     []byte      `json:"-"`

	Type      string          `json:"type"`
	Timestamp time.Time       `json:"timestamp"`
	Data      json.RawMessage `json:"data"`
	// Text is what the format slack has in place of the three above.
	Text string `json:"text"`
}

// A Receiver takes webhooks at any path.
type Receiver struct {
	// URL has no path.
	URL string

	addr   string
	server *http.Server

	mu        sync.Mutex
	messages  []Message
	intercept func(http.ResponseWriter, *http.Request) bool
}

// StartReceiver starts a Receiver that is stopped when the test ends.
func StartReceiver(t *testing.T) *Receiver {
	t.Helper()
	ports, release := testkit.ReservePorts(1)
	t.Cleanup(release)
	r := &Receiver{addr: net.JoinHostPort(Host, ports[0])}
	r.URL = "http://" + r.addr
	testkit.Check(t, r.Start())
	t.Cleanup(r.Stop)
	return r
}

// Start starts the receiver again.
func (r *Receiver) Start() error {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", r.addr)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: http.HandlerFunc(r.receive), ReadHeaderTimeout: testkit.Timeout}
	isServing := make(chan struct{})
	server.BaseContext = func(net.Listener) context.Context {
		close(isServing) // from now on, closing the server frees the port
		return context.Background()
	}
	go func() { _ = server.Serve(listener) }()
	<-isServing
	r.server = server
	return nil
}

// Stop cuts the receiver's connections, so that a message may have been accepted and not answered.
func (r *Receiver) Stop() { _ = r.server.Close() }

// Intercept has answer see each request first. If that returns true, it has answered, and the message is not accepted.
func (r *Receiver) Intercept(answer func(http.ResponseWriter, *http.Request) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.intercept = answer
}

func (r *Receiver) receive(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.intercept != nil && r.intercept(w, request) {
		return
	}
	m := Message{ID: request.Header.Get(standardwebhooks.HeaderWebhookID), URI: request.RequestURI, Header: request.Header, Body: body}
	m.IsSigned = testkit.Must(standardwebhooks.NewWebhook(HookKey)).Verify(body, request.Header) == nil
	if err := json.Unmarshal(body, &m); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.messages = append(r.messages, m)
}

// Messages returns all that have been accepted, in order and with repeats.
func (r *Receiver) Messages() []Message {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.messages)
}

// Distinct returns the first message with each id, which is what a careful receiver acts on.
func (r *Receiver) Distinct() []Message {
	seen := map[string]bool{}
	return slices.DeleteFunc(r.Messages(), func(m Message) bool {
		isRepeat := seen[m.ID]
		seen[m.ID] = true
		return isRepeat
	})
}
