package export

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Describe returns what a result holds that can be read as text.
func Describe(r *tasks.Result) string {
	var parts []string
	if r.Report != "" {
		parts = append(parts, r.Report)
	} else if r.Data != nil {
		parts = append(parts, DescribeData(r.Data))
	}
	if r.Metadata != nil {
		metadata, _ := json.Marshal(r.Metadata) // it was decoded from JSON
		parts = append(parts, DescribeData(metadata))
	}
	for _, format := range []*string{r.Summary, r.Markdown, r.Text, r.HTML, r.RawHTML, r.CleanHTML} {
		if format != nil {
			parts = append(parts, *format)
		}
	}
	for _, chunk := range r.Chunks {
		parts = append(parts, describeChunk(chunk))
	}
	if len(r.Links) > 0 {
		parts = append(parts, strings.Join(r.Links, "\n"))
	}
	if len(r.Images) > 0 {
		parts = append(parts, describeImages(r.Images))
	}
	if len(r.Responses) > 0 {
		responses, _ := shape.Marshal(r.Responses) // they were decoded from JSON
		parts = append(parts, DescribeData(responses))
	}
	return strings.TrimRight(strings.Join(parts, "\n\n"), "\n")
}

// describeImages returns a line for each image, with its URL and any alternative text.
func describeImages(images []tasks.Image) string {
	var lines []string
	for _, image := range images {
		lines = append(lines, strings.TrimSpace(image.URL+"\t"+image.Alt))
	}
	return strings.Join(lines, "\n")
}

// DescribeData returns a string as it is, and anything else as indented JSON.
func DescribeData(data json.RawMessage) string {
	var text string
	if data[0] == '"' && json.Unmarshal(data, &text) == nil {
		return text
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, data, "", "  ") // it was decoded from JSON
	return indented.String()
}
