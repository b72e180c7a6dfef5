package browserfleet

import (
	"context"
	"strings"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// An InputKind says what a person did.
type InputKind string

// The kinds of [Input], each with the fields that it uses.
const (
	InputMouseMove InputKind = "mousemove" // X, Y, Buttons, Modifiers
	InputMouseDown InputKind = "mousedown" // those, Button and Clicks
	InputMouseUp   InputKind = "mouseup"   // the same
	InputWheel     InputKind = "wheel"     // X, Y, DeltaX, DeltaY, Modifiers
	InputKeyDown   InputKind = "keydown"   // Key, Code, KeyCode, Modifiers, and the Text that it types
	InputKeyUp     InputKind = "keyup"     // Key, Code, KeyCode, Modifiers
	InputText      InputKind = "text"      // Text, which was pasted or composed
	InputAnswer    InputKind = "answer"    // Accept, and Text for a prompt
	InputTab       InputKind = "tab"       // Tab, to turn to
	InputGoto      InputKind = "goto"      // Text, an http or https URL
	InputBack      InputKind = "back"

	// These two are for a [Guide], and never reach the page.
	InputPoint  InputKind = "point"  // X, Y, the DeltaX and DeltaY of a drag, and as Text the name of an [AnswerPart]
	InputFinish InputKind = "finish" // the job is done
)

// An Input is one thing that a person did to a [Screen]. The fields mean what
// they do in the DOM's events.
type Input struct {
	Kind InputKind `json:"kind"`

	X       float64 `json:"x,omitempty"`
	Y       float64 `json:"y,omitempty"`
	DeltaX  float64 `json:"delta_x,omitempty"`
	DeltaY  float64 `json:"delta_y,omitempty"`
	Button  int     `json:"button,omitempty"`
	Buttons int     `json:"buttons,omitempty"`
	Clicks  int     `json:"clicks,omitempty"`

	Key     string `json:"key,omitempty"`
	Code    string `json:"code,omitempty"`
	KeyCode int    `json:"key_code,omitempty"`
	// Modifiers is the sum of those held: Alt 1, Control 2, Meta 4 and Shift 8.
	Modifiers int `json:"modifiers,omitempty"`

	Text   string `json:"text,omitempty"`
	Accept bool   `json:"accept,omitempty"`
	Tab    int    `json:"tab,omitempty"`
}

// play waits for no answer, since a click that opens a dialog gets none until
// that is closed. An input that makes no sense is dropped.
func (m *mirror) play(ctx context.Context, in Input) {
	a, page := &m.activity, m.client(ctx, m.top().session)
	if in.Kind == InputMouseDown {
		a.beginAction()
		m.adaptMenus(ctx, in.X, in.Y)
	}
	if event := in.event(); event != nil {
		page.post(event)
	}
	switch in.Kind {
	case InputAnswer:
		m.answer(ctx, in.Accept, in.Text)
	case InputTab:
		_ = a.turnTo(in.Tab)
	case InputGoto:
		u, err := weburl.Parse(in.Text)
		a.update(func() { a.refusal = err })
		if err == nil {
			page.post(proto.PageNavigate{URL: u.String()})
		}
	case InputBack:
		m.goBack(ctx)
	default:
	}
}

// event returns the request that plays an input of the mouse or the keyboard, or nil for any other.
func (in Input) event() proto.Request {
	switch in.Kind {
	case InputMouseDown:
		return in.mouseEvent(proto.InputDispatchMouseEventTypeMousePressed)
	case InputMouseUp:
		return in.mouseEvent(proto.InputDispatchMouseEventTypeMouseReleased)
	case InputMouseMove:
		return in.mouseEvent(proto.InputDispatchMouseEventTypeMouseMoved)
	case InputWheel:
		return in.mouseEvent(proto.InputDispatchMouseEventTypeMouseWheel)
	case InputKeyDown:
		return in.keyEvent(proto.InputDispatchKeyEventTypeKeyDown)
	case InputKeyUp:
		return in.keyEvent(proto.InputDispatchKeyEventTypeKeyUp)
	case InputText:
		return proto.InputInsertText{Text: in.Text}
	default:
		return nil
	}
}

// goBack does what [Session.Back] does, without waiting for the page.
func (m *mirror) goBack(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, quickCallTimeout)
	defer cancel()
	page := m.client(ctx, m.top().session)
	if request, _ := m.stepBack(ctx, page); request != nil {
		page.post(request)
	}
}

func (in Input) mouseEvent(phase proto.InputDispatchMouseEventType) proto.InputDispatchMouseEvent {
	e := proto.InputDispatchMouseEvent{
		Type: phase, X: in.X, Y: in.Y, DeltaX: in.DeltaX, DeltaY: in.DeltaY,
		Buttons: &in.Buttons, Modifiers: in.Modifiers,
	}
	switch {
	case in.Kind == InputMouseDown || in.Kind == InputMouseUp:
		buttons := map[int]proto.InputMouseButton{
			0: proto.InputMouseButtonLeft, 1: proto.InputMouseButtonMiddle, 2: proto.InputMouseButtonRight,
		}
		e.Button, e.ClickCount = buttons[in.Button], max(in.Clicks, 1)
	case in.Buttons&1 != 0: // a drag
		e.Button = proto.InputMouseButtonLeft
	}
	return e
}

func (in Input) keyEvent(phase proto.InputDispatchKeyEventType) proto.InputDispatchKeyEvent {
	e := proto.InputDispatchKeyEvent{Type: phase, Key: in.Key, Code: in.Code, WindowsVirtualKeyCode: in.KeyCode, Modifiers: in.Modifiers}
	if in.Kind == InputKeyUp {
		return e
	}
	e.Text = in.Text
	// On macOS these shortcuts belong to the menu bar, and not to the page.
	commands := map[string]string{"a": "selectAll", "z": "undo"}
	if command := commands[strings.ToLower(in.Key)]; command != "" && in.Modifiers == input.ModifierMeta {
		e.Commands = []string{command}
	}
	return e
}
