package firecrawl

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/trawlfleet/trawl/internal/frontend/apicall"
	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	maxBody      = 1 << 20
	maxBatchBody = 32 << 20
)

// A call is one request to the API.
type call struct {
	*http.Request
	*store.Store
	w http.ResponseWriter

	// tokenName names the token that came with the request. It is "" where the API has none.
	tokenName string
}

// A success is an answer whose content is all in data.
type success struct {
	Success bool `json:"success"`
	Data    any  `json:"data"`
}

// key returns the API key. A browser's WebSocket can send no header, and has it as its subprotocol.
func (c *call) key() string {
	if key, isGiven := apicall.Bearer(c.Request); isGiven {
		return key
	}
	return c.Header.Get("Sec-WebSocket-Protocol")
}

// limitBody bounds the size of the body, and the time that it takes to arrive until stop is called.
func (c *call) limitBody(limit int64) (stop func()) {
	c.Body = http.MaxBytesReader(c.w, c.Body, limit)
	return apicall.LimitBodyTime(c.w)
}

// decode reads the body, of at most limit bytes, into v.
func (c *call) decode(v any, limit int64) error {
	defer c.limitBody(limit)()
	data, err := io.ReadAll(c.Body)
	if err != nil {
		return brokenBody(err)
	}
	return decodeBody(data, v)
}

func brokenBody(err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return failf(http.StatusRequestEntityTooLarge, tasks.CodeTooLarge, "the body is over the limit of %d bytes", tooLarge.Limit)
	}
	return badRequest("the body cannot be read: %v", err)
}

func decodeBody(data []byte, v any) error {
	data = textfile.TidyJSON(textfile.FromUTF16(data))
	if err := textfile.CheckJSON(data); err != nil {
		return badRequest("the body is %v", err)
	}
	return decodeStrict(data, v, "")
}

// decodeStrict refuses a member that v lacks, which would otherwise be ignored. prefix opens the name of an option at fault.
func decodeStrict(data []byte, v any, prefix string) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(v)
	if err == nil || errors.As(err, new(*failure)) {
		return err
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		name := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]
		name = cmp.Or(strings.TrimSuffix(prefix+name, "."), "the body")
		return badRequest("%s: must be %s, and is a JSON %s", name, describeType(mismatch.Type), mismatch.Value)
	}
	if name, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return badRequest("%s%.80s: Trawl has no such option; docs/firecrawl.md lists what differs", prefix, strings.Trim(name, `"`))
	}
	return badRequest("the body cannot be read: %v", err)
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}

// decodeShorthand is decodeStrict for an object that may be given as a bare string, which then goes into short.
func decodeShorthand(data []byte, short *string, v any, prefix string) error {
	if json.Unmarshal(data, short) == nil {
		return nil
	}
	return decodeStrict(data, v, prefix)
}

// job returns the status of the job in the path, which must be of a kind.
func (c *call) job(kind tasks.Kind) (*tasks.Summary, error) {
	ctx, cancel := context.WithTimeout(c.Context(), storeTimeout)
	defer cancel()
	summary, err := c.Jobs.Status(ctx, c.PathValue("id"))
	if err == nil && summary.Kind != kind {
		return nil, failf(http.StatusNotFound, "not_found", "the job %s is of another kind than this route's", summary.Job)
	}
	return summary, err
}

// absolute returns the URL at which the client reaches a path of this server.
func (c *call) absolute(path string) string {
	scheme := "http://"
	if c.TLS != nil || strings.HasPrefix(c.Header.Get("X-Forwarded-Proto"), "https") {
		scheme = "https://"
	}
	return scheme + c.Host + path
}

// digest identifies some texts for the holder of the call's token, and for nobody else.
func (c *call) digest(texts ...string) string {
	encoded, _ := json.Marshal(append(texts, c.tokenName)) // strings always encode
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:16])
}

func (c *call) writeJSON(status int, v any) {
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(status)
	encoder := json.NewEncoder(c.w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // or the client has gone
}
