package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/trawlfleet/trawl/internal/frontend/apischema"
	"github.com/trawlfleet/trawl/internal/page"
)

const (
	// partBytes is some 8,000 tokens, which is under what clients let a tool return.
	partBytes = 32_000
	// maxOutputBytes is far more than a model reads.
	maxOutputBytes = 16 << 20
	keptOutputs    = 16
)

// An output is all that a call has to say.
type output struct {
	head string // Trawl's own text, which goes before the first part
	text string
	// fromPage is set if text is a site's, and has not been marked as that.
	fromPage bool
}

// outputs keeps the latest outputs that did not fit in one part, for the tool "more" to read.
type outputs struct {
	mu     sync.Mutex
	latest int
	kept   map[int]output
}

func (o *outputs) first(out output) *mcp.CallToolResult {
	if len(out.text) <= partBytes {
		return out.part(0, 0)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.latest++
	delete(o.kept, o.latest-keptOutputs)
	o.kept[o.latest] = out
	return out.part(o.latest, 0)
}

func (o *outputs) next(cursor string) (*mcp.CallToolResult, error) {
	var number, offset int
	_, err := fmt.Sscanf(cursor, "%d-%d", &number, &offset)
	o.mu.Lock()
	defer o.mu.Unlock()
	out := o.kept[number]
	if err != nil || offset < 0 || offset >= len(out.text) {
		return nil, fmt.Errorf("%.40q is no cursor of the last %d long outputs; call its tool again", cursor, keptOutputs)
	}
	return out.part(number, offset), nil
}

// part ends at the end of a line where it can, and never inside a character.
func (out output) part(number, offset int) *mcp.CallToolResult {
	text := out.text[offset:]
	if len(text) > partBytes {
		end := strings.LastIndexByte(text[:partBytes], '\n') + 1
		if end < partBytes/2 {
			for end = partBytes; end > partBytes-utf8.UTFMax && !utf8.RuneStart(text[end]); {
				end--
			}
		}
		text = text[:end]
	}
	next := offset + len(text)
	if out.fromPage && text != "" {
		text = page.Quote(text)
	}
	if offset == 0 && out.head != "" {
		text = out.head + "\n" + text
	}
	if left := len(out.text) - next; left > 0 {
		text += fmt.Sprintf("\n%d bytes are left. For the next part, call more with the cursor \"%d-%d\".", left, number, next)
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func (s *server) addMore(host *mcp.Server) {
	type arguments struct {
		Cursor string `json:"cursor" jsonschema:"as given at the end of the last part"`
	}
	s.add(host, &mcp.Tool{
		Name: "more", Description: "Get the next part of a long output.",
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)},
	}, apischema.Of(reflect.TypeFor[arguments]()), func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var given arguments
		if json.Unmarshal(req.Params.Arguments, &given) != nil {
			return nil, errors.New("more needs a cursor, which is a string")
		}
		return s.outputs.next(given.Cursor)
	})
}
