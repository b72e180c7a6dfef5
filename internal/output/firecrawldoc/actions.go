package firecrawldoc

import (
	"encoding/json"
	"slices"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Actions has what a job's actions have given, each kind in the order of its steps.
type Actions struct {
	Screenshots       []string      `json:"screenshots"`
	Scrapes           []Scrape      `json:"scrapes"`
	JavascriptReturns []ScriptValue `json:"javascriptReturns"`
	PDFs              []string      `json:"pdfs"`
}

// A Scrape is the page as it was at one step.
type Scrape struct {
	URL  string `json:"url"`
	HTML string `json:"html"`
}

// A ScriptValue is what a script has returned, with the name that JavaScript has for its type.
type ScriptValue struct {
	Type  string          `json:"type"`
	Value json.RawMessage `json:"value"`
}

// ActionsOf returns what the steps of a result have given, or nil if it has none. read returns the content of one of its files.
func ActionsOf(r *tasks.Result, read func(tasks.File) ([]byte, error)) (*Actions, error) {
	if len(r.Steps) == 0 {
		return nil, nil
	}
	actions := &Actions{Screenshots: []string{}, Scrapes: []Scrape{}, JavascriptReturns: []ScriptValue{}, PDFs: []string{}}
	for _, step := range r.Steps {
		if step.Action == tasks.DoScript {
			actions.JavascriptReturns = append(actions.JavascriptReturns, ScriptValue{typeOf(step.Value), step.Value})
		}
		i := slices.IndexFunc(r.Files, func(f tasks.File) bool { return f.Name == tasks.SavedName(step.Action, step.Number) })
		if i < 0 {
			continue
		}
		content, err := read(r.Files[i])
		if err != nil {
			return nil, err
		}
		switch step.Action {
		case tasks.DoScreenshot:
			actions.Screenshots = append(actions.Screenshots, dataURL("image/jpeg", content))
		case tasks.DoPDF:
			actions.PDFs = append(actions.PDFs, dataURL("application/pdf", content))
		case tasks.DoHTML:
			actions.Scrapes = append(actions.Scrapes, Scrape{step.URL, string(content)})
		}
	}
	return actions, nil
}

func typeOf(value json.RawMessage) string {
	var decoded any
	if json.Unmarshal(value, &decoded) != nil {
		return "undefined"
	}
	switch decoded.(type) {
	case string:
		return "string"
	case float64:
		return "number"
	case bool:
		return "boolean"
	}
	return "object"
}
