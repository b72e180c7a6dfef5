package message

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
)

// DefaultStride is the Stride of a [Layout] that has none.
const DefaultStride = 256

// A Layout says where a job is kept. It is fixed when the job is accepted. The zero Layout is all in shard 0.
type Layout struct {
	// Shards is how many shards the fleet had.
	Shards int `json:"shards,omitempty"`
	// Parts lists, in order, the shards that have some of the job's sites.
	Parts []int `json:"parts,omitempty"`
	// Stride divides the sequence number at which each of the job's segments ends.
	Stride uint64 `json:"stride,omitempty"`
}

// AllParts returns the shards that have a part of the job.
func (l *Layout) AllParts() []int {
	if len(l.Parts) == 0 {
		return []int{0}
	}
	return l.Parts
}

// PartsBesides returns the job's parts but for one shard's.
func (l *Layout) PartsBesides(shard int) []int {
	return slices.DeleteFunc(slices.Clone(l.AllParts()), func(part int) bool { return part == shard })
}

// IsSplit reports whether the job has several parts.
func (l *Layout) IsSplit() bool { return len(l.Parts) > 1 }

// IsAtHome reports whether all of the job is in shard 0, which has its record and its summary.
func (l *Layout) IsAtHome() bool { return slices.Equal(l.AllParts(), []int{0}) }

// StrideOrDefault returns the job's stride.
func (l *Layout) StrideOrDefault() uint64 { return cmp.Or(l.Stride, DefaultStride) }

// PartFor returns the part that has a registrable domain. That is the domain's own shard, if the job has a part there.
func (l *Layout) PartFor(domain string) int {
	parts := l.AllParts()
	if len(parts) == 1 {
		return parts[0]
	}
	if own := ShardOf(domain, l.Shards); slices.Contains(parts, own) {
		return own
	}
	return parts[ShardOf(domain, len(parts))]
}

// ShardOf returns which of so many shards has a registrable domain.
func ShardOf(domain string, shards int) int {
	sum := sha256.Sum256([]byte(domain))
	return int(binary.BigEndian.Uint64(sum[:]) % uint64(shards))
}

// A Start orders a shard other than 0 to begin its part of a job.
type Start struct {
	// Receipt is the job's.
	Receipt uint64 `json:"receipt"`
	// URLs are the start URLs that belong to this part.
	URLs []string `json:"urls,omitempty"`
}

// A PeerNote passes between two parts of a job, so that only one of them makes a task for a page.
// The part that has the page's domain decides.
type PeerNote struct {
	From int `json:"from"`
	// Wanted has the task ids that From asks for. Granted and Denied answer that.
	Wanted  []string `json:"wanted,omitempty"`
	Granted []string `json:"granted,omitempty"`
	Denied  []string `json:"denied,omitempty"`
}
