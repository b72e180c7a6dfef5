// Package trials owns what a fleet remembers of trying pages in a browser: for each place in a
// site's template that may hold more, whether it did. It spares the browser a template's later pages.
//
// It is only a cache. What cannot be read or written costs another trial, and nothing else.
package trials

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/internal/store/lrumap"
)

const (
	// futileTrials is how many different pages must have had nothing more, before a template's others are spared.
	futileTrials = 3
	// lifetime is how long a finding counts. A site may begin to use a control that did nothing.
	lifetime = 24 * time.Hour
	// Findings are spread over 256 documents, each of at most maxFindings.
	maxFindings = 200
	// staleAfter is how long a worker goes by its copy of a document before it tries a page.
	staleAfter = time.Second
	// storeTimeout bounds each read and write.
	storeTimeout = 2 * time.Second
)

// A Place is a part of one page that may hold more.
type Place struct {
	// Host and Template name the same place on other pages.
	Host, Template string
	// URL is the page's.
	URL string
	// Items is how many a list has there, before it is tried.
	Items int
}

func (p Place) key() string { return digest(p.Host + " " + p.Template) }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// A finding is what the trials of one template have shown.
type finding struct {
	Time    time.Time `json:"time"`
	HadMore bool      `json:"had_more,omitempty"`
	// Futile has the number of items on the pages that had no more, for those with the most. The key is a digest of the URL.
	Futile map[string]int `json:"futile,omitempty"`
}

// spares reports whether a page needs no trial. A list that grows starts with a full load, so
// one that is longer than those which had no more is still tried.
func (f finding) spares(items int) bool {
	if f.HadMore || len(f.Futile) < futileTrials || time.Since(f.Time) > lifetime {
		return false
	}
	return items <= slices.Min(slices.Collect(maps.Values(f.Futile)))
}

// with returns the finding after one more trial.
func (f finding) with(place Place, hadMore bool) finding {
	if time.Since(f.Time) > lifetime {
		f = finding{Time: time.Now().UTC()}
	}
	if hadMore || f.HadMore {
		return finding{Time: f.Time, HadMore: true}
	}
	futile := map[string]int{digest(place.URL): place.Items}
	longestFirst := slices.SortedFunc(maps.Keys(f.Futile), func(a, b string) int { return f.Futile[b] - f.Futile[a] })
	for _, page := range longestFirst {
		if _, isKnown := futile[page]; !isKnown && len(futile) < futileTrials {
			futile[page] = f.Futile[page]
		}
	}
	if len(f.Futile) < futileTrials || !f.spares(place.Items) {
		f.Futile = futile
	}
	return f
}

// A shard is a worker's copy of one document. It is never changed once it is shared.
type shard struct {
	findings map[string]finding
	read     time.Time
}

// A Memory holds findings. It is safe for concurrent use.
type Memory struct {
	documents docstore.Store
	log       *slog.Logger
	shards    lrumap.Map[string, shard]
}

// New returns the Memory that is kept in documents.
func New(documents docstore.Store, log *slog.Logger) *Memory {
	const shards = 256
	return &Memory{documents: documents, log: log, shards: lrumap.New[string, shard](shards)}
}

func shardName(key string) string { return key[:2] }

// IsWorthTrying reports whether a place may hold more, as far as trials of its template have shown.
func (m *Memory) IsWorthTrying(ctx context.Context, place Place) bool {
	const spareFor = time.Minute // after which another worker may have found a page that had more
	key := place.key()
	known, _ := m.shards.Get(shardName(key))
	age := time.Since(known.read)
	if age > spareFor || age > staleAfter && !known.findings[key].spares(place.Items) {
		known = m.read(ctx, shardName(key), known)
	}
	return !known.findings[key].spares(place.Items)
}

func (m *Memory) read(ctx context.Context, name string, known shard) shard {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if data, err := m.documents.Get(ctx, name); err == nil && data != nil {
		known.findings = decode(data)
	}
	known.read = time.Now()
	m.shards.Add(name, known)
	return known
}

// Record notes what a trial has shown.
func (m *Memory) Record(ctx context.Context, place Place, hadMore bool) {
	key := place.key()
	known, _ := m.shards.Get(shardName(key))
	if old := known.findings[key]; old.HadMore && time.Since(old.Time) < lifetime {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	var findings map[string]finding
	err := m.documents.Update(ctx, shardName(key), func(old []byte) ([]byte, error) {
		findings = decode(old)
		findings[key] = findings[key].with(place, hadMore)
		dropOld(findings)
		return json.Marshal(findings)
	})
	if err != nil {
		m.log.WarnContext(ctx, "what a browser has shown of a page could not be stored", "error", err)
	}
	if findings != nil {
		m.shards.Add(shardName(key), shard{findings, time.Now()})
	}
}

// decode takes a document that is missing or damaged for an empty one.
func decode(data []byte) map[string]finding {
	var findings map[string]finding
	if json.Unmarshal(data, &findings) != nil || findings == nil {
		return map[string]finding{}
	}
	return findings
}

func dropOld(findings map[string]finding) {
	newestFirst := slices.SortedFunc(maps.Keys(findings), func(a, b string) int { return findings[b].Time.Compare(findings[a].Time) })
	for i, key := range newestFirst {
		if i >= maxFindings || time.Since(findings[key].Time) > lifetime {
			delete(findings, key)
		}
	}
}
