package streams

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// BlobHeader names the object that holds a message's body.
	BlobHeader = "Trawl-Blob"
)

// PutBlob stores data under a name of its own, so that a second attempt at a
// task cannot overwrite what the first one's result points to.
func (c *Conn) PutBlob(ctx context.Context, subject string, data []byte) (string, error) {
	name := strings.ReplaceAll(strings.TrimPrefix(subject, "trawl."), ".", "/") + "/" + rand.Text()[:12]
	return name, c.PutObject(ctx, name, data)
}

// Pack returns the message that carries v. What is too large for it is stored
// first: the large fields of what users read, and the whole of anything else.
func (c *Conn) Pack(ctx context.Context, subject string, v any) (*nats.Msg, error) {
	msg := nats.NewMsg(subject)
	data, err := shape.Marshal(v)
	r, _ := v.(*tasks.Result)
	if err != nil || len(data) <= c.MaxInline() && (r == nil || r.Screenshot == nil && r.PDF == nil) {
		msg.Data = data
		return msg, err
	}
	if t, _ := SplitSubject(subject); t == TopicOut {
		msg.Data, err = c.moveFields(ctx, subject, data)
		return msg, err
	}
	return c.PackBytes(ctx, subject, data)
}

// PackBytes returns the message that carries data, through the object store if it is large. [Conn.Body] is its reverse.
func (c *Conn) PackBytes(ctx context.Context, subject string, data []byte) (*nats.Msg, error) {
	msg := nats.NewMsg(subject)
	if len(data) <= c.MaxInline() {
		msg.Data = data
		return msg, nil
	}
	name, err := c.PutBlob(ctx, subject, data)
	msg.Header.Set(BlobHeader, name)
	return msg, err
}

// Body returns what a message carries, from the object store if need be.
func (c *Conn) Body(ctx context.Context, header nats.Header, data []byte) ([]byte, error) {
	if name := header.Get(BlobHeader); name != "" {
		return c.GetObject(ctx, name)
	}
	return data, nil
}

// Unpack is the reverse of Pack, except that it leaves moved fields where they are.
func (c *Conn) Unpack(ctx context.Context, header nats.Header, data []byte, v any) error {
	data, err := c.Body(ctx, header, data)
	if err != nil {
		return err
	}
	return Unmarshal(data, v)
}

// isText reports whether a field's blob is its bare text, and not JSON.
func isText(field string) bool {
	return slices.Contains([]string{"markdown", "text", "html", "raw_html", "clean_html", "summary", "report"}, field)
}

// isBinary reports whether a field is always a blob, of its bare bytes.
func isBinary(field string) bool { return field == "screenshot" || field == "pdf" }

// blobOf returns the content of the blob for a field's JSON value.
func blobOf(field string, value json.RawMessage) (content []byte, err error) {
	switch {
	case isBinary(field):
		err = Unmarshal(value, &content)
		return content, err
	case isText(field):
		var text string
		err = Unmarshal(value, &text)
		return []byte(text), err
	}
	return value, nil
}

// moveFields moves the binary fields of a JSON object to the object store, and
// then the largest until the rest fits in a message.
func (c *Conn) moveFields(ctx context.Context, subject string, object []byte) ([]byte, error) {
	var fields map[string]json.RawMessage
	if err := Unmarshal(object, &fields); err != nil {
		return nil, err
	}
	movable := []string{
		"markdown", "text", "html", "report", "links", "data", "steps", "sites", "chunks", "removed_chunks",
		"metadata", "evidence", "ungrounded", "rejected", "diff", "previous", "images", "responses", "files",
		"conflicts", "would_send", "raw_html", "clean_html", "summary",
	}
	slices.SortFunc(movable, func(a, b string) int { return len(fields[b]) - len(fields[a]) })

	movable = append(movable, "input", "pages") // only on a server that takes very small messages

	blobs := map[string]tasks.Blob{}
	_ = json.Unmarshal(fields["blobs"], &blobs) // only the copy of a stored result has any yet
	size := len(object)
	for _, name := range append([]string{"screenshot", "pdf"}, movable...) {
		if fields[name] == nil || size <= c.MaxInline() && !isBinary(name) {
			continue
		}
		size -= len(fields[name])
		content, err := blobOf(name, fields[name])
		if err != nil {
			return nil, err
		}
		object, err := c.PutBlob(ctx, subject+"."+name, content)
		if err != nil {
			return nil, err
		}
		sum := sha256.Sum256(content)
		blobs[name] = tasks.Blob{Object: object, Size: len(content), SHA256: hex.EncodeToString(sum[:])}
		delete(fields, name)
	}
	var err error
	fields["blobs"], err = shape.Marshal(blobs)
	if err != nil {
		return nil, err
	}
	return shape.Marshal(fields)
}

// RestoreFields reads moved fields back into v, and empties *blobs.
func (c *Conn) RestoreFields(ctx context.Context, blobs *map[string]tasks.Blob, v any) error {
	for name, blob := range *blobs {
		content, err := c.GetObject(ctx, blob.Object)
		var value any = json.RawMessage(content)
		if isText(name) {
			value = string(content)
		} else if isBinary(name) {
			value = content
		}
		if err == nil {
			content, err = shape.Marshal(map[string]any{name: value})
		}
		if err == nil {
			err = Unmarshal(content, v)
		}
		if err != nil {
			return fmt.Errorf("fetch %s from %s: %w", name, blob.Object, err)
		}
	}
	*blobs = nil
	return nil
}
