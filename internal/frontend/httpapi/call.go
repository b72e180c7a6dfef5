package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"

	"github.com/trawlfleet/trawl/internal/frontend/apicall"
	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A call is one request to the API.
type call struct {
	*http.Request
	*Fleet
	w http.ResponseWriter

	// tokenName names the token that came with the request. It is "" where the API has none.
	tokenName string
}

func (c *call) body() ([]byte, error) {
	defer apicall.LimitBodyTime(c.w)()
	data, err := io.ReadAll(c.Body)
	if err != nil && !errors.As(err, new(*http.MaxBytesError)) {
		err = badRequest("the body did not arrive whole: %v", err)
	}
	return data, err
}

func (c *call) decode(v any) error {
	data, err := c.body()
	if err != nil {
		return err
	}
	if err := textfile.DecodeStrict(data, v); err != nil {
		return badRequest("the body is not the JSON that /v1/openapi.json describes: %v", err)
	}
	return nil
}

// number returns a parameter of the query, which is from 0 to most.
func (c *call) number(name string, fallback, most int) (int, error) {
	if !c.URL.Query().Has(name) {
		return fallback, nil
	}
	n, err := strconv.Atoi(c.URL.Query().Get(name))
	if err != nil || n < 0 || n > most {
		return 0, badRequest("%s must be a whole number from 0 to %d", name, most)
	}
	return n, nil
}

// job returns the status of the job in the path, within the time that any answer has.
func (c *call) job() (*tasks.Summary, error) {
	ctx, cancel := context.WithTimeout(c.Context(), answerTimeout)
	defer cancel()
	return c.Jobs.Status(ctx, c.PathValue("id"))
}

func (c *call) result() (*tasks.Result, error) {
	r, err := c.Results.Get(c.Context(), c.PathValue("id"), c.PathValue("task"))
	if r == nil && err == nil {
		err = notFound("the job %.80q has no result for the task %.80q", c.PathValue("id"), c.PathValue("task"))
	}
	return r, err
}

func (c *call) attach(name string) {
	c.w.Header().Set("Content-Disposition", cmp.Or(mime.FormatMediaType("attachment", map[string]string{"filename": name}), "attachment"))
}

func (c *call) send(kind string, data []byte) {
	c.w.Header().Set("Content-Type", kind)
	c.w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	_, _ = c.w.Write(data) // or the client has gone
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // which keeps URLs readable, as they are in a download
	_ = encoder.Encode(v)        // or the client has gone
}
