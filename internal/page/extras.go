package page

import "github.com/trawlfleet/trawl/pkg/tasks"

// Extras are the parts of a result that only a browser stage can make. They travel with the page if another stage is to read it.
type Extras struct {
	Partial    *tasks.Partial   `json:"partial,omitempty"`
	Steps      []tasks.Step     `json:"steps,omitempty"`
	Files      []tasks.File     `json:"files,omitempty"`
	Responses  []tasks.Response `json:"responses,omitzero"`
	Screenshot []byte           `json:"screenshot,omitempty"`
	PDF        []byte           `json:"pdf,omitempty"`
}

// ExtrasOf returns those of a result.
func ExtrasOf(r *tasks.Result) *Extras {
	return &Extras{r.Partial, r.Steps, r.Files, r.Responses, r.Screenshot, r.PDF}
}

// AddTo puts them into a result. e may be nil.
func (e *Extras) AddTo(r *tasks.Result) {
	if e != nil {
		r.Partial, r.Steps, r.Files, r.Responses, r.Screenshot, r.PDF = e.Partial, e.Steps, e.Files, e.Responses, e.Screenshot, e.PDF
	}
}
