package browserfleet

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// TypeSecret is Type for a text that only the field's own document may get. fill
// is given that document's origin, and returns the text. The field then shows
// its value to no snapshot and no picture, and takes no keys that could edit it.
func (s *Session) TypeSecret(ctx context.Context, ref string, submit bool, fill func(origin *url.URL) (string, error)) error {
	return s.act(ctx, func(ctx context.Context, page client) error {
		f := s.frameOf(ref)
		text, err := s.secretFor(ctx, ref, fill)
		for done := 0; err == nil && done < len(utf16.Encode([]rune(text))); {
			err = s.call(ctx, f, &done, "fillSecret", ref, text, done)
		}
		if err != nil || !submit {
			return err
		}
		return s.press(ctx, page, enterKey)
	})
}

// secretFor returns what fill gives for the origin of an element's document.
// A ref dies with its document, so that origin holds for whatever is done with the ref next.
func (s *Session) secretFor(ctx context.Context, ref string, fill func(origin *url.URL) (string, error)) (string, error) {
	var origin string
	if err := s.call(ctx, s.frameOf(ref), &origin, "originOf", ref); err != nil {
		return "", err
	}
	u, err := url.Parse(origin)
	if err != nil || u.Host == "" {
		return "", errors.New("that field is in a frame that belongs to no site, and so may have no secret")
	}
	return fill(u)
}

// A Span is the bytes of a text from Start up to End.
type Span = struct{ Start, End int }

// A Concealer says what must not show in a picture.
type Concealer interface {
	// IsEmpty reports whether there is nothing to look for.
	IsEmpty() bool
	// Spans returns the parts of text to hide, in order.
	Spans(text string) []Span
}

// capture runs take with what SessionOptions.Conceal finds hidden. It hides it in the
// page itself, so that no change of layout can bring it out from under a cover.
func (s *Session) capture(ctx context.Context, take func(page client) error) error {
	s.reading.Lock()
	defer s.reading.Unlock()
	return s.within(ctx, func(ctx context.Context, page client) error {
		if s.opts.Conceal == nil || s.opts.Conceal.IsEmpty() {
			return take(page)
		}
		v := &secretCover{Session: s}
		defer v.undo(ctx)
		if _, err := v.hide(ctx, s.top(), 0); err != nil {
			return err
		}
		const tries = 3
		for range tries {
			if err := take(page); err != nil {
				return err
			}
			// The page may have drawn it again meanwhile.
			if found, err := v.hide(ctx, s.top(), 0); err != nil || !found {
				return err
			}
		}
		return errors.New("the page keeps showing a secret")
	})
}

// A secretCover is the hiding of secrets for one picture.
type secretCover struct {
	*Session
	frames []*frame
}

type change struct {
	Index int    `json:"index"`
	Text  string `json:"text"`
}

// hide hides what shows in a frame and in those inside it, and reports whether there was any.
func (v *secretCover) hide(ctx context.Context, f *frame, depth int) (found bool, err error) {
	if err := v.giveHints(ctx, f); err != nil && !fromBrowser(err) {
		return false, err
	}
	var shown struct {
		Texts, Frames []string
		LastRef       int
		Veiled        bool // something in the frame is hidden already, such as a field that holds a secret
	}
	v.frames = append(v.frames, f)
	if err := v.call(ctx, f, &shown, "shownTexts", v.lastRef); err != nil {
		return false, err
	}
	v.lastRef = shown.LastRef
	found = shown.Veiled && f.session != v.top().session
	if changes := coverSecrets(shown.Texts, v.opts.Conceal); len(changes) > 0 {
		found, err = true, v.call(ctx, f, nil, "veilTexts", changes)
		if err != nil {
			return false, err
		}
	}
	for _, ref := range shown.Frames {
		inside, err := v.hideChild(ctx, f, ref, depth)
		// A session that types nothing does not reach into other sites' frames, and has given them nothing.
		if err != nil && v.opts.Interactive {
			inside = true
			if err := v.call(ctx, f, nil, "veilFrame", ref); err != nil {
				return false, err
			}
		}
		found = found || inside
	}
	return found, nil
}

func (v *secretCover) hideChild(ctx context.Context, parent *frame, ref string, depth int) (found bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	child, err := v.childFrame(ctx, parent, ref)
	if err != nil {
		return false, err
	}
	if depth > maxFrames {
		return false, errors.New("the frames are nested too deeply")
	}
	found, err = v.hide(ctx, child, depth+1)
	if found && err == nil && child.session != parent.session {
		// A picture does not wait for another process to draw, and may show its frame as it was before.
		err = v.call(ctx, parent, nil, "veilFrame", ref)
	}
	return found, err
}

func (v *secretCover) undo(ctx context.Context) {
	for _, f := range v.frames {
		ctx, cancel := context.WithTimeout(ctx, frameTimeout)
		_ = v.call(ctx, f, nil, "unveil") // a frame that does not answer has gone, or was never changed
		cancel()
	}
}

// coverSecrets returns the texts that hold a part of a secret, with dots in its place.
// They are searched as one, since markup may split a word.
func coverSecrets(texts []string, secrets Concealer) (changes []change) {
	spans := secrets.Spans(strings.Join(texts, " "))
	offset := 0
	for i, text := range texts {
		var out strings.Builder
		end := 0
		for _, span := range spans {
			if from, to := max(span.Start-offset, 0), min(span.End-offset, len(text)); from < to {
				out.WriteString(text[end:from] + strings.Repeat("•", utf8.RuneCountInString(text[from:to])))
				end = to
			}
		}
		offset += len(text) + 1
		if end > 0 {
			changes = append(changes, change{i, out.String() + text[end:]})
		}
	}
	return changes
}
