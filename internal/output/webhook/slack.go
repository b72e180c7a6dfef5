package webhook

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/output/dataset"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Limits on a line for Slack, in characters and in records.
const (
	maxLine, maxValue = 3000, 200
	maxRecords        = 10
)

// slack is a line of text for a person, in the body that Slack's incoming webhooks take.
type slack struct {
	standard
	job    *tasks.Job
	record *shape.Shape // nil if the job's data has no named fields
}

func (f slack) encode(e event) ([]byte, error) {
	var text string
	switch {
	case e.ask != nil:
		text = describeAsk(e.ask)
	case e.summary != nil:
		text = export.DescribeSummary(e.summary)
	default:
		text = f.describeResult(e)
	}
	line := cut(cmp.Or(f.job.Name, f.job.ID)+": "+text, maxLine)
	return shape.Marshal(map[string]any{
		// These three make links and mentions. The rest of Slack's markup has no escapes, and is turned off.
		"text":   strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(line),
		"mrkdwn": false, "unfurl_links": false, "unfurl_media": false,
	})
}

// cut returns text as one line of at most so many characters.
func cut(text string, most int) string {
	line := []rune(export.PlainLine(text))
	if len(line) > most {
		line = append(line[:most-1], '…')
	}
	return string(line)
}

func describeAsk(ask *tasks.Ask) string {
	about := cut(ask.Message, maxLine/3)
	if ask.Action != "" {
		about = cut(ask.Action, maxValue) + ": " + about
	}
	return fmt.Sprintf("waits for a person (%s) at %s — %s — Answer with %s",
		ask.Kind, cut(ask.URL, maxLine/3), about, export.HowToAnswer(ask))
}

func (f slack) describeResult(e event) string {
	r := e.result
	parts := []string{strings.TrimSpace(fmt.Sprintf("%s %s %s", cmp.Or(string(r.Change), string(r.Status)), cut(r.Title, maxValue), r.URL))}
	if r.Error != nil && r.Change != tasks.ChangeRemoved {
		parts = append(parts, r.Error.Message)
	}
	records := slices.DeleteFunc(slices.Clone(e.records), func(one dataset.Record) bool {
		return one.Value == nil || e.kind == tasks.OnChanged && one.Change == tasks.ChangeSame
	})
	for _, one := range records[:min(len(records), maxRecords)] {
		text := f.describeRecord(one)
		if one.Change != r.Change {
			text = fmt.Sprintf("(%s) %s", one.Change, text)
		}
		parts = append(parts, text)
	}
	if len(records) > maxRecords {
		parts = append(parts, fmt.Sprintf("and %d more", len(records)-maxRecords))
	}
	return strings.Join(parts, " — ")
}

// describeRecord returns a text like "name: Lamp, price: 12.9 → 11.5".
func (f slack) describeRecord(one dataset.Record) string {
	now, isObject := one.Value.(map[string]any)
	if f.record == nil || !isObject {
		return describeValue(one, one.Previous, one.Value)
	}
	before, _ := one.Previous.(map[string]any)
	var fields []string
	for _, field := range f.record.Fields {
		if now[field.Name] != nil || before[field.Name] != nil {
			fields = append(fields, field.Name+": "+describeValue(one, before[field.Name], now[field.Name]))
		}
	}
	return strings.Join(fields, ", ")
}

func describeValue(of dataset.Record, before, now any) string {
	show := func(value any) string { return cut(export.DescribeData((*shape.Shape)(nil).Encode(value)), maxValue) }
	if of.Change == tasks.ChangeChanged && !dataset.IsSame(before, now) {
		return show(before) + " → " + show(now)
	}
	return show(now)
}
