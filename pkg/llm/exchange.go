package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
)

const maxReplyBytes = 16 << 20

// An exchange stands between go-openai and the network for one attempt.
//
// It amends the request, because go-openai drops a temperature of 0, vetoes
// other options by the model's name, and has no place for a provider's own
// fields. It keeps the reply, because go-openai loses those fields too, and an
// error that comes with status 200.
type exchange struct {
	client   *http.Client
	endpoint *endpoint

	amend func(request object)
	mend  func(reply []byte) []byte // optional; puts a reply in the form that go-openai reads

	sent   bool
	status int // 0 until a whole reply has come
	header http.Header
	body   []byte
}

func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	var fields object
	if err := json.NewDecoder(req.Body).Decode(&fields); err != nil {
		return nil, err
	}
	x.amend(fields)
	req.URL.RawQuery = cmp.Or(req.URL.RawQuery, x.endpoint.query)
	out, err := http.NewRequestWithContext(req.Context(), req.Method, req.URL.String(), bytes.NewReader(marshal(fields)))
	if err != nil {
		return nil, err
	}
	out.Header = req.Header
	maps.Copy(out.Header, x.endpoint.header)

	x.sent = true
	resp, err := x.client.Do(out)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes+1))
	if err != nil {
		return nil, err
	}
	if len(reply) > maxReplyBytes {
		return nil, fmt.Errorf("the reply is larger than the limit of %d MiB", maxReplyBytes>>20)
	}
	if x.mend != nil && resp.StatusCode == http.StatusOK {
		reply = x.mend(reply)
	}
	x.status, x.header, x.body = resp.StatusCode, resp.Header, reply
	kept := *resp
	kept.Body = io.NopCloser(bytes.NewReader(reply))
	return &kept, nil
}
