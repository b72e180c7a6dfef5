package export

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	frontMatterFence = "---\n"
	checksumField    = "checksum: "
)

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
	return seal(out.Bytes())
}

// removedDocument returns the file of a page that is removed, with the body of its earlier file.
func removedDocument(r *tasks.Result, earlier []byte) []byte {
	_, body := splitDocument(earlier)
	return seal(append(frontMatter(r), body...))
}

// splitDocument returns a file's front matter without its fences, and what follows that.
func splitDocument(file []byte) (fields, body []byte) {
	if rest, isOpened := bytes.CutPrefix(file, []byte(frontMatterFence)); isOpened {
		if end := bytes.Index(rest, []byte("\n"+frontMatterFence)); end >= 0 {
			return rest[:end+1], rest[end+1+len(frontMatterFence):]
		}
	}
	return nil, file
}

// withoutFields returns a file without the lines of its front matter that start in one of some ways.
func withoutFields(file []byte, starts ...string) []byte {
	fields, body := splitDocument(file)
	var kept []byte
	for line := range bytes.Lines(fields) {
		if !slices.ContainsFunc(starts, func(start string) bool { return bytes.HasPrefix(line, []byte(start)) }) {
			kept = append(kept, line...)
		}
	}
	return slices.Concat([]byte(frontMatterFence), kept, []byte(frontMatterFence), body)
}

// seal ends a file's front matter with a checksum of the rest. It shows whether the file has been edited.
// In the manifest, it would make each change of a page a change of two files.
func seal(file []byte) []byte {
	fields, body := splitDocument(file)
	checksum := fmt.Appendf(nil, "%s%q\n", checksumField, checksumOf(file))
	return slices.Concat([]byte(frontMatterFence), fields, checksum, []byte(frontMatterFence), body)
}

// isIntact reports whether a file is as it was sealed.
func isIntact(file []byte) bool { return bytes.Equal(file, seal(withoutFields(file, checksumField))) }

func checksumOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:16])
}

// belongsAt reports whether a file's front matter starts with the URL of a page whose file has this name. That of a copy does not.
func belongsAt(file []byte, name string) bool { return isFileOf(name, urlOf(file)) }

// urlOf returns the URL that a file's front matter starts with, or "".
func urlOf(file []byte) string {
	fields, _ := splitDocument(file)
	first, _, _ := bytes.Cut(fields, []byte("\n"))
	url, _ := strconv.Unquote(strings.TrimPrefix(string(first), "url: "))
	return url
}

// isCurrent reports whether an earlier file can stand for the document of r. It may still tell of its last change.
func isCurrent(earlier, document []byte, r *tasks.Result) bool {
	if r.Change == tasks.ChangeChanged {
		return bytes.Equal(earlier, document)
	}
	ignored := []string{checksumField, `change: "changed"`, "diff: "}
	if r.Change == tasks.ChangeSame && r.Data != nil {
		ignored = append(ignored, "content_hash: ") // it moves with parts of the page that the data is not from
	}
	return isIntact(earlier) && bytes.Equal(withoutFields(earlier, ignored...), withoutFields(document, ignored...))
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
	add(r.Published != "", "published", r.Published)
	add(r.Modified != "", "modified", r.Modified)
	add(r.ContentHash != "", "content_hash", r.ContentHash)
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
