// Package firecrawldoc owns results and summaries in the form of Firecrawl's v2 API, for its routes and its webhooks.
package firecrawldoc

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Document is one page. A format is left out unless the job has asked for it.
type Document struct {
	Markdown   *string         `json:"markdown,omitempty"`
	HTML       *string         `json:"html,omitempty"`
	RawHTML    *string         `json:"rawHtml,omitempty"`
	Summary    *string         `json:"summary,omitempty"`
	JSON       json.RawMessage `json:"json,omitempty"`
	Links      []string        `json:"links,omitzero"`
	Images     []string        `json:"images,omitzero"`
	Screenshot string          `json:"screenshot,omitempty"`

	Actions        *Actions `json:"actions,omitempty"`
	ChangeTracking *Change  `json:"changeTracking,omitempty"`

	Metadata map[string]any `json:"metadata"`
	Warning  string         `json:"warning,omitempty"`

	// Evidence is Trawl's own: where the page shows each value of JSON.
	Evidence map[string]tasks.Evidence `json:"evidence,omitempty"`
}

// IsDocument reports whether a result is of a page that was read, or that was found to be gone since an earlier job.
func IsDocument(r *tasks.Result) bool {
	return r.Error == nil || r.Error.Code == tasks.CodeNotFound || r.Change == tasks.ChangeRemoved
}

// IsError reports whether a result is of a page that was wanted, and could not be read.
// A crawl has no use for a duplicate or a picture that it has only found, or for a page that it passes through.
func IsError(r *tasks.Result) bool {
	isUnwanted := r.Status == tasks.StatusSkipped && (r.Depth > 0 || r.Error.Code == tasks.CodeNotIncluded)
	return !IsDocument(r) && !isUnwanted
}

// Of returns a whole result as a document. What its actions have saved is left for [ActionsOf].
func Of(r *tasks.Result) *Document {
	d := &Document{
		Markdown: r.Markdown, HTML: r.CleanHTML, RawHTML: cmp.Or(r.RawHTML, r.HTML), Summary: r.Summary, Links: r.Links,
		JSON: r.Data, Evidence: r.Evidence, ChangeTracking: changeOf(r), Metadata: metadataOf(r), Warning: WarningOf(r),
	}
	if r.Error != nil && r.Error.Code == tasks.CodeNotFound {
		d.JSON = json.RawMessage("null")
	}
	if r.Images != nil {
		d.Images = make([]string, len(r.Images))
		for i, image := range r.Images {
			d.Images[i] = image.URL
		}
	}
	if r.Screenshot != nil {
		d.Screenshot = dataURL("image/jpeg", r.Screenshot)
	}
	return d
}

func dataURL(mediaType string, content []byte) string {
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(content)
}

// WarningOf says how a result holds less than was asked for, or is "".
func WarningOf(r *tasks.Result) string {
	var warnings []string
	if r.Error != nil {
		warnings = append(warnings, r.Error.Message)
	}
	if r.Partial != nil {
		warnings = append(warnings, r.Partial.Message)
	}
	if len(r.Rejected) > 0 {
		pointers := strings.Join(slices.Sorted(maps.Keys(r.Rejected)), ", ")
		warnings = append(warnings, fmt.Sprintf("the page does not show the model's values for %.500s, so they are null", pointers))
	}
	return strings.Join(warnings, "; ")
}

func metadataOf(r *tasks.Result) map[string]any {
	metadata := map[string]any{"sourceURL": r.URL, "url": cmp.Or(r.FinalURL, r.URL), "scrapeId": r.Job + "." + r.Task}
	if r.Title != "" {
		metadata["title"] = r.Title
	}
	metadata["statusCode"] = cmp.Or(r.HTTPStatus, http.StatusOK) // a file that was sent has none
	if r.HTTPStatus == http.StatusNotModified {
		metadata["statusCode"] = http.StatusOK // it was Trawl that asked for a 304
	}
	if r.Error != nil && r.Error.Code == tasks.CodeHTTPStatus {
		metadata["error"] = r.Error.Message
	}
	if r.Via != "" {
		metadata["via"] = r.Via
	}
	copyNamed(metadata, r.Metadata, map[string]string{
		"title": "title", "description": "description", "language": "language", "keywords": "keywords", "robots": "robots",
		"author": "author", "favicon": "favicon", "canonical": "canonical", "content_type": "contentType", "pages": "numPages",
		"published": "publishedTime", "modified": "modifiedTime",
	})
	opengraph, _ := r.Metadata["opengraph"].(map[string]any)
	copyNamed(metadata, opengraph, map[string]string{
		"title": "ogTitle", "description": "ogDescription", "url": "ogUrl", "image": "ogImage", "audio": "ogAudio", "video": "ogVideo",
		"locale": "ogLocale", "site_name": "ogSiteName", "article:tag": "articleTag", "article:section": "articleSection",
	})
	return metadata
}

// copyNamed copies the members of from that names has, under the names that it gives.
func copyNamed(to, from map[string]any, names map[string]string) {
	for name, value := range from {
		if theirs, ok := names[name]; ok {
			to[theirs] = value
		}
	}
}
