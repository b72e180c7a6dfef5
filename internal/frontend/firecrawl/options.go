package firecrawl

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"golang.org/x/text/language"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// given is set by an option of any type whose value asks for something.
type given bool

// UnmarshalJSON implements [json.Unmarshaler].
func (g *given) UnmarshalJSON(data []byte) error {
	*g = given(!slices.Contains([]string{"null", "false", "0", `""`, "[]", "{}"}, string(data)))
	return nil
}

// common has what may come with any request.
type common struct {
	// These only say who is asking.
	Origin        string          `json:"origin"`
	Integration   string          `json:"integration"`
	AuditMetadata json.RawMessage `json:"auditMetadata"`

	ZeroDataRetention given `json:"zeroDataRetention"`
	ThreatProtection  given `json:"threatProtection"`
}

func (o *common) check() error {
	return cmp.Or(
		refuseIf(bool(o.ZeroDataRetention), "zeroDataRetention", "results are stored, on your own servers, until they expire"),
		refuseIf(bool(o.ThreatProtection), "threatProtection", "the operator blocks domains with `trawl domains`"),
	)
}

// scrapeOptions say how a page is read.
type scrapeOptions struct {
	common

	Formats         []format `json:"formats"`
	OnlyMainContent *bool    `json:"onlyMainContent"`
	IncludeTags     []string `json:"includeTags"`
	ExcludeTags     []string `json:"excludeTags"`
	Parsers         []parser `json:"parsers"`

	Headers  map[string]string `json:"headers"`
	Mobile   bool              `json:"mobile"`
	Location *location         `json:"location"`
	Profile  *profile          `json:"profile"`
	Proxy    string            `json:"proxy"`

	Timeout  int      `json:"timeout"` // in milliseconds, as are the other times
	WaitFor  int      `json:"waitFor"`
	Actions  []action `json:"actions"`
	FastMode bool     `json:"fastMode"`

	MaxAge       int64 `json:"maxAge"`
	StoreInCache *bool `json:"storeInCache"`

	// Clients send these by default. Ads are left out with the rest of the boilerplate, and a bad certificate is an error that says so.
	BlockAds            bool  `json:"blockAds"`
	SkipTLSVerification bool  `json:"skipTlsVerification"`
	RemoveBase64Images  *bool `json:"removeBase64Images"`

	MinAge               given `json:"minAge"`
	Lockdown             given `json:"lockdown"`
	RedactPII            given `json:"redactPII"`
	CheckPromptInjection given `json:"checkPromptInjection"`
}

type profile struct {
	Name        string `json:"name"`
	SaveChanges *bool  `json:"saveChanges"`
}

const maxTimeout = time.Hour

func milliseconds(n int) time.Duration { return time.Duration(n) * time.Millisecond }

func isFalse(b *bool) bool { return b != nil && !*b }

func checkTimeout(ms int) error {
	if ms < 0 || int64(ms) > maxTimeout.Milliseconds() {
		return badRequest("timeout: must be from 1 to %d milliseconds, not %d", maxTimeout.Milliseconds(), ms)
	}
	return nil
}

func (o *scrapeOptions) check() error {
	const notCached = "the cache only spares a fetch, by maxAge"
	if o.MaxAge < 0 {
		return badRequest("maxAge: must be 0 or more milliseconds, not %d", o.MaxAge)
	}
	return cmp.Or(
		o.common.check(),
		checkTimeout(o.Timeout),
		refuseIf(!slices.Contains([]string{"", "basic", "auto"}, o.Proxy), "proxy", "the operator chooses proxies with TRAWL_PROXIES"),
		refuseIf(isFalse(o.RemoveBase64Images), "removeBase64Images", "such images are kept only in rawHtml"),
		refuseIf(o.Profile != nil && isFalse(o.Profile.SaveChanges), "profile.saveChanges", "a profile is always kept up to date"),
		refuseIf(bool(o.MinAge), "minAge", notCached),
		refuseIf(bool(o.Lockdown), "lockdown", notCached),
		refuseIf(bool(o.RedactPII), "redactPII", "it masks only the secrets that it knows"),
		refuseIf(bool(o.CheckPromptInjection), "checkPromptInjection", "it has no such check"),
	)
}

// applyTo puts the options into a job that has its kind and its URLs.
func (o *scrapeOptions) applyTo(job *tasks.Job) error {
	if err := o.applyAccess(job); err != nil {
		return err
	}
	return o.applyFormats(job)
}

// applyAccess is applyTo without the formats.
func (o *scrapeOptions) applyAccess(job *tasks.Job) (err error) {
	if err := o.check(); err != nil {
		return err
	}
	job.IncludeTags, job.ExcludeTags, job.Headers = o.IncludeTags, o.ExcludeTags, o.Headers
	job.Timeout = tasks.Duration(milliseconds(o.Timeout))
	job.NavTimeout = job.Timeout
	if o.Mobile {
		job.Device = tasks.DeviceMobile
	}
	if o.FastMode {
		job.Expand = tasks.ExpandNever
	}
	if o.Profile != nil {
		job.Profile = o.Profile.Name
	}
	job.Locale, err = o.Location.locale()
	return cmp.Or(err, applyParsers(job, o.Parsers), o.applyActions(job))
}

// A location says where a visitor is. Trawl asks in their language, from wherever it runs.
type location struct {
	Country   string   `json:"country"`
	Languages []string `json:"languages"`
}

// locale returns the first of the languages, or else the country's commonest. l may be nil.
func (l *location) locale() (string, error) {
	switch {
	case l != nil && len(l.Languages) > 0:
		return l.Languages[0], nil
	case l == nil || l.Country == "":
		return "", nil
	}
	region, err := language.ParseRegion(l.Country)
	if err != nil || !region.IsCountry() {
		return "", badRequest("location.country: %.40q is not the code of a country, like DE", l.Country)
	}
	region = region.Canonicalize()
	base, _ := language.Make("und-" + region.String()).Base()
	return base.String() + "-" + region.String(), nil
}

// A parser says how a kind of file is read.
type parser struct {
	Type string `json:"type"`
	Mode string `json:"mode"`

	MaxPages    given `json:"maxPages"`
	Pages       given `json:"pages"`
	Blocks      given `json:"blocks"`
	PageMarkers given `json:"pageMarkers"`
}

// UnmarshalJSON takes a bare type too.
func (p *parser) UnmarshalJSON(data []byte) error {
	type plain parser
	return decodeShorthand(data, &p.Type, (*plain)(p), "parsers.")
}

func applyParsers(job *tasks.Job, parsers []parser) error {
	const whole = "a PDF is read whole, as one text"
	err := refuseIf(parsers != nil && len(parsers) == 0, "parsers", "a PDF is always parsed, so leave the empty list out")
	for _, p := range parsers {
		err = cmp.Or(err,
			refuseIf(p.Type != "pdf", "parsers", "pdf is the only one"),
			refuseIf(!slices.Contains([]string{"", "auto", "fast"}, p.Mode), "parsers.mode",
				"use auto, which reads scanned pages too, or fast"),
			refuseIf(bool(p.MaxPages), "parsers.maxPages", whole),
			refuseIf(bool(p.Pages), "parsers.pages", whole),
			refuseIf(bool(p.Blocks), "parsers.blocks", whole),
			refuseIf(bool(p.PageMarkers), "parsers.pageMarkers", whole),
		)
		if p.Mode == "fast" {
			job.OCR = tasks.OCRNever
		}
	}
	return err
}
