// Package extract owns reading one page with a model: calls without tools,
// whose answer is checked against the job's schema and against the page.
package extract

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/evidence"
	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Limits on a page in its compact form.
const (
	// PartBytes is the most that one call is sent. A longer page is read in parts.
	PartBytes = 96 << 10
	// MaxPageBytes is the most that is read at all. A longer page is refused,
	// since an answer from some of it would pass for the whole.
	MaxPageBytes = 1 << 20

	// minPartBytes ends the halving of parts for a model with a small context.
	minPartBytes = 8 << 10
)

var (
	//go:embed system.txt
	systemPrompt string
	//go:embed action.txt
	actionPrompt string
	//go:embed urls.txt
	urlsPrompt string
	//go:embed selects.txt
	selectsPrompt string
	//go:embed condition.txt
	conditionPrompt string
	//go:embed derived.txt
	derivedPrompt string
)

// A Question is what to read from a page.
type Question struct {
	Prompt string // may be empty, if the schema says it all
	Schema *dataschema.Schema
	// MayAct is set when a browser could take over. The model is then asked if
	// the prompt needs more than reading, and anything but "no" is no answer.
	MayAct bool
	// Only names the top-level fields to read from a page that is taken to
	// match. Empty means all.
	Only []string
	// Judgment names top-level fields that pages like this one do not spell out,
	// such as a summary. The model is asked at once what it worked them out from,
	// which saves a second call. "" names all of the data.
	Judgment []string
	// Site is set if the page is one of several that are read for one record.
	Site *Site
}

// An Answer is what a model read, and where the page shows it.
type Answer struct {
	// Data fits the schema, except that a value is null if the page lacks it. It is
	// nil if the page holds no match.
	Data json.RawMessage
	evidence.Report
	// Rejected has the values that the model gave and the page does not bear out,
	// by pointer. AsGiven is Data with those values in their places.
	Rejected map[string]json.RawMessage
	AsGiven  json.RawMessage

	// Selects is the model's word on whether the prompt picks among like pages or
	// records. It is nil if the model did not say.
	Selects *bool
	// Condition is what the prompt picks by, in the form of a job's where. It is
	// the model's text, and may be empty or wrong.
	Condition string
	// Site is set if the question's is.
	Site *SiteAnswer
}

// Read returns the answer to q. Its error is a [*tasks.Error] or the model's own.
func Read(ctx context.Context, complete llm.CompleteFunc, p *page.Page, q Question) (*Answer, error) {
	doc := dom.New(p)
	r := newReader(complete, doc, q)
	value, err := r.readPage(ctx, doc, asksForTargets.MatchString(q.Prompt) || asksForTargets.Match(r.schema.JSON()))
	if errors.Is(err, errNeedsTargets) {
		r = newReader(complete, doc, q)
		value, err = r.readPage(ctx, doc, true)
	}
	if err != nil {
		return nil, err
	}
	answer := &Answer{Selects: r.selects, Condition: r.condition, Site: r.site}
	if value == nil {
		answer.Rejected = r.withdrawn
		return answer, nil
	}
	answer.AsGiven = r.shape.Encode(value)
	value, answer.Rejected = evidence.Reject(r.shape, value, r.guesses(value))
	answer.Rejected = evidence.AddWithdrawn(answer.Rejected, r.withdrawn, value)
	if value != nil {
		answer.Data = r.shape.Encode(value)
		answer.Report = r.finder.Report(r.shape, value)
	}
	return answer, nil
}

// A reader is one question put to one page.
type reader struct {
	Question
	complete llm.CompleteFunc
	page     *page.Page
	finder   *evidence.Finder
	schema   *dataschema.Schema // the question's, made lenient
	shape    *shape.Shape
	// lacksTargets is set if the model is not shown the address of every link and image.
	lacksTargets bool

	// These gather what the replies so far have said of the prompt.
	selects   *bool
	condition string
	site      *SiteAnswer
	// withdrawn has the guesses that the model took back on its second chance, by pointer.
	withdrawn map[string]json.RawMessage
	// needsAction is set once a reply with an answer has not ruled out that the prompt needs an action.
	needsAction bool
}

func newReader(complete llm.CompleteFunc, doc *dom.Doc, q Question) *reader {
	r := &reader{
		Question: q, complete: complete, page: doc.Page, finder: evidence.NewFinder(doc),
		schema: shape.Lenient(q.Schema, q.Only), shape: shape.Of(q.Schema.JSON()),
	}
	r.shape.Fields = slices.DeleteFunc(r.shape.Fields, func(f shape.Field) bool { return r.omits(f.Name) })
	return r
}

func (q Question) omits(field string) bool { return len(q.Only) > 0 && !slices.Contains(q.Only, field) }

// errNeedsTargets says that the page must be read again, with the addresses of all its links and images.
var errNeedsTargets = errors.New("the question is about links or images")

// readPage returns the model's answer for the whole page, or nil if it holds none.
func (r *reader) readPage(ctx context.Context, doc *dom.Doc, allTargets bool) (any, error) {
	var text string
	text, r.lacksTargets = compact(doc, allTargets)
	if len(text) > MaxPageBytes {
		return nil, tasks.Errorf(tasks.CodeTooLarge, "the page's text is %d KiB, and the limit for a model is %d KiB",
			len(text)>>10, MaxPageBytes>>10)
	}
	return r.readAll(ctx, split(text, PartBytes))
}

// readAll returns the merged answer for parts, or nil if none of them holds one.
func (r *reader) readAll(ctx context.Context, parts []string) (merged any, err error) {
	for i := 0; i < len(parts); {
		value, err := r.readPart(ctx, r.request(parts, i))
		switch {
		case r.needsAction: // whatever the other parts hold
			return nil, nil
		case err == nil:
			merged = r.merge(r.shape, merged, value)
			i++
		case tasks.AsError(err).Code == tasks.CodeTooLarge && len(parts[i]) > minPartBytes:
			parts = slices.Replace(parts, i, i+1, split(parts[i], len(parts[i])*3/5)...)
		default:
			return nil, err
		}
	}
	if merged != nil && len(parts) > 1 {
		if err := r.schema.Check(r.shape.Encode(merged)); err != nil {
			return nil, tasks.Errorf(tasks.CodeSchemaMismatch, "the page was read in %d parts, whose answers together do not fit: %v",
				len(parts), err)
		}
	}
	return merged, nil
}

// asksSelects reports whether the model is to say if the prompt picks among like pages.
func (r *reader) asksSelects() bool {
	return r.Prompt != "" && !r.MayAct && len(r.Only) == 0 && r.Site == nil
}

// asksCondition reports whether it is also to say by what. Only a single record has one outcome to test.
func (r *reader) asksCondition() bool { return r.asksSelects() && r.shape.Records() == r.shape }

// request puts what is the same for every page first, where a provider can cache it.
func (r *reader) request(parts []string, i int) llm.Request {
	instructions, note, text := systemPrompt, "", parts[i]
	if r.Site != nil {
		instructions += sitePrompt
		note = r.Site.note()
		text += r.Site.appendix(r.page.URL)
	}
	if r.MayAct {
		instructions += actionPrompt
	}
	if r.asksSelects() {
		instructions += selectsPrompt
	}
	if r.asksCondition() {
		instructions += conditionPrompt
	}
	expectsDerived := len(r.Judgment) > 0
	if expectsDerived {
		instructions += "\n" + derivedPrompt
	}
	if r.lacksTargets {
		instructions += urlsPrompt
	}
	if len(parts) > 1 {
		const format = "This is part %d of %d of the page. Answer from this part alone; the answers will be joined.\n"
		note += fmt.Sprintf(format, i+1, len(parts))
	}
	return llm.Request{Schema: r.answerSchema(expectsDerived), Messages: []llm.Message{
		{Role: llm.RoleSystem, Text: instructions},
		{Role: llm.RoleUser, Text: fmt.Sprintf("Request: %s\nSchema of \"data\": %s\n\nURL: %s\n%s%s",
			cmp.Or(r.Prompt, "Extract what the schema describes."), r.schema.JSON(), r.page.URL, note,
			page.Quote("Title: "+r.page.Title+"\n\n"+text))},
	}}
}

// answerSchema returns the schema of the whole answer. The verdicts come first,
// so that a model settles them before it writes any data.
func (r *reader) answerSchema(withDerived bool) json.RawMessage {
	boolean := json.RawMessage(`{"type":"boolean"}`)
	var properties []llm.Property
	if r.MayAct {
		properties = append(properties, llm.Property{Name: "needs_action", Schema: boolean})
	}
	if r.asksSelects() {
		properties = append(properties, llm.Property{Name: "selects", Schema: boolean})
	}
	if r.asksCondition() {
		properties = append(properties, llm.Property{Name: "condition", Schema: json.RawMessage(`{"type":"string"}`), Nullable: true})
	}
	if r.Site != nil {
		properties = append(properties, unrelatedProperty())
	}
	if r.lacksTargets {
		properties = append(properties, llm.Property{Name: "needs_urls", Schema: boolean})
	}
	properties = append(properties,
		llm.Property{Name: "found", Schema: boolean},
		llm.Property{Name: "data", Schema: r.schema.JSON(), Nullable: true},
	)
	if r.Site != nil {
		properties = append(properties, nextProperty())
	}
	if withDerived {
		properties = append(properties, llm.Property{Name: "worked_out", Schema: json.RawMessage(evidence.DerivationsSchema)})
	}
	return llm.ObjectSchema(properties...)
}
