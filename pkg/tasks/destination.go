package tasks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/address"
	"github.com/trawlfleet/trawl/internal/job/condition"
	"github.com/trawlfleet/trawl/internal/job/fileformat"
	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/internal/job/shape"
)

// A Destination is a place to which a fleet sends a job's results.
type Destination struct {
	To     string   `json:"to" jsonschema:"a URL: postgres://USER@HOST/DB?table=T, s3://BUCKET/PREFIX/NAME.EXT, or the https:// URL of a webhook"`
	Where  string   `json:"where,omitempty" jsonschema:"a condition on each record, such as price < previous.price * 0.9"`
	Key    []string `json:"key,omitempty" jsonschema:"the fields that identify a record in a table, in place of its URL and position"`
	Secret string   `json:"secret,omitempty" jsonschema:"the name of the secret with which a webhook is signed"`
	On     []string `json:"on,omitempty" jsonschema:"what a webhook is sent: result, new, changed, removed, ask or summary (default summary)"`
	Format string   `json:"format,omitempty" jsonschema:"slack, for a webhook that takes a line of text, or firecrawl, for one that takes Firecrawl's events"`

	Headers  Pairs           `json:"headers,omitempty" jsonschema:"more headers for a webhook"`
	Metadata json.RawMessage `json:"metadata,omitempty" jsonschema:"an object that each message repeats, in the format firecrawl"`
}

// The values of [Destination.On].
const (
	OnResult  = "result"
	OnNew     = "new"
	OnChanged = "changed"
	OnRemoved = "removed"
	OnAsk     = "ask"
	OnSummary = "summary"
)

// WebhookSlack is the value of [Destination.Format] for a line of text, in the form that Slack takes.
const WebhookSlack = "slack"

// Destinations are those of a job. In JSON, a string stands for one that has only To.
type Destinations []Destination

// UnmarshalJSON refuses an unknown member, which would otherwise be ignored.
func (list *Destinations) UnmarshalJSON(data []byte) error {
	const example = `{"to":"https://hooks.example/prices"}`
	var entries []json.RawMessage
	if json.Unmarshal(data, &entries) != nil {
		return fmt.Errorf("must be a list of destinations, like [%s]", example)
	}
	*list = make(Destinations, len(entries))
	for i, entry := range entries {
		if json.Unmarshal(entry, &(*list)[i].To) == nil {
			continue
		}
		decoder := json.NewDecoder(strings.NewReader(string(entry)))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&(*list)[i])
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
			return fmt.Errorf("entry %d: %s must be %s", i+1, mismatch.Field, describe(mismatch.Type))
		}
		if err != nil {
			return fmt.Errorf("entry %d is not a destination like %s: %.100s", i+1, example, strings.TrimPrefix(err.Error(), "json: "))
		}
	}
	return nil
}

// Label names the destination to a person, without anything that could be a credential.
func (d Destination) Label() string {
	a, err := address.ParseTyped(d.To)
	if err != nil {
		return "a destination"
	}
	return a.Label()
}

// SecretNames lists the secrets that the destination uses.
func (d Destination) SecretNames() []string {
	names := secretref.Names(d.To)
	for _, value := range d.Headers {
		names = append(names, secretref.Names(value)...)
	}
	if d.Secret != "" {
		names = append(names, d.Secret)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// CheckFor reports whether the destination can take the results of a resolved job. The error is an [*Error].
func (d Destination) CheckFor(job *Job) error {
	a, err := address.Parse(d.To)
	if err != nil {
		return Invalidf("deliver", "to %v", err)
	}
	if err := d.check(job, a); err != nil {
		return Invalidf("deliver", "%s: %v", a.Label(), err)
	}
	return nil
}

func (d Destination) check(job *Job, a *address.Address) error {
	if a.Kind == address.Webhook {
		return cmp.Or(d.checkWebhook(job), d.checkExtras(), d.checkRecords(job, a))
	}
	switch {
	case d.Secret != "":
		return errors.New("secret signs a webhook; write a password into the URL, as {{secret:NAME}}")
	case d.On != nil:
		return errors.New("on is only for a webhook; remove it, or narrow the records with where")
	case d.Format != "":
		return errors.New("format is only for a webhook; remove it")
	case d.Headers != nil || d.Metadata != nil:
		return errors.New("headers and metadata are only for a webhook; remove them")
	case d.takesArchive():
		return d.checkArchive(job)
	case a.Kind == address.S3:
		return cmp.Or(fileformat.Check(a.Path, job.Wants(FormatChunks)), d.checkRecords(job, a))
	}
	return d.checkRecords(job, a)
}

// takesArchive reports whether the destination is for the job's archive, and not for its results.
func (d Destination) takesArchive() bool {
	a, err := address.Parse(d.To)
	return err == nil && a.Kind == address.S3 && fileformat.IsWARC(a.Path)
}

func (d Destination) checkArchive(job *Job) error {
	switch {
	case !job.Archive:
		return errors.New("it takes a job's archive, and this job was not archived; run it again with archive")
	case d.Where != "" || d.Key != nil:
		return errors.New("it takes the job's whole archive; remove where and key")
	}
	return nil
}

func (d Destination) checkWebhook(job *Job) error {
	for _, event := range d.On {
		switch {
		case d.Format == WebhookFirecrawl: // whose events checkExtras knows
		case !slices.Contains([]string{OnResult, OnNew, OnChanged, OnRemoved, OnAsk, OnSummary}, event):
			return fmt.Errorf("on has %.30q, which is none of result, new, changed, removed, ask and summary", event)
		case isChange(event) && !job.mayCompare():
			return fmt.Errorf(`on has %s, which needs a job to compare with; add "since":"last" and a name, or use result`, event)
		}
	}
	hasResults := slices.Contains(d.On, OnResult) || slices.ContainsFunc(d.On, isChange) || d.Format == WebhookFirecrawl
	switch {
	case d.On != nil && len(d.On) == 0:
		return errors.New("on is empty, so nothing would be sent; leave it out for the summary alone")
	case d.Where != "" && !hasResults:
		return errors.New("where narrows results, and the webhook is sent none; add result, new, changed or removed to on")
	case d.Format != "" && d.Format != WebhookSlack && d.Format != WebhookFirecrawl:
		return fmt.Errorf("format is %.30q; make it slack or firecrawl, or leave it out", d.Format)
	case d.Secret != "" && (!secretref.ValidName(d.Secret) || strings.HasPrefix(d.Secret, "whsec_")):
		return errors.New("secret must be just the name of a secret, like HOOK, and not its value")
	}
	return nil
}

func isChange(event string) bool { return event == OnNew || event == OnChanged || event == OnRemoved }

// mayCompare reports whether a job's destinations may ask for changes. A retry keeps
// those of its job, though the run that this was compared with may have expired.
func (j *Job) mayCompare() bool { return j.Since != "" || j.RetryOf != "" }

// checkRecords checks where and key.
func (d Destination) checkRecords(job *Job, a *address.Address) error {
	comparesRecords := false
	if d.Where != "" {
		where, err := condition.CompileWithPrevious(d.Where, job.Schema)
		if err != nil {
			return fmt.Errorf("where: %w", err)
		}
		comparesRecords = where.UsesPrevious()
	}
	isTable := a.Kind == address.Postgres
	switch {
	case comparesRecords && !job.mayCompare():
		return errors.New(`where uses previous, which needs a job to compare with; add "since":"last" and a name`)
	case len(d.Key) > 0 && len(a.Key) > 0:
		return errors.New("key is given in the URL too; keep one")
	case len(d.Key) > 0 && !isTable && !comparesRecords:
		return errors.New("key has no effect; it is for a table, or for a where that uses previous")
	}
	return shape.Of(job.Schema).CheckKey(slices.Concat(d.Key, a.Key))
}
