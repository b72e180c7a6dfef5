// Package secret owns the operator's secrets: reading them, saying where each
// may go, and finding their values again, however a page has encoded them.
package secret

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Limits on secrets.
const (
	maxFileBytes  = 1 << 20
	maxValueBytes = 16 << 10
)

// A Vault holds a worker's secrets. It is safe for concurrent use, and its zero value is empty.
type Vault struct {
	path string

	mu       sync.Mutex
	read     os.FileInfo // the file as it was when it was last read
	fromFile map[string]*Secret
	added    map[string]*Secret
}

// Open returns the vault in the file at path, which is read again whenever it
// changes. With no path it is empty.
func Open(path string) (*Vault, error) {
	v := &Vault{path: path}
	return v, v.refresh()
}

// refresh reads the file again if it has changed. The caller must hold the lock, unless v is not shared yet.
func (v *Vault) refresh() error {
	if v.path == "" {
		return nil
	}
	info, err := os.Stat(v.path)
	if err != nil {
		return err
	}
	// A pipe, as from a password manager, can be read only once.
	if v.read != nil && (!info.Mode().IsRegular() || info.ModTime().Equal(v.read.ModTime()) && info.Size() == v.read.Size()) {
		return nil
	}
	data, err := textfile.ReadFile(v.path, maxFileBytes)
	if err != nil {
		return err
	}
	fromFile, err := parse(textfile.TidyJSON(data))
	if err != nil {
		return fmt.Errorf("%s: %w", v.path, err)
	}
	v.read, v.fromFile = info, fromFile
	return nil
}

// Has reports whether the vault's file has a secret of this name.
func (v *Vault) Has(name string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.fromFile[name] != nil
}

// Add adds a secret that is not in the file. An otpauth: URI is a TOTP seed.
func (v *Vault) Add(name, value string, domains []string) error {
	e := entry{Value: text(value), Domains: domains}
	if isOTPAuth(value) {
		e.Value, e.TOTP = "", value
	}
	s, err := e.secret(name)
	if err != nil {
		return err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.added == nil {
		v.added = map[string]*Secret{}
	}
	v.added[name] = s
	return nil
}

// Check returns the error that Keyring would give a job that is yet to be
// submitted. Only a worker can tell the name that a retry goes by.
func (v *Vault) Check(job *tasks.Job) (err error) {
	if job.RetryOf != "" {
		_, err = v.find(job.Secrets)
	} else {
		_, err = v.Keyring(job)
	}
	return err
}

// find returns the secrets with these names. Its error is a [*tasks.Error].
func (v *Vault) find(names []string) (found []*Secret, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	stale := v.refresh() // a file that is being written must not fail the jobs that the last one serves
	for _, name := range names {
		s := cmp.Or(v.added[name], v.fromFile[name])
		if s == nil {
			missing := tasks.Errorf(tasks.CodeNoSecret, "secrets: there is no secret %s; "+
				"an embedded run takes it from the environment with --secrets %[1]s, and a worker from TRAWL_SECRETS_FILE", name)
			missing.Field = "secrets"
			if stale != nil {
				missing.Message += ", which cannot be read now"
			}
			return nil, missing
		}
		found = append(found, s)
	}
	return found, nil
}

// An entry is a secret as the file has it.
type entry struct {
	Value   text   `json:"value"`
	TOTP    string `json:"totp"`
	Domains list   `json:"domains"`
	Jobs    list   `json:"jobs"`
}

// A text may be written as a number, as a PIN often is.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	if data[0] >= '0' && data[0] <= '9' {
		*t = text(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

// A list of one may be written as that one.
type list []string

func (l *list) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(l))
}

const form = `{"value":"…","domains":["example.com"]}`

// parse reads a file of secrets. It never passes on an error of package json, which may quote a value.
func parse(data []byte) (map[string]*Secret, error) {
	var entries map[string]json.RawMessage
	err := json.Unmarshal(data, &entries)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf(`line %d is not JSON; write the file like {"NAME":%s}`,
			1+bytes.Count(data[:syntax.Offset], []byte("\n")), form)
	}
	if err != nil {
		return nil, fmt.Errorf(`it must be an object, like {"NAME":%s}`, form)
	}
	secrets := map[string]*Secret{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if !secretref.ValidName(name) {
			return nil, errors.New("a secret's name must be 1 to 100 letters, digits, dots, hyphens or underscores")
		}
		var e entry
		if textfile.DecodeStrict(entries[name], &e) != nil {
			return nil, fmt.Errorf(`the secret %s must be like %s, or have "totp" in place of "value"; it may also have "jobs"`, name, form)
		}
		secrets[name], err = e.secret(name)
		if err != nil {
			return nil, err
		}
	}
	return secrets, nil
}
