package browserfleet

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"
)

// An Action is what a click, a key or a choice is about to set off. All of its
// text is the page's. For an input that activates nothing, only Input, FrameOrigin and Typed are set.
type Action struct {
	Input string // drag, select, press, type, or a [ClickOptions.Verb]
	URL   string // the address of the frame
	Typed string // the text of a type, which may be a password, or the character of a press
	// FrameOrigin is empty unless the input goes to a frame within the page. It is "null" for one that has no origin.
	FrameOrigin string

	// The control that is activated. For Enter in a field, that is the button which Enter stands for.
	Role, Name string
	Aliases    []string // what else it says of itself
	Near       []string // other buttons that Enter could stand for
	Field      string   // the name and label of the list that an option is in
	Href       string
	Row        string   // the text of the row that it is in
	Dialog     string   // the text of the dialog that it is in
	Heading    string   // the heading that it stands under
	Headline   string   // the page's main heading
	Around     string   // the text around a form that has no fields to show
	Ticked     []string // the text of each ticked row, in its form or else on its page; "" after the first 100

	Form    *Form // the form that it belongs to, or nil
	Submits bool
	Default bool // it is the button that Enter in its form stands for
}

// A Form is a form, or some fields near a control that has none.
type Form struct {
	Method string // in capitals; empty if there is no form element
	Action string
	Name   string // its id, name, classes and label
	Text   string
	Search bool // it is marked as a search
	Fields []FormField
}

// A FormField is a field of a [Form]. One that holds a password or a secret has the value "***".
type FormField struct {
	Name, Label, Type, Value string
	Hint                     string // its autocomplete attribute, or "digit" for a field of one character

	// Choices has the text that stands for each value of a list, a box, a radio button or a custom dropdown.
	Choices map[string]string
}

// HasHint reports whether one of the words of f.Hint is hint, which is in lower case.
func (f FormField) HasHint(hint string) bool {
	return slices.Contains(strings.Fields(strings.ToLower(f.Hint)), hint)
}

// A DescribeFunc describes an action as it would be now.
type DescribeFunc func() (*Action, error)

// vet has SessionOptions.Vet decide on an input. The script's function describes it, starting at the frame f.
func (s *Session) vet(ctx context.Context, input string, f *frame, function string, args ...any) error {
	return s.opts.Vet(ctx, func() (*Action, error) { return s.describe(ctx, input, f, function, args) })
}

func (s *Session) describe(ctx context.Context, input string, f *frame, function string, args []any) (*Action, error) {
	for range maxFrames {
		reply := struct {
			Action
			Frame string
			At    *proto.Point
		}{Action: Action{Input: input}}
		err := s.call(ctx, f, &reply, function, args...)
		if err != nil || reply.Frame == "" {
			return &reply.Action, err
		}
		f, err = s.childFrame(ctx, f, reply.Frame)
		if err != nil {
			return nil, err
		}
		if reply.At != nil {
			args = []any{reply.At}
		}
	}
	return nil, errors.New("the frames are nested too deeply to tell what this would do")
}

// vetPoint is for a mouse that is at the point already, since hovering may bring up a button there.
func (s *Session) vetPoint(ctx context.Context, input string, at proto.Point) error {
	return s.vet(ctx, input, s.top(), "clickEffect", at)
}

// vetTyping is for text that is about to be typed into a field.
func (s *Session) vetTyping(ctx context.Context, ref, text string) error {
	return s.opts.Vet(ctx, func() (*Action, error) {
		a, err := s.describe(ctx, "type", s.frameOf(ref), "typingEffect", []any{ref})
		if err != nil {
			return nil, err
		}
		a.Typed = text
		return a, nil
	})
}

// press presses a key in whatever has the focus.
func (s *Session) press(ctx context.Context, page client, k key) error {
	character := string(rune(k.Key))
	err := s.opts.Vet(ctx, func() (*Action, error) {
		a, err := s.describe(ctx, "press", s.top(), "keyEffect", []any{k.kind(), character})
		if err == nil && k.kind() == "other" && k.Printable() {
			a.Typed = character
		}
		return a, err
	})
	if err != nil {
		return err
	}
	s.activity.doubt() // a key may start a smooth scroll
	return k.press(page)
}

// EnterEffect describes what Enter would do in a field.
func (s *Session) EnterEffect(ctx context.Context, ref string) (a *Action, err error) {
	err = s.within(ctx, func(ctx context.Context, _ client) (err error) {
		a, err = s.describe(ctx, "press", s.frameOf(ref), "enterEffectOf", []any{ref})
		return err
	})
	return a, err
}
