package access

import (
	"net/http"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// describeVisitor gives a request the job's locale and device, in the headers that the browser would send.
func (c *Client) describeVisitor(header http.Header) {
	if c.job.Locale != "" {
		header.Set("Accept-Language", acceptLanguage(c.job.Locale))
	}
	if c.job.Device == tasks.DeviceMobile {
		header.Set("User-Agent", browserfleet.PhoneUserAgent(header.Get("User-Agent")))
		header.Set("Sec-Ch-Ua-Mobile", "?1")
		header.Set("Sec-Ch-Ua-Platform", `"Android"`)
	}
}

func acceptLanguage(locale string) string {
	languages := browserfleet.Languages(locale)
	if len(languages) == 1 {
		return locale
	}
	return strings.Join(languages, ",") + ";q=0.9"
}
