package markdown

import (
	"bytes"
	"strings"
)

// A document is finished blocks, each within its quotes and list items.
type document struct {
	out    []byte
	frames []frame // outermost first
	tight  bool    // the next block needs no empty line before it
	ruled  bool    // a rule comes before the next block
}

// A frame is a quote or a list item. It is written with its first line, so an
// empty one leaves no trace.
type frame struct {
	first, rest string // what its lines start with
	started     bool
}

func (d *document) push(first, rest string) {
	d.frames = append(d.frames, frame{first: first, rest: rest})
}

func (d *document) popTo(depth int) {
	d.frames = d.frames[:depth]
	d.tight = false
}

// inItem reports whether the innermost frame is a list item that has text.
func (d *document) inItem() bool {
	last := len(d.frames) - 1
	return last >= 0 && d.frames[last].started && d.frames[last].first != "> "
}

// rule asks for a rule, which is written only between blocks.
func (d *document) rule() { d.ruled = len(d.frames) == 0 && len(d.out) > 0 }

func (d *document) write(block string) {
	if block == "" {
		return
	}
	if d.ruled {
		d.out = append(d.out, "\n\n---"...)
	}
	if len(d.out) > 0 && !d.tight {
		d.line("")
	}
	d.tight, d.ruled = false, false
	for line := range strings.SplitSeq(block, "\n") {
		if len(d.out) > maxBytes {
			return
		}
		d.line(line)
	}
}

func (d *document) line(text string) {
	if len(d.out) > 0 {
		d.out = append(d.out, '\n')
	}
	for i := range d.frames {
		if f := &d.frames[i]; f.started {
			d.out = append(d.out, f.rest...)
		} else if text != "" {
			d.out = append(d.out, f.first...)
			f.started = true
		}
	}
	d.out = append(d.out, text...)
	if text == "" {
		d.out = bytes.TrimRight(d.out, " ")
	}
}
