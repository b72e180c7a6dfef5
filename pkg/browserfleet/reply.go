package browserfleet

import (
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"net/url"

	"github.com/go-rod/rod/lib/proto"
)

//go:embed js/download.js
var downloadJS string

// A Reply is what a server has answered, as the browser has read it.
type Reply struct {
	Status int
	// Header lacks Set-Cookie, which the session has taken in.
	Header http.Header
	// Body is decompressed. It has one byte more than the limit if there was more.
	Body []byte
}

// Get requests u without opening it, in a session that shows no page. The browser follows redirects,
// which [SessionOptions.Hold] sees. The error is an [ErrUnreachable] if there is no whole reply.
func (s *Session) Get(ctx context.Context, u *url.URL, limit int) (*Reply, error) {
	var got struct {
		Status int
		Header map[string]any
		Body   []byte
	}
	origin := u.Scheme + "://" + u.Host
	defer s.beginStorageVisits()()
	err := s.visitBlank(ctx, origin, func(page client, top proto.PageFrameID, _ string) error {
		if err := runScript(page, top, downloadJS, "download", &got, origin+u.RequestURI(), limit); err != nil {
			return fmt.Errorf("%w: %w", ErrUnreachable, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &Reply{got.Status, toHeader(got.Header), got.Body}, nil
}
