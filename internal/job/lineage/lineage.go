// Package lineage owns how a job stands to earlier ones: whether it is the same
// job, what a retry takes up, what since compares with, and which may expire.
// A fleet's dispatcher and an embedded run go by the same rules.
package lineage

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Digest identifies what a resolved job asks for, whatever its id and however
// its JSON was laid out.
func Digest(j *tasks.Job) string {
	content := *j
	content.ID, content.Schema, content.URLs = "", nil, nil
	content.Rows = nil // Batch has their digest
	var schema any     // decoded, so that the order of its keys does not count
	_ = json.Unmarshal(j.Schema, &schema)

	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode([]any{content, schema}) // a resolved job always encodes
	for _, u := range j.URLs {                               // one by one, since they may come to a hundred megabytes
		_, _ = io.WriteString(hash, u+"\n")
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// ocrOf returns a job's ocr, with the default left empty whether or not the job spells it out.
func ocrOf(j *tasks.Job) tasks.OCR {
	if j.OCR == tasks.OCRAuto {
		return ""
	}
	return j.OCR
}

// ReadAlike reports whether two resolved jobs give the same result for a page.
func ReadAlike(j, other *tasks.Job) bool {
	reading := func(j *tasks.Job) string {
		if j.Row != nil {
			j = j.Row.Job // the row's values are in the id by which the other job's result is found
		}
		return Digest(&tasks.Job{
			Per: j.Per, Vars: j.Vars, Prompt: j.Prompt, Schema: j.Schema, Where: j.Where, Model: j.Model,
			Formats: j.Formats, MainContent: j.MainContent, Render: j.Render, Profile: j.Profile,
			IncludeTags: j.IncludeTags, ExcludeTags: j.ExcludeTags, Download: j.Download, Actions: j.Actions,
			Expand: j.Expand, MaxScrolls: j.MaxScrolls, Locale: j.Locale, Timezone: j.Timezone, Device: j.Device,
			ChunkTokens: j.ChunkTokens, OCR: ocrOf(j), FullPage: j.FullPage, Viewport: j.Viewport,
		})
	}
	return j.Kind.FollowsLinks() == other.Kind.FollowsLinks() && j.Sitemap == other.Sitemap && reading(j) == reading(other)
}
