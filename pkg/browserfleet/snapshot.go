package browserfleet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// Limits on what a snapshot reads of a page.
const (
	maxLines  = 20_000
	maxFrames = 20
	// frameTimeout is how long a frame may take to answer. An advertisement may never.
	frameTimeout = 5 * time.Second
)

// A Snapshot is all that a page shows. [Snapshot.View] is what a model is sent of it.
type Snapshot struct {
	Location
	Lines []Line
	// Tabs has the URL of each open tab, and Tab is the number of this one, from 1.
	Tabs []string
	Tab  int
	// Overdue counts the page's requests that have outlasted the wait after an action, and still have no response.
	Overdue int

	width, height float64 // the size of the viewport
}

// A Line is some visible text, or an element that can be acted on:
//
//	button "Sign in" [ref=e12]
//
// Only the second kind holds "[ref=".
type Line struct {
	Text    string
	Element *Element // nil for text
	Alert   bool     // it is in a part of the page that announces things

	// States has the states that Text gives for an element, among checked, selected,
	// mixed, expanded, collapsed, pressed, invalid, current, disabled, required, multiple, ascending and descending.
	States []string
	// Values has what Text gives as an element's value: what it holds, and then any text that it shows beside its name.
	Values []string
	// Options has the labels that Text lists for a dropdown.
	Options []string
	// Content is all that a field holds, if Text has only the start of that.
	Content string

	// Cell is its place in a grid whose cells can be acted on, or nil.
	Cell *Cell
	// Part is set if Text says which rows of a virtual area are drawn. PartOf is the ref of such an area around it, or "".
	Part   *Part
	PartOf string

	Box     Box
	Clipped bool // it is scrolled out of an area inside the page
	Busy    bool // it is in a part of the page that is marked aria-busy

	// Place is a hash of the tags and classes that lead down to it. It is the same
	// in each record of a list, and from one visit to the next.
	Place uint32
	// Records has the records of lists that it lies in, from the innermost.
	Records []Record
	// Row is set if it lies in a table's row or a list's item, by the markup's own account.
	Row bool
	// Margin is set if it lies in a menu, a sidebar, or the page's header or footer.
	Margin bool
	// Area is the ref of the nearest area around it that scrolls up and down, or "".
	Area string
	// Framed is set if it lies in a frame.
	Framed bool
}

// A Record is one row, card or item of a list.
type Record struct {
	// List is the place that it shares with the other records of its list.
	List uint32
	// ID tells it from them, within one snapshot.
	ID int
}

// A Cell is a place in a grid. Grid tells that from the others of its frame.
type Cell struct {
	Grid, Row, Column int
	IsHeader          bool
	// Text is what the cell shows. Of several lines in one cell, the first has it.
	Text string
}

// A Box is a place in the viewport, in pixels.
type Box struct{ Left, Top, Right, Bottom float64 }

// An Element is something that can be acted on.
type Element struct {
	Ref, Role, Name string

	Row    string // the text around it, in a row or among twins
	Twin   bool   // another has its role and name
	Key    string // an attribute that names it, like id=export
	Href   string // where a link leads, without the page's own origin
	Option string // the value that it stands for in a list
	Colour string // like #ff0000, if it is a swatch or a shape
	// Classes is the start of its class attribute.
	Classes string

	Nameless    bool // no words name it, and Name comes from its markup
	Covered     bool // a click would land on something else
	Password    bool
	OneTimeCode bool
	UserName    bool // its markup says that it takes a user's name or an e-mail address
	Captcha     bool // its markup says that it is the field of a CAPTCHA
	Filled      bool // it is an input that is not empty
	Checked     bool
	Disabled    bool
	RelNext     bool // it is a link with rel="next"
}

func (e *Element) String() string { return fmt.Sprintf("%s %q", e.Role, e.Name) }

// Elements returns the page's elements, in order.
func (s *Snapshot) Elements() (elements []*Element) {
	for _, line := range s.Lines {
		if line.Element != nil {
			elements = append(elements, line.Element)
		}
	}
	return elements
}

// Element returns the element with this ref, or nil.
func (s *Snapshot) Element(ref string) *Element {
	if i := slices.IndexFunc(s.Lines, func(l Line) bool { return l.Element != nil && l.Element.Ref == ref }); i >= 0 {
		return s.Lines[i].Element
	}
	return nil
}

// Shows reports whether the page shows text, in any case. What has been typed
// into a field, or could be chosen in one, does not count.
func (s *Snapshot) Shows(text string) bool {
	var all strings.Builder
	for _, line := range s.Lines {
		if line.Cell != nil {
			line.Text = line.Cell.Text
		} else if line.Element != nil {
			line.Text = line.Element.Name
		}
		all.WriteString(line.Text + " ")
	}
	return strings.Contains(fold(all.String()), fold(text))
}

// fold makes texts alike that differ only in case and spacing.
func fold(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// Snapshot describes the current tab. An element keeps its ref while it lives,
// and no ref is used twice in a session.
func (s *Session) Snapshot(ctx context.Context) (*Snapshot, error) {
	defer s.noteRead(ctx)
	s.reading.Lock()
	defer s.reading.Unlock()
	var overdue int // counted first, since a response that comes during the reading may not be in it
	s.activity.update(func() { overdue = len(s.activity.current.overdue) })
	var r *reading
	err := s.onCurrentTab(ctx, func(ctx context.Context, top *frame) (err error) {
		r = &reading{Session: s, owners: map[string]*frame{}}
		r.page.Lines, err = r.read(ctx, top)
		return err
	})
	if err != nil {
		return nil, err
	}
	s.owners = r.owners
	r.page.Tabs, r.page.Tab = s.Tabs()
	r.page.Overdue = overdue
	r.page.Status = s.HTTPStatus()
	return &r.page, nil
}

// A reading is a snapshot in the making.
type reading struct {
	*Session
	page          Snapshot
	owners        map[string]*frame
	lines, frames int
}

// read returns the lines of a frame and of the frames in it, placed in its viewport.
func (r *reading) read(ctx context.Context, f *frame) (lines []Line, err error) {
	if err := r.giveHints(ctx, f); err != nil && !fromBrowser(err) { // a document that has just been replaced is read without hints
		return nil, err
	}

	var reply struct {
		Location
		Width, Height float64
		LastRef       int
		Lines         []struct {
			Line
			Frame string
		}
	}
	if err := r.call(ctx, f, &reply, "snapshot", r.lastRef, maxLines-r.lines); err != nil {
		r.lastRef += maxLines // it may yet run, and hand out refs
		return nil, err
	}
	r.lastRef, r.lines = reply.LastRef, r.lines+len(reply.Lines)
	if f.parent == nil {
		r.page.Location, r.page.width, r.page.height = reply.Location, reply.Width, reply.Height
	}
	for _, line := range reply.Lines {
		if line.Frame != "" {
			lines = append(lines, r.readChild(ctx, f, line.Frame, line.Line)...)
			continue
		}
		lines = append(lines, line.Line)
		if line.Element != nil {
			r.owners[line.Element.Ref] = f
		}
		if line.Part != nil {
			r.owners[line.Part.Area] = f
		}
	}
	if f.parent == nil && r.lines >= maxLines {
		lines = append(lines, Line{Text: fmt.Sprintf("(the rest is left out: the limit is %d lines)", maxLines), Clipped: true})
	}
	return lines, nil
}

// readChild returns the lines of the frame whose element is ref, under its heading.
func (r *reading) readChild(ctx context.Context, parent *frame, ref string, heading Line) []Line {
	r.frames++
	if r.frames > maxFrames {
		heading.Text += fmt.Sprintf(" (not read: the limit is %d frames)", maxFrames)
		return []Line{heading}
	}
	ctx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	child, err := r.childFrame(ctx, parent, ref)
	var lines []Line
	if err == nil {
		lines, err = r.read(ctx, child)
	}
	if err != nil {
		heading.Text += " (it could not be read just now)"
	} else if len(lines) == 0 {
		return nil
	}
	at := heading.Box
	for i := range lines {
		lines[i].Framed = true
		box := &lines[i].Box
		*box = Box{box.Left + at.Left, box.Top + at.Top, box.Right + at.Left, box.Bottom + at.Top}
		lines[i].Clipped = lines[i].Clipped || heading.Clipped || box.Bottom <= at.Top || box.Top >= at.Bottom
	}
	return append([]Line{heading}, lines...)
}

func (s *Session) childFrame(ctx context.Context, parent *frame, ref string) (*frame, error) {
	element, err := s.node(ctx, parent, ref)
	if err != nil {
		return nil, err
	}
	described, err := proto.DOMDescribeNode{ObjectID: element}.Call(s.client(ctx, parent.session))
	if err != nil {
		return nil, err
	}
	child := &frame{id: described.Node.FrameID, session: parent.session, parent: parent, ref: ref}
	s.activity.update(func() {
		if own, ok := s.activity.frames[child.id]; ok {
			child.session = own
		}
	})
	return child, nil
}

// reachFrame is childFrame for a session that may not be attached to frames with a process of their own.
func (s *Session) reachFrame(ctx context.Context, parent *frame, ref string) (*frame, error) {
	child, err := s.childFrame(ctx, parent, ref)
	if err != nil || s.opts.Interactive {
		return child, err
	}
	// This fails for a frame in its parent's process, which is no target.
	attached, err := proto.TargetAttachToTarget{TargetID: proto.TargetTargetID(child.id), Flatten: true}.Call(s.client(ctx, ""))
	if err == nil {
		child.session = attached.SessionID
	}
	return child, nil
}

// frameOf returns the frame in which the last snapshot found ref.
func (s *Session) frameOf(ref string) *frame {
	top := s.top()
	for f := s.owners[ref]; f != nil; f = f.parent {
		if f == top {
			return s.owners[ref]
		}
	}
	return top // whose script will say that there is no such element
}

// Await takes snapshots until holds accepts one, or limit has passed, and returns the last.
func (s *Session) Await(ctx context.Context, limit time.Duration, holds func(*Snapshot) bool) (page *Snapshot, held bool, err error) {
	for deadline := time.Now().Add(limit); ; {
		page, err = s.Snapshot(ctx)
		if err != nil {
			return nil, false, err
		}
		held = holds(page)
		if held || time.Now().After(deadline) {
			return page, held, nil
		}
		if err := stopwatch.Sleep(ctx, quietTime); err != nil {
			return nil, false, err
		}
	}
}

// WaitForText waits until the page shows text, in any case, for at most limit.
func (s *Session) WaitForText(ctx context.Context, text string, limit time.Duration) error {
	_, shown, err := s.Await(ctx, limit, func(page *Snapshot) bool { return page.Shows(text) })
	if err == nil && !shown {
		return fmt.Errorf("the text did not appear within %s", limit)
	}
	return err
}
