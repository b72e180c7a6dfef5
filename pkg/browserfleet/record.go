package browserfleet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// MaxRecorded is how many messages, and how many requests, a hands-on session
// keeps. The oldest make room.
const MaxRecorded = 1000

const maxRecordText = 2000

// A ConsoleMessage is a line of the page's console.
type ConsoleMessage struct {
	Time time.Time `json:"time"`
	// Level is the console's word, like log or error; or uncaught, or dialog.
	Level string `json:"level"`
	Text  string `json:"text"`
	URL   string `json:"url,omitempty"`
	Line  int    `json:"line,omitempty"` // from 1
}

// An Exchange is a request, and what became of it.
type Exchange struct {
	Time   time.Time `json:"time"`
	Method string    `json:"method"`
	URL    string    `json:"url"`
	Status int       `json:"status,omitempty"`
	// Failure is the browser's name for a network error.
	Failure string `json:"failure,omitempty"`
	// Refusal is the error of Admit or Hold, if the request was never sent.
	Refusal string `json:"refusal,omitempty"`

	id string
}

// A record is guarded by its activity's lock.
type record struct {
	messages  []ConsoleMessage
	exchanges []Exchange
}

// Console returns what a hands-on session's tabs have logged and thrown, oldest first.
func (s *Session) Console() (messages []ConsoleMessage) {
	s.activity.update(func() { messages = slices.Clone(s.activity.record.messages) })
	return messages
}

// Network returns a hands-on session's requests, oldest first.
func (s *Session) Network() (exchanges []Exchange) {
	s.activity.update(func() { exchanges = slices.Clone(s.activity.record.exchanges) })
	return exchanges
}

func appendBounded[T any](list []T, item T) []T {
	return append(list[max(len(list)+1-MaxRecorded, 0):], item)
}

func clip(text string) string { return fmt.Sprintf("%.*s", maxRecordText, text) }

func (r *record) say(level, text string, at place) {
	m := ConsoleMessage{Time: time.Now(), Level: level, Text: clip(text), URL: clip(at.URL)}
	if at.URL != "" {
		m.Line = at.LineNumber + 1
	}
	r.messages = appendBounded(r.messages, m)
}

// exchange returns the latest with this id.
func (r *record) exchange(id string) *Exchange {
	for i := range slices.Backward(r.exchanges) {
		if r.exchanges[i].id == id {
			return &r.exchanges[i]
		}
	}
	return &Exchange{} // it is too old to matter
}

// begin notes a request, unless it has been: one may pause before it is told of.
func (r *record) begin(id, method, url string) *Exchange {
	if x := r.exchange(id); x.URL == clip(url) && x.Status == 0 || strings.HasPrefix(url, "data:") {
		return x
	}
	r.exchanges = appendBounded(r.exchanges, Exchange{Time: time.Now(), Method: method, URL: clip(url), id: id})
	return &r.exchanges[len(r.exchanges)-1]
}

// recorders returns a handler for each event that a record takes. They need the lock held.
func (r *record) recorders() map[string]func(*event) {
	status := func(e *event) { r.exchange(e.RequestID).Status = e.Response.Status }
	return map[string]func(*event){
		"Runtime.consoleAPICalled": func(e *event) { r.say(e.Type, format(e.Args), e.StackTrace.top()) },
		"Runtime.exceptionThrown": func(e *event) {
			thrown := e.ExceptionDetails
			r.say("uncaught", thrown.String(), cmp.Or(thrown.StackTrace.top(), thrown.place))
		},
		"Log.entryAdded": func(e *event) {
			r.say(e.Entry.Level, e.Entry.Text, place{e.Entry.URL, *cmp.Or(e.Entry.LineNumber, new(-1))})
		},
		"Page.javascriptDialogOpening": func(e *event) { r.say("dialog", e.Type+": "+e.Message, place{}) },

		"Network.requestWillBeSent": func(e *event) {
			if redirect := e.RedirectResponse; redirect != nil {
				if i := slices.IndexFunc(r.exchanges, func(x Exchange) bool { return x.id == e.RequestID && x.Status == 0 }); i >= 0 {
					r.exchanges[i].Status = redirect.Status
				}
			}
			r.begin(e.RequestID, e.Request.Method, e.Request.URL)
		},
		"Network.responseReceived":                   status,
		"Network.loadingFailed":                      func(e *event) { r.exchange(e.RequestID).Failure = e.ErrorText },
		"Network.webSocketCreated":                   func(e *event) { r.begin(e.RequestID, "GET", e.URL) },
		"Network.webSocketHandshakeResponseReceived": status,
		"Network.webSocketFrameError":                func(e *event) { r.exchange(e.RequestID).Failure = clip(e.ErrorMessage) },
	}
}

var placeholder = regexp.MustCompile(`%[sdifoOc]`)

// format joins the arguments of a call of the console. The first may have placeholders for the others.
func format(args []remoteValue) string {
	var texts []string
	for _, arg := range args {
		texts = append(texts, arg.String())
	}
	if len(args) == 0 || args[0].Type != "string" {
		return strings.Join(texts, " ")
	}
	rest := texts[1:]
	first := placeholder.ReplaceAllStringFunc(texts[0], func(mark string) (text string) {
		if len(rest) == 0 {
			return mark
		}
		text, rest = rest[0], rest[1:]
		if mark == "%c" { // a style
			return ""
		}
		return text
	})
	return strings.Join(append([]string{first}, rest...), " ")
}

// A place is a line of a script, counting from 0, or -1 for a whole file.
type place struct {
	URL        string
	LineNumber int
}

type stack struct{ CallFrames []place }

func (s stack) top() place {
	if i := slices.IndexFunc(s.CallFrames, func(p place) bool { return p.URL != "" }); i >= 0 {
		return s.CallFrames[i]
	}
	return place{}
}

type exception struct {
	place
	Text       string
	Exception  remoteValue
	StackTrace stack
}

func (x exception) String() string {
	message, _, _ := strings.Cut(x.Exception.String(), "\n    at ")
	return cmp.Or(message, x.Text)
}

// A remoteValue is DevTools' account of a value in the page.
type remoteValue struct {
	Type, Subtype, Description string
	ObjectID                   string
	Value                      json.RawMessage
	Preview                    struct {
		Overflow   bool
		Properties []struct{ Name, Value string }
	}
}

func (v remoteValue) String() string {
	var text string
	switch {
	case v.Type == "string" && json.Unmarshal(v.Value, &text) == nil:
		return text
	case v.Value != nil:
		return string(v.Value)
	case v.Subtype != "" && v.Subtype != "array" || len(v.Preview.Properties) == 0:
		return cmp.Or(v.Description, v.Type)
	}
	var members []string
	for _, p := range v.Preview.Properties {
		if v.Subtype != "array" {
			p.Value = p.Name + ": " + p.Value
		}
		members = append(members, p.Value)
	}
	if v.Preview.Overflow {
		members = append(members, "…")
	}
	if v.Subtype == "array" {
		return "[" + strings.Join(members, ", ") + "]"
	}
	return "{" + strings.Join(members, ", ") + "}"
}
