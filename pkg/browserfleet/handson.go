package browserfleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// What follows is for a person who drives a session by commands, or by steps that they have written. No agent's tool leads here.

// ErrNoMatch means that a selector matches no element.
var ErrNoMatch = errors.New("nothing on the page matches")

// Locate returns a ref for the first element that a CSS selector matches in the
// top frame or its shadow roots. It prefers one that is shown.
func (s *Session) Locate(ctx context.Context, selector string) (ref string, shown bool, err error) {
	var found struct {
		Ref   string
		Shown bool
	}
	err = s.onCurrentTab(ctx, func(ctx context.Context, top *frame) error {
		return s.callWithRefs(ctx, top, &found, "locate", selector)
	})
	if err != nil {
		return "", false, err
	}
	if found.Ref == "" {
		return "", false, fmt.Errorf("%w %.200q", ErrNoMatch, selector)
	}
	return found.Ref, found.Shown, nil
}

// AwaitElement is Locate for an element that is shown. It waits for one, for at most limit.
func (s *Session) AwaitElement(ctx context.Context, selector string, limit time.Duration) (ref string, err error) {
	for deadline := time.Now().Add(limit); ; {
		ref, shown, err := s.Locate(ctx, selector)
		switch {
		case shown:
			return ref, nil
		case err != nil && !errors.Is(err, ErrNoMatch):
			return "", err
		case time.Now().After(deadline):
			return "", fmt.Errorf("%w %.200q and is shown, after %s", ErrNoMatch, selector, limit)
		}
		if err := stopwatch.Sleep(ctx, 2*pollInterval); err != nil {
			return "", err
		}
	}
}

// ScrollTo scrolls an element into view.
func (s *Session) ScrollTo(ctx context.Context, ref string) error {
	return s.act(ctx, func(ctx context.Context, _ client) (err error) {
		for f := s.frameOf(ref); f != nil && err == nil; f, ref = f.parent, f.ref {
			err = s.call(ctx, f, nil, "reveal", ref)
		}
		return err
	})
}

// HTML returns the markup of an element, or of the page for "", unless that takes more than limit characters.
func (s *Session) HTML(ctx context.Context, ref string, limit int) (html string, err error) {
	err = s.queryElement(ctx, ref, &html, "markup", ref, limit)
	if err == nil && html == "" {
		err = ErrTooLarge
	}
	return html, err
}

// Eval runs JavaScript as the page's console would, and waits for a promise and
// for the page to settle. It returns the value as JSON, or else as a description.
func (s *Session) Eval(ctx context.Context, source string) (value json.RawMessage, err error) {
	err = s.act(ctx, func(_ context.Context, page client) error {
		const group = "eval"
		defer page.post(proto.RuntimeReleaseObjectGroup{ObjectGroup: group})
		result, err := evaluate(page, proto.RuntimeEvaluate{
			Expression: source, ReplMode: true, AwaitPromise: true, UserGesture: true, ObjectGroup: group,
		})
		if err == nil && result.Subtype == "promise" {
			result, err = evaluate(page, proto.RuntimeAwaitPromise{PromiseObjectID: proto.RuntimeRemoteObjectID(result.ObjectID)})
		}
		if err != nil {
			return err
		}
		if result.Type == "object" && result.ObjectID != "" && result.Subtype != "node" && result.Subtype != "error" {
			// One that JSON cannot hold, such as window, keeps its description.
			if text, err := evaluate(page, proto.RuntimeCallFunctionOn{
				ObjectID: proto.RuntimeRemoteObjectID(result.ObjectID), FunctionDeclaration: "function () { return JSON.stringify(this); }",
			}); err == nil && json.Valid([]byte(text.String())) {
				result.Value = json.RawMessage(text.String())
			}
		}
		value = result.Value
		if value == nil {
			value, err = json.Marshal(result.String())
		}
		return err
	})
	return value, err
}

func evaluate(page client, request proto.Request) (remoteValue, error) {
	var reply struct {
		Result           remoteValue
		ExceptionDetails *exception
	}
	err := page.ask(request.ProtoReq(), request, &reply)
	if err == nil && reply.ExceptionDetails != nil {
		err = fmt.Errorf("the script threw %s", clip(reply.ExceptionDetails.String()))
	}
	return reply.Result, err
}

// Interrupt stops a script that keeps the current tab from answering.
func (s *Session) Interrupt(ctx context.Context) {
	s.client(ctx, s.top().session).post(proto.RuntimeTerminateExecution{})
}

// DeleteCookies removes cookies that Cookies has returned.
func (s *Session) DeleteCookies(ctx context.Context, cookies []Cookie) error {
	return s.within(ctx, func(_ context.Context, page client) error {
		for _, c := range cookies {
			if err := page.ask("Network.deleteCookies", cookieParams(c), new(any)); err != nil {
				return err
			}
		}
		return nil
	})
}

// hasOwnWindow reports whether a person sees the session, and expects it to behave as any window does.
func (s *Session) hasOwnWindow() bool {
	return s.opts.HandsOn && (s.browser.visible || s.browser.personal)
}

// closeOwnTabs is for a personal browser, in which no context takes the tabs with it.
func (s *Session) closeOwnTabs(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, quickCallTimeout)
	defer cancel()
	for _, t := range s.activity.openTabs() {
		_ = s.client(ctx, "").send(proto.TargetCloseTarget{TargetID: proto.TargetTargetID(t.id)}) // its user may have closed it
	}
}
