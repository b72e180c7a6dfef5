package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const frontMatterFence = "---\n"

// document returns the Markdown file of a page that is done.
func document(r *tasks.Result) []byte {
	out := bytes.NewBuffer(frontMatter(r))
	if body := cmp.Or(r.Markdown, r.Text); body != nil && *body != "" {
		fmt.Fprintf(out, "\n%s\n", strings.TrimRight(*body, "\n"))
	}
	var data bytes.Buffer
	if json.Indent(&data, r.Data, "", "  ") == nil {
		fmt.Fprintf(out, "\n```json\n%s\n```\n", data.Bytes()) // no line of JSON can close the fence
	}
	return out.Bytes()
}

// removedDocument returns the file of a page that is removed, with the body of its earlier file.
func removedDocument(r *tasks.Result, earlier []byte) []byte {
	body := earlier
	if rest, hasFrontMatter := bytes.CutPrefix(earlier, []byte(frontMatterFence)); hasFrontMatter {
		if _, after, isClosed := bytes.Cut(rest, []byte("\n"+frontMatterFence)); isClosed {
			body = after
		}
	}
	return append(frontMatter(r), body...)
}

func frontMatter(r *tasks.Result) []byte {
	out := bytes.NewBufferString(frontMatterFence)
	// Every escape of a quoted Go string means the same in YAML.
	fmt.Fprintf(out, "url: %q\ntitle: %q\n", r.URL, strings.ToValidUTF8(r.Title, "\uFFFD"))
	add := func(applies bool, name string, value any) {
		if applies {
			fmt.Fprintf(out, "%s: %s\n", name, asYAML(value))
		}
	}
	// A page that is new or the same has no change here, so that its file stays as it is from run to run.
	add(r.Change == tasks.ChangeChanged || r.Change == tasks.ChangeRemoved, "change", r.Change)
	add(r.Partial != nil, "partial", r.Partial)
	add(len(r.Diff) > 0, "diff", r.Diff)
	add(len(r.Previous) > 0, "previous", r.Previous)
	add(len(r.Ungrounded) > 0, "ungrounded", r.Ungrounded)
	add(len(r.Rejected) > 0, "rejected", r.Rejected)
	out.WriteString(frontMatterFence)
	return out.Bytes()
}

// asYAML returns a value as one line of JSON, with escapes for the characters that JSON allows and YAML does not.
func asYAML(value any) string {
	encoded, _ := shape.Marshal(value) // it was decoded from JSON
	var out strings.Builder
	for _, r := range string(encoded) {
		if unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp) || r == '\uFFFE' || r == '\uFFFF' {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
