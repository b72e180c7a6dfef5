// Package trail owns showing an agent's audit trail to people, as text or as one HTML file.
package trail

import (
	"cmp"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Trail is what a job's agents saw, decided and did.
type Trail struct {
	Job   string
	Tasks []*Task
}

// A Task is the trail of one start URL.
type Task struct {
	ID, URL string
	Steps   []*tasks.TraceStep
	Result  *tasks.Result // nil while it runs
}

// New sorts steps, which are in order, and results by task.
func New(job string, steps []*tasks.TraceStep, results []*tasks.Result) *Trail {
	t, byID := &Trail{Job: job}, map[string]*Task{}
	task := func(id, url string) *Task {
		if byID[id] == nil {
			byID[id] = &Task{ID: id, URL: url}
			t.Tasks = append(t.Tasks, byID[id])
		}
		return byID[id]
	}
	for _, r := range results {
		task(r.Task, r.URL).Result = r
	}
	for _, step := range steps {
		of := task(step.Task, step.URL)
		of.Steps = append(of.Steps, step)
	}
	return t
}

// A Fact is one labelled line about a step or a task.
type Fact struct{ Label, Text string }

type facts []Fact

func (f *facts) add(label, text string) {
	if text != "" {
		*f = append(*f, Fact{label, text})
	}
}

// Restarts reports whether the step at index i is the first of a worker that took the task over.
func (t *Task) Restarts(i int) bool { return i > 0 && t.Steps[i].Attempt != t.Steps[i-1].Attempt }

// Ending says how the task ended.
func (t *Task) Ending() []Fact {
	r := t.Result
	if r == nil {
		return []Fact{{"Status", string(tasks.StatusRunning)}}
	}
	f := facts{{"Status", fmt.Sprintf("%s, on the %s tier, in %s", r.Status, r.Tier, time.Duration(r.DurationMS)*time.Millisecond)}}
	if r.Error != nil {
		f.add("Cause", fmt.Sprintf("%s: %s", r.Error.Code, r.Error.Message))
	}
	for _, file := range r.Files {
		f.add("File", fmt.Sprintf("%q, %d bytes", file.Name, file.Size))
	}
	f.add("Refused", strings.Join(r.Denied, ", "))
	f.add("Usage", r.Usage.String())
	f.add("Answer", string(r.Data))
	return f
}

func factsOf(s *tasks.TraceStep) []Fact {
	f := facts{{"URL", s.URL}}
	decider := "by the model"
	switch {
	case s.Replayed:
		decider = "by a flow"
	case s.Tokens > 0:
		decider += fmt.Sprintf(", in %d tokens", s.Tokens)
	case s.Action == "ask_human" && s.Args == nil:
		decider = "by Trawl"
	}
	f.add("Decided", strings.TrimSpace(s.Action+" "+string(s.Args))+", "+decider)
	f.add("Why", s.Reason)
	for _, a := range s.Approvals {
		f.add("Approval", fmt.Sprintf("%s at %s: %s", a.Verdict, a.Time.Format(time.TimeOnly), a.Action))
		f.add("By", a.By)
		for _, v := range a.Values {
			f.add("Value", v.Describe())
		}
	}
	f.add("Refused", strings.Join(s.Denied, ", "))
	f.add("Outcome", s.Outcome)
	return f
}

// Text returns the trail without its screenshots. Whatever comes from a page is
// indented, so that it cannot pose as a step.
func (t *Trail) Text() string {
	var out strings.Builder
	write := func(facts ...Fact) {
		for _, f := range facts {
			fmt.Fprintf(&out, "  %-9s%s\n", f.Label, strings.ReplaceAll(f.Text, "\n", "\n           "))
		}
	}
	for _, task := range t.Tasks {
		fmt.Fprintf(&out, "Task %s.%s, at %s\n", t.Job, task.ID, task.URL)
		for i, step := range task.Steps {
			if task.Restarts(i) {
				out.WriteString("\nAnother worker started the task again.\n")
			}
			fmt.Fprintf(&out, "\nStep %d, at %s\n", step.Number, step.Time.Format(time.RFC3339))
			facts := factsOf(step)
			write(facts[0], Fact{"Seen", step.Seen})
			write(facts[1:]...)
		}
		out.WriteString("\nEnd\n")
		write(task.Ending()...)
		out.WriteString("\n")
	}
	return cmp.Or(out.String(), "No task of "+t.Job+" has taken a step yet.\n")
}

//go:embed trail.html
var page string

// WriteHTML writes a page that loads nothing and runs nothing.
func (t *Trail) WriteHTML(w io.Writer) error {
	parsed, err := template.New("trail").Funcs(template.FuncMap{
		"facts": factsOf,
		"jpeg": func(data []byte) template.URL {
			return template.URL("data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(data))
		},
	}).Parse(page)
	if err != nil {
		return err
	}
	return parsed.Execute(w, t)
}
