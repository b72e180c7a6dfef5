package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"
)

const manifestName = ".trawl-manifest.jsonl"

// The endings that a page's attachments add to the name of its file.
const (
	screenshotEnding = ".jpg"
	pdfEnding        = ".pdf"
)

// A manifest lists the files that Trawl has written to a tree. Anybody may have edited
// it, so it can only name a page's own files, and each is checked before it is removed.
type manifest struct {
	pages map[string]*entry // by the name of the file
	index string            // the checksum of the index as it was last written
}

// An entry is a line of the manifest.
type entry struct {
	File     string `json:"file"`
	Checksum string `json:"checksum,omitempty"` // only for the index; a page's file has its own
	URL      string `json:"url,omitempty"`
	Title    string `json:"title,omitempty"`
	// Jobs has the coverage of each job that has written the page, and when the first such run was submitted.
	Jobs map[string]time.Time `json:"jobs,omitempty"`
	// Attachments has the checksums of the files beside the page's, by their endings.
	Attachments map[string]string `json:"attachments,omitempty"`
	// Gone keeps a page out of the index, from when it is found to be gone until it is read again.
	Gone bool `json:"gone,omitempty"`
}

// readManifest passes over a line that makes no sense, such as a mark of a merge conflict. That file is then never removed.
func readManifest(dir *directory) (*manifest, error) {
	content, exists := dir.read(manifestName)
	if exists && content == nil {
		return nil, fmt.Errorf("cannot read %q, which must be a regular file of at most %d MiB; remove it to start a new manifest",
			dir.pathOf(manifestName), maxFileBytes>>20)
	}
	m := &manifest{pages: map[string]*entry{}}
	for line := range bytes.Lines(content) {
		e := &entry{}
		switch {
		case json.Unmarshal(line, e) != nil:
		case e.File == indexName:
			m.index = e.Checksum
		case isFileOf(e.File, e.URL):
			m.pages[e.File] = e
		}
	}
	return m, nil
}

// enter records what a run of the job with this coverage has found of a page.
func (m *manifest) enter(name string, v *visit, coverage string, submitted time.Time) {
	e := m.pages[name]
	if v.finding != pageRead {
		if e != nil && e.isOf(coverage) {
			e.Gone = e.Gone || v.finding == pageMissing || v.finding == pageUnwanted && len(e.Jobs) == 1
		}
		return
	}
	if e == nil {
		e = &entry{File: name}
		m.pages[name] = e
	}
	e.URL, e.Title, e.Gone = v.url, v.title, false
	if !e.isOf(coverage) {
		e.Jobs = merged(e.Jobs, map[string]time.Time{coverage: submitted})
	}
	e.Attachments = merged(e.Attachments, v.attachments)
}

func (e *entry) isOf(coverage string) bool {
	_, ok := e.Jobs[coverage]
	return ok
}

// merged returns base, which may be nil, with the members of more.
func merged[V any](base, more map[string]V) map[string]V {
	if base == nil {
		return more
	}
	maps.Copy(base, more)
	return base
}

// forgetMissing drops the pages whose files the user has removed.
func (m *manifest) forgetMissing(dir *directory) {
	maps.DeleteFunc(m.pages, func(name string, _ *entry) bool { return dir.lacks(name) })
}

// sorted returns the pages in the order of their files' names.
func (m *manifest) sorted() []*entry {
	entries := make([]*entry, 0, len(m.pages))
	for _, name := range slices.Sorted(maps.Keys(m.pages)) {
		entries = append(entries, m.pages[name])
	}
	return entries
}

func (m *manifest) write(dir *directory) error {
	entries := m.sorted()
	if m.index != "" {
		entries = append(entries, &entry{File: indexName, Checksum: m.index})
	}
	if len(entries) == 0 && dir.lacks(manifestName) {
		return nil
	}
	var out bytes.Buffer
	for _, e := range entries {
		if err := writeJSON(&out, "", e, "\n"); err != nil {
			return err
		}
	}
	return dir.update(manifestName, out.Bytes())
}
