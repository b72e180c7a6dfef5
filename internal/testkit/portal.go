package testkit

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit/demosite"
)

// Task returns the first group of pattern in the message that sets the task, or "".
func (r *Request) Task(pattern string) string {
	task, _, _ := strings.Cut(r.Messages[1].Content, "\nURL: ")
	task, _, _ = strings.Cut(task, "\nAlready done")
	if m := regexp.MustCompile(pattern).FindStringSubmatch(task); m != nil {
		return m[1]
	}
	return ""
}

// Conversation returns the text of all the messages.
func (r *Request) Conversation() string {
	var text strings.Builder
	for _, m := range r.Messages {
		text.WriteString(m.Content + "\n")
	}
	return text.String()
}

// WorkPortal is a script that signs in to the demo site's portal, and filters its
// orders by the month that the task names: from the dropdown, or by typing dates
// if the task says "by dates". A task that says "export" gets the CSV, and with a
// contract the orders that differ from it. Any other gets the order of compasses.
func WorkPortal(r *Request) Answer {
	if len(r.Tools) == 0 {
		return NotFound()
	}
	month := Must(time.Parse("January 2006", r.Task(`(January|February|March|April|May|June)`)+" 2026"))
	from, to := month.Format("02/01/2006"), month.AddDate(0, 1, -1).Format("02/01/2006")
	byDates := r.Task(`(by dates)`) != ""
	// A button is known by its place, so that a test can rename it.
	buttonAfter := func(pattern string) string { return r.Find(pattern + `.*\nbutton ".*" \[ref=(e\d+)\]`) }

	switch {
	case r.Ref("button", "Accept cookies") != "":
		return Call("click", "ref", r.Ref("button", "Accept cookies"))
	case r.Ref("textbox", "Password") != "" && !r.Shows(`value="`+demosite.User+`"`):
		return Call("type", "ref", r.Ref("textbox", "User name"), "text", demosite.User)
	case r.Ref("textbox", "Password") != "" && !r.Shows("type=password filled"):
		return Call("type", "ref", r.Ref("textbox", "Password"), "text", demosite.Password)
	case r.Ref("textbox", "Password") != "":
		return Call("click", "ref", buttonAfter(`textbox "Password"`), "reason", "both fields are filled")
	case r.Ref("combobox", "Month") == "":
		return Call("click", "ref", r.Ref("link", "Orders"))
	case !byDates && !r.Shows(`value="`+from):
		return Call("select", "ref", r.Ref("combobox", "Month"), "value", month.Month().String())
	case !r.Shows(`value="` + from):
		return Call("type", "ref", r.Ref("textbox", "From"), "text", from)
	case !r.Shows(`value="` + to):
		return Call("type", "ref", r.Ref("textbox", "To"), "text", to)
	case r.Task(`(?i)(export)`) == "" && r.Shows(", 6 orders"):
		return Call("done", "data", r.Find(`(PO-\d+) \| \S+ \| Brass Compass`), "wants", "answer", "judged", true, "all", false)
	case !r.Shows(", 6 orders"):
		return Call("click", "ref", buttonAfter(`textbox "To"`))
	case !r.Shows(fmt.Sprintf("Orders from %s to %s", from, to)):
		return Call("wait", "text", "Orders from "+from)
	}
	return exportAndCompare(r, buttonAfter("Orders from"))
}

func exportAndCompare(r *Request, exportButton string) Answer {
	said := r.Conversation()
	download, contract := regexp.MustCompile(`Downloaded <page>"(.*?)"`).FindStringSubmatch(said), r.Task(`upload: "(.*)"`)
	switch {
	case download == nil:
		return Call("click", "ref", exportButton)
	case contract == "":
		return Done("file", "I have exported "+download[1])
	case !strings.Contains(said, "order,date,"):
		return Call("read", "file", download[1])
	case !strings.Contains(said, "\nitem,unit_price"):
		return Call("read", "file", contract)
	}
	var differing []string
	for _, row := range regexp.MustCompile(`(?m)^(PO-\d+),.*?,(.*?),\d+,(.*)$`).FindAllStringSubmatch(said, -1) {
		if !strings.Contains(said, "\n"+row[2]+","+row[3]+"\n") {
			differing = append(differing, row[1])
		}
	}
	return Call("done", "data", differing, "wants", "answer", "judged", true, "all", false)
}
