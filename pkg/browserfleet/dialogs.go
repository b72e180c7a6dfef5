package browserfleet

import (
	"context"

	"github.com/go-rod/rod/lib/proto"
)

// A Dialog is an alert, a confirm or a prompt that a page has opened.
type Dialog struct{ Type, Message string }

// OnDialog has accept decide on each dialog, all of which are otherwise
// dismissed. It is called on another goroutine, and the page waits for it.
func (s *Session) OnDialog(accept func(Dialog) bool) {
	s.activity.update(func() { s.activity.onDialog = accept })
}

// answerDialog answers every dialog, since an open one stops the page. Leaving a page is always agreed to.
func (s *Session) answerDialog(ctx context.Context, e *event) {
	if s.leaveToPerson(e) {
		return
	}
	accepted := e.Type == "beforeunload"
	if !accepted {
		var accept func(Dialog) bool
		s.activity.update(func() { accept = s.activity.onDialog })
		verdict := "dismissed"
		accepted = accept != nil && accept(Dialog{e.Type, e.Message})
		if accepted {
			verdict = "accepted"
		}
		s.activity.notice("The page showed a dialog (%s), which was %s: %.300q", e.Type, verdict, e.Message)
	}
	s.client(ctx, e.from).post(proto.PageHandleJavaScriptDialog{Accept: accepted, PromptText: e.DefaultPrompt})
}

// leaveToPerson keeps a dialog open if a person is there to answer it.
func (s *Session) leaveToPerson(e *event) (left bool) {
	a := &s.activity
	a.update(func() {
		left = a.attended
		if left {
			a.dialogs++
			a.dialog = &PendingDialog{a.dialogs, e.Type, e.Message, e.from}
		}
	})
	return left
}

// answer answers the dialog that was left to a person, if there is one.
func (s *Session) answer(ctx context.Context, accept bool, text string) {
	var dialog *PendingDialog
	s.activity.update(func() { dialog, s.activity.dialog = s.activity.dialog, nil })
	if dialog != nil {
		s.client(ctx, dialog.session).post(proto.PageHandleJavaScriptDialog{Accept: accept, PromptText: text})
	}
}
