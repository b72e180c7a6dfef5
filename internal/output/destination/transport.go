package destination

import (
	"net/http"
	"time"

	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A transport takes no proxy from the environment, and makes a refusal of any redirect.
type transport struct {
	*http.Transport
	guard *guard.Guard // nil for an address that the user has typed
}

func (c connection) newTransport() transport {
	return transport{guard: c.guard, Transport: &http.Transport{
		DialContext: c.dial, ForceAttemptHTTP2: true, DisableCompression: true, MaxResponseHeaderBytes: 1 << 20,
		TLSHandshakeTimeout: 20 * time.Second, ResponseHeaderTimeout: 2 * time.Minute, IdleConnTimeout: time.Minute,
	}}
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.guard != nil {
		request = request.Clone(request.Context())
		if err := t.guard.MarkWrite(request); err != nil {
			if request.Body != nil {
				_ = request.Body.Close()
			}
			return nil, err
		}
	}
	answer, err := t.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if err := t.check(answer); err != nil {
		_ = answer.Body.Close()
		return nil, err
	}
	return answer, nil
}

// check refuses an answer from one of Trawl's own servers, and a redirect. To follow
// one would take the results, and what proves their sender, to a host that nobody has named.
func (t transport) check(answer *http.Response) error {
	if err := guard.CheckAnswer(answer); err != nil {
		return err
	}
	if answer.StatusCode/100 != 3 || answer.Header.Get("Location") == "" {
		return nil
	}
	target, err := answer.Location()
	if err != nil {
		return sink.Refusef("it redirects to something that is no URL")
	}
	if t.guard != nil {
		if refusal := asRefusal(t.guard.CheckAddress(answer.Request.Context(), target)); refusal != nil {
			return tasks.Errorf(refusal.Code, "it redirects, and Trawl %s", refusal.Message)
		}
	}
	return sink.Refusef("it answered %d, with a redirect to %.20s://%.200s, and Trawl follows none; "+
		"name the address that takes the results", answer.StatusCode, target.Scheme, target.Host)
}
