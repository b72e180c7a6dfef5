package tasks

import "cmp"

// The range and the default of a job's chunk_tokens.
const (
	MinChunkTokens     = 32
	maxChunkTokens     = 32_768
	defaultChunkTokens = 512
)

// A Chunk is a part of a page's Markdown that is small enough to embed.
type Chunk struct {
	// ID stays the same while the page's URL and the chunk's text do.
	ID   string `json:"id"`
	Text string `json:"text"`
	// Headings is the path of headings that the text is under, outermost first.
	Headings []string `json:"headings"`
	// URL is that of the page, with the nearest anchor at or before the text.
	URL string `json:"url"`
	// Page is the page of a PDF on which the text starts, counted from 1.
	Page int `json:"page,omitempty"`
	// Tokens counts Text in the encoding cl100k_base.
	Tokens int `json:"tokens"`
}

// ChunkLimit returns chunk_tokens, or its default.
func (j *Job) ChunkLimit() int { return *cmp.Or(j.ChunkTokens, new(defaultChunkTokens)) }

// NoteRemovedChunks sets RemovedChunks to the ids of those earlier chunks that r does not have.
func (r *Result) NoteRemovedChunks(earlier []Chunk) {
	kept := make(map[string]bool, len(r.Chunks))
	for _, chunk := range r.Chunks {
		kept[chunk.ID] = true
	}
	r.RemovedChunks = nil
	for _, chunk := range earlier {
		if !kept[chunk.ID] {
			r.RemovedChunks = append(r.RemovedChunks, chunk.ID)
		}
	}
}
