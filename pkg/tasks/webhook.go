package tasks

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// WebhookFirecrawl is the value of [Destination.Format] for the events of Firecrawl's v2 API.
// The destination's On then has some of [FirecrawlEvents], and by default all.
const WebhookFirecrawl = "firecrawl"

// FirecrawlEvents returns the events of the format [WebhookFirecrawl].
func FirecrawlEvents() []string {
	return []string{"started", "page", "completed", "failed", "cancelled"} // as Firecrawl spells it
}

const maxMetadataBytes = 64 << 10

// checkExtras checks a webhook's headers and metadata, and the events of Firecrawl's format. It never quotes a header's value.
func (d Destination) checkExtras() error {
	size := 0
	for _, name := range slices.Sorted(maps.Keys(d.Headers)) {
		size += len(name) + len(d.Headers[name])
		switch {
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(d.Headers[name]):
			return errors.New("headers has a name with a space, a colon or another sign, or a value that is not one line")
		case slices.Contains(ownHeaders, http.CanonicalHeaderKey(name)):
			return fmt.Errorf("the header %s is set by Trawl itself; remove it", name)
		case size > maxHeaderBytes:
			return fmt.Errorf("headers are larger than the limit of %d KiB", maxHeaderBytes>>10)
		}
	}
	if d.Format != WebhookFirecrawl {
		if d.Metadata != nil {
			return errors.New("metadata is only for the format firecrawl; remove it")
		}
		return nil
	}
	if d.Metadata != nil && (!strings.HasPrefix(string(d.Metadata), "{") || len(d.Metadata) > maxMetadataBytes) {
		return fmt.Errorf("metadata must be an object of at most %d KiB", maxMetadataBytes>>10)
	}
	for _, event := range d.On {
		if !slices.Contains(FirecrawlEvents(), event) {
			return fmt.Errorf("the event %.30q is none of %s", event, strings.Join(FirecrawlEvents(), ", "))
		}
	}
	return nil
}
