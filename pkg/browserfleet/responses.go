package browserfleet

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/go-rod/rod/lib/proto"
)

// Limits on the bodies that a session keeps for [Session.Responses].
const (
	maxResponseBytes  = 4 << 20
	maxResponsesBytes = 16 << 20
	// responseBuffer is larger, since the browser keeps scripts and pictures in it too.
	responseBuffer = 128 << 20
)

// A Response is JSON that the page has fetched.
type Response struct {
	Method, URL string
	Status      int
	Body        json.RawMessage
	// Omitted says why there is no Body.
	Omitted string
}

// networkSetup has a target report its requests, and keep their bodies if those will be asked for.
func (s *Session) networkSetup() proto.Request {
	enable := proto.NetworkEnable{MaxTotalBufferSize: new(0), MaxResourceBufferSize: new(0), MaxPostDataSize: new(1 << 10)}
	if s.opts.KeepResponses {
		enable.MaxTotalBufferSize, enable.MaxResourceBufferSize = new(responseBuffer), new(2*maxResponseBytes)
	}
	return enable
}

// Responses returns the JSON that the current page has fetched, in the order in which it asked.
// It needs SessionOptions.KeepResponses.
func (s *Session) Responses(ctx context.Context) (responses []Response, err error) {
	var answered []resource
	s.activity.update(func() {
		for _, r := range s.activity.current.resources.inOrder {
			if strings.Contains(r.media, "json") || strings.HasPrefix(r.media, "text/") {
				answered = append(answered, *r)
			}
		}
	})
	room := maxResponsesBytes
	for _, r := range answered {
		body, err := s.responseBody(ctx, r.id)
		if err != nil {
			return nil, err
		}
		body = bytes.TrimSpace(body)
		isJSON := json.Valid(body)
		// Many a server labels JSON as text, but not every text that parses is meant as JSON.
		if !strings.Contains(r.media, "json") && (!isJSON || body[0] != '{' && body[0] != '[') {
			continue
		}
		response := Response{Method: r.Method, URL: r.URL, Status: r.Status}
		switch {
		case len(body) == 0:
			response.Omitted = fmt.Sprintf("it is empty, unfinished, or larger than the limit of %d MiB", maxResponseBytes>>20)
		case len(body) > maxResponseBytes:
			response.Omitted = fmt.Sprintf("it is larger than the limit of %d MiB", maxResponseBytes>>20)
		case !isJSON:
			response.Omitted = "it is not valid JSON"
		case len(body) > room:
			response.Omitted = fmt.Sprintf("the page's responses are larger than the limit of %d MiB", maxResponsesBytes>>20)
		default:
			response.Body = body
			room -= len(body)
		}
		responses = append(responses, response)
	}
	return responses, nil
}

// responseBody returns nil for a body that the browser does not have.
func (s *Session) responseBody(ctx context.Context, id proto.NetworkRequestID) (body []byte, err error) {
	err = s.within(ctx, func(_ context.Context, page client) error {
		reply, err := proto.NetworkGetResponseBody{RequestID: id}.Call(page)
		switch {
		case fromBrowser(err):
			return nil
		case err != nil:
			return err
		case reply.Base64Encoded:
			body, err = base64.StdEncoding.DecodeString(reply.Body)
			return err
		}
		body = []byte(reply.Body)
		return nil
	})
	return body, err
}
