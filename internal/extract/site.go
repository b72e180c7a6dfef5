package extract

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/llm"
)

//go:embed site.txt
var sitePrompt string

// A Site says that a page is one of several that are read for one record. The call that reads the page
// also picks the links to follow, so that a page costs one call.
type Site struct {
	Start string // the URL that the user gave
	// Read has the pages that were read before this one, with their titles. The first is where Start led.
	Read []page.Anchor
	// Missing has the pointers of the fields that the record lacks, and of its lists.
	Missing []string
	// Links are those that may be followed.
	Links []page.Anchor
}

// A SiteAnswer is what the model says of such a page, besides its data.
type SiteAnswer struct {
	// Unrelated is set if the page is not the site owner's, as on a parked domain.
	Unrelated bool
	// Next has indexes into the Links of the question, best first.
	Next []int
}

// siteReply is the part of an [envelope] that answers for a [Site].
type siteReply struct {
	Unrelated *bool          `json:"unrelated"`
	Next      *[]json.Number `json:"next"`
}

// noteSite keeps what a reply says of the site, or returns what it lacks. Of the replies for
// one page, the first says whether it is unrelated, and each may add links.
func (r *reader) noteSite(text string) error {
	if r.Site == nil {
		return nil
	}
	var reply siteReply
	err := json.NewDecoder(strings.NewReader(text)).Decode(&reply)
	if err != nil || reply.Unrelated == nil || reply.Next == nil {
		return errors.New(`it must have "unrelated", which is true or false, and "next", which is a list of link numbers`)
	}
	var picks []int
	for _, number := range *reply.Next {
		n, err := number.Int64()
		if err == nil && 1 <= n && n <= int64(len(r.Site.Links)) {
			picks = append(picks, int(n-1))
		} else if len(r.Site.Links) > 0 {
			return fmt.Errorf(`"next" has %s, and the links are numbered from 1 to %d`, number, len(r.Site.Links))
		}
	}
	if r.site == nil {
		r.site = &SiteAnswer{Unrelated: *reply.Unrelated}
	}
	for _, pick := range picks {
		if !slices.Contains(r.site.Next, pick) {
			r.site.Next = append(r.site.Next, pick)
		}
	}
	return nil
}

// note returns our own words on the site, which go before the page.
func (s *Site) note() string {
	missing := "/data" + strings.Join(s.Missing, ", /data")
	return fmt.Sprintf("The user gave the site as: %s\nMissing so far, or lists that may have more: %s\n", s.Start, missing)
}

// appendix returns the lists that follow the text of the page at an address. Their words are the site's, and so are quoted with it.
func (s *Site) appendix(address string) string {
	var out strings.Builder
	if len(s.Read) > 0 {
		out.WriteString("\n\nPages of the site that have been read:")
	}
	for _, read := range s.Read {
		fmt.Fprintf(&out, "\n- %s", describeLink(read, address))
	}
	out.WriteString("\n\nUnread links of the site:")
	for i, link := range s.Links {
		fmt.Fprintf(&out, "\n%d. %s", i+1, describeLink(link, address))
	}
	if len(s.Links) == 0 {
		out.WriteString(" none")
	}
	return out.String()
}

// describeLink writes a link briefly. Its address is decoded, so that its words can be read in any script.
func describeLink(link page.Anchor, from string) string {
	target := link.URL
	if u, err := url.Parse(from); err == nil {
		if path, isLocal := strings.CutPrefix(target, u.Scheme+"://"+u.Host+"/"); isLocal {
			target = "/" + path
		}
	}
	if decoded, err := url.PathUnescape(target); err == nil {
		target = strings.ToValidUTF8(decoded, "?")
	}
	return fmt.Sprintf("[%.80s](%.120s)", tidy(link.Text), tidy(target))
}

func unrelatedProperty() llm.Property {
	return llm.Property{Name: "unrelated", Schema: json.RawMessage(`{"type":"boolean"}`)}
}

func nextProperty() llm.Property {
	return llm.Property{Name: "next", Schema: json.RawMessage(`{"type":"array","items":{"type":"integer"}}`)}
}
