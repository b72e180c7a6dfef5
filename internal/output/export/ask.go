package export

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// DescribeAsk returns a question for a person to read. It keeps each of the page's
// texts to one line, so that none can pose as another.
func DescribeAsk(ask *tasks.Ask, screenshot string) string {
	var out strings.Builder
	line := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&out, "  %-8s %s\n", label, PlainLine(text))
		}
	}
	left := time.Until(ask.Expires).Round(time.Second)
	fmt.Fprintf(&out, "%s: the job %s waits for a person (%s), for %s more\n", ask.ID, ask.Job, ask.Kind, left)
	line("Name", ask.Name)
	if ask.Row > 0 {
		line("Row", fmt.Sprint(ask.Row))
	}
	line("Prompt", ask.Prompt)
	line("Page", ask.URL)
	line("Title", ask.Title)
	line("Heading", ask.Heading)
	line("Text", ask.Text)
	line("Reason", ask.Reason)
	line("Action", ask.Action)
	if ask.Ticked > 0 {
		line("Ticked", fmt.Sprintf("%d of the rows", ask.Ticked))
	}
	for _, v := range ask.Values {
		line("Value", v.Describe())
	}
	if ask.Kind == tasks.AskApproval {
		line("Why", ask.Message)
	} else {
		line("Asks", ask.Message)
	}
	line("Always", DescribeAlways(ask))
	line("Picture", screenshot)
	return out.String()
}

// DescribeAlways says what an answer of "always" allows.
func DescribeAlways(ask *tasks.Ask) string {
	var kinds []string
	for _, kind := range ask.Always {
		kinds = append(kinds, kind.String())
	}
	return strings.Join(kinds, ", and ")
}

// HowToAnswer returns the commands that answer a question.
func HowToAnswer(ask *tasks.Ask) string {
	if ask.ForJob {
		return fmt.Sprintf("trawl approve %s, with --for-job for the other rows too, or trawl deny %[1]s", ask.ID)
	}
	if len(ask.Always) > 0 {
		return fmt.Sprintf("trawl approve %s, with --always if it only reads, or trawl deny %[1]s", ask.ID)
	}
	if ask.Kind == tasks.AskApproval {
		return fmt.Sprintf("trawl approve %s, or trawl deny %[1]s", ask.ID)
	}
	ways := []string{"trawl answer " + ask.ID + " TEXT", "trawl deny " + ask.ID}
	if ask.Kind == tasks.AskRecord {
		ways[0] = `"Record" in the dashboard's inbox`
	}
	if ask.CanTakeOver {
		ways = slices.Insert(ways, 1, "trawl answer "+ask.ID+" --take-over")
	}
	return strings.Join(ways, ", or ")
}

// PlainLine returns text as one line, without the characters that control a terminal or the direction of writing.
func PlainLine(text string) string {
	isGap := func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}
	return strings.Join(strings.FieldsFunc(text, isGap), " ")
}
