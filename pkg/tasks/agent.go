package tasks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/andybalholm/cascadia"
)

// Vision says when an agent's model is shown a screenshot.
type Vision string

// The values of Vision.
const (
	VisionAuto   Vision = "auto" // after two failed steps in a row
	VisionNever  Vision = "never"
	VisionAlways Vision = "always"
)

// Verify is what must hold before an agent is done.
type Verify struct {
	URL      string `json:"url,omitempty"`      // a part of the page's, in which * stands for anything
	Text     string `json:"text,omitempty"`     // text that the page must show, in upper or lower case
	Selector string `json:"selector,omitempty"` // CSS, of an element that it shows
	Files    int    `json:"files,omitempty"`    // the fewest downloads
}

// UnmarshalJSON refuses an unknown check, which would otherwise pass for one that held.
func (v *Verify) UnmarshalJSON(data []byte) error {
	var given Pairs
	if err := json.Unmarshal(data, &given); err != nil {
		return errors.New(`must be an object, like {"text":"Thank you","files":1}`)
	}
	for name, value := range given {
		var err error
		switch name {
		case "url":
			v.URL = value
		case "text":
			v.Text = value
		case "selector":
			v.Selector = value
		case "files":
			v.Files, err = strconv.Atoi(value)
			if err != nil || v.Files < 0 {
				return fmt.Errorf("files must be a whole number, not %.40q", value)
			}
		default:
			return fmt.Errorf("there is no check %.40q; use url, text, selector or files", name)
		}
	}
	return nil
}

// MatchesURL reports whether a page's URL passes.
func (v *Verify) MatchesURL(url string) bool {
	for part := range strings.SplitSeq(v.URL, "*") {
		var found bool
		_, url, found = strings.Cut(url, part)
		if !found {
			return false
		}
	}
	return true
}

// A File is a download, an agent's input, or a file to convert. Its content is in the object store.
type File struct {
	Name   string `json:"name"`
	Size   int    `json:"size"`
	SHA256 string `json:"sha256"`
	URL    string `json:"url,omitempty"`    // where a download is from, or the file: URL that names a file to convert
	Object string `json:"object,omitempty"` // a download's name in the object store
	Path   string `json:"path,omitempty"`   // a path on the user's machine; no worker opens it

	// Unreadable says why a file to convert could not be sent. It becomes the error of the file's result.
	Unreadable string `json:"unreadable,omitempty"`
}

// UnmarshalJSON takes a string for the path of an input that has yet to be sent.
func (f *File) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		*f = File{}
		return json.Unmarshal(data, &f.Path)
	}
	type plain File
	return json.Unmarshal(data, (*plain)(f))
}

// A Template is an agent's prompt before vars were filled in. Flows go by it.
type Template struct {
	Prompt string `json:"prompt"`
	Vars   Pairs  `json:"vars"`
}

// UsesFlows reports whether the job replays and records flows.
func (j *Job) UsesFlows() bool { return j.Kind == KindAgent && (j.Learn == nil || *j.Learn) }

var sha256Pattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// resolveAgent checks the fields that only an agent has. It comes before
// resolveURLs, which drops the vars.
func (j *Job) resolveAgent() error {
	if j.ConvertsFiles() {
		return nil // resolveFiles checks its inputs, and refuses the other fields
	}
	if j.Vision != "" {
		if err := oneOf("vision", j.Vision, VisionAuto, VisionNever, VisionAlways); err != nil {
			return err
		}
	}
	if j.Render == RenderNever && (j.Verify != nil || len(j.Inputs) > 0) {
		return Invalidf("render", "is never, and verify and inputs need a browser; set it to auto")
	}
	if err := j.resolveVerify(); err != nil {
		return Invalidf("verify", "%v", err)
	}
	if len(j.Inputs) > MaxInputs {
		return Invalidf("inputs", "has %d files and the limit is %d", len(j.Inputs), MaxInputs)
	}
	for i, f := range j.Inputs {
		switch {
		case f.Path != "" || f.Object != "" || !sha256Pattern.MatchString(f.SHA256):
			return Invalidf("inputs", "entry %d has not been sent, and a worker reads no path; "+
				"submit the job with the trawl command, which sends the file", i+1)
		case strings.Trim(f.Name, ".") == "" || len(f.Name) > maxLabelBytes || strings.ContainsAny(f.Name, "/\\\x00\n"):
			return Invalidf("inputs", "%.80q must be a file's name, without a directory, of at most %d bytes", f.Name, maxLabelBytes)
		case slices.ContainsFunc(j.Inputs[:i], func(other File) bool { return other.Name == f.Name }):
			return Invalidf("inputs", "two files are named %q; rename one", f.Name)
		}
	}
	return nil
}

func (j *Job) resolveVerify() (err error) {
	if j.Verify == nil {
		return nil
	}
	v := *j.Verify
	for _, check := range []*string{&v.URL, &v.Text, &v.Selector} {
		*check, err = j.Vars.fill(strings.TrimSpace(*check), maxVerifyBytes, verbatim)
		if err != nil {
			return err
		}
	}
	if v == (Verify{}) {
		return errors.New("checks nothing; give url, text, selector or files")
	}
	if _, err := cascadia.ParseGroup(v.Selector); err != nil && v.Selector != "" {
		return fmt.Errorf("the selector %.80q is not CSS: %w", v.Selector, err)
	}
	j.Verify = &v
	return nil
}
