// Package swde reads and scores sites of the SWDE data set (Hao, Cai, Pang and
// Zhang, SIGIR 2011), whose authors labelled a few fields on each page.
package swde

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/internal/testkit/corpora"
)

// A Site is the pages of one site, which share their fields.
type Site struct {
	Name  string
	Pages []Page
}

// A Page is a saved page with its labels.
type Page struct {
	File   string              `json:"page"`
	URL    string              `json:"url"`
	Fields map[string][]string `json:"fields"` // any of the values is right
}

// Load reads the labels of every site in dir.
func Load(dir string) ([]Site, error) {
	files, err := filepath.Glob(filepath.Join(dir, "*", "truth.jsonl"))
	if err != nil || len(files) == 0 {
		return nil, fmt.Errorf("there are no labelled sites in %s", dir)
	}
	var sites []Site
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		site := Site{Name: filepath.Base(filepath.Dir(file))}
		for line := range bytes.Lines(data) {
			var p Page
			if err := json.Unmarshal(line, &p); err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			p.File = filepath.Join(filepath.Dir(file), "pages", p.File+".gz")
			site.Pages = append(site.Pages, p)
		}
		sites = append(sites, site)
	}
	return sites, nil
}

func (s Site) fields() []string { return slices.Sorted(maps.Keys(s.Pages[0].Fields)) }

// Schema asks for each of the site's fields, as a string or null.
func (s Site) Schema() json.RawMessage {
	var properties []string
	for _, name := range s.fields() {
		properties = append(properties, fmt.Sprintf(`%q:{"type":["string","null"]}`, name))
	}
	return json.RawMessage(`{"type":"object","properties":{` + strings.Join(properties, ",") + `}}`)
}

// Path returns the path and query at which the page was found.
func (p Page) Path() string {
	u, err := url.Parse(p.URL)
	if err != nil {
		return "/" + filepath.Base(p.File)
	}
	return u.RequestURI()
}

var addedBase = regexp.MustCompile(`<base href="[^"]*"\s*/?>`)

// HTML returns the page without the base element that the data set added.
func (p Page) HTML() ([]byte, error) {
	data, err := corpora.ReadFile(p.File)
	if err != nil {
		return nil, err
	}
	if at := addedBase.FindIndex(data); at != nil {
		data = slices.Delete(data, at[0], at[1])
	}
	return data, nil
}

// Answer is what the stand-in for a model says of the page: each field's first label.
func (p Page) Answer() map[string]any {
	answer := map[string]any{}
	for name, values := range p.Fields {
		answer[name] = nil
		if len(values) > 0 {
			answer[name] = values[0]
		}
	}
	return answer
}

// F1 scores the data that was read from pages, by their paths. It is the mean over
// the fields that have a label on any of the pages. A page without data has no values.
func F1(pages []Page, data map[string]json.RawMessage) float64 {
	type tally struct{ right, given, labelled float64 }
	tallies := map[string]tally{}
	for _, p := range pages {
		var got map[string]string
		_ = json.Unmarshal(data[p.Path()], &got) // what is not a string scores as absent
		for name, labels := range p.Fields {
			t := tallies[name]
			if len(labels) > 0 {
				t.labelled++
			}
			if got[name] != "" {
				t.given++
				if slices.ContainsFunc(labels, func(label string) bool { return bare(label) == bare(got[name]) }) {
					t.right++
				}
			}
			tallies[name] = t
		}
	}
	var sum, fields float64
	for _, t := range tallies {
		if t.labelled > 0 {
			sum, fields = sum+2*t.right/(t.given+t.labelled), fields+1
		}
	}
	return sum / max(fields, 1)
}

func bare(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
