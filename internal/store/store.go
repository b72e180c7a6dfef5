// Package store owns what a fleet keeps in NATS, by subject: jobs, results,
// tickets, questions, files and the rest. Package streams says how it is kept.
//
// Storage is exactly once, because a result is written only if its subject is
// empty. Execution is at least once.
package store

import (
	"cmp"
	"context"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

// A Store is a fleet's store. Its calls sit out an outage, until their context
// ends. It is safe for concurrent use.
type Store struct {
	Conn *streams.Conn

	Jobs     *Jobs
	Results  *Results
	Tickets  *Tickets
	Intents  *Intents
	Asks     *Asks
	Files    *Files
	Traces   *Traces
	Events   *Events
	Dispatch *Dispatch
	Expiry   *Expiry

	Schedules  *Schedules
	Deliveries *Deliveries

	observer     Observer
	blocks       *lru.Cache[blockKey, []*logged]
	decompressor func() *zstd.Decoder
}

// A part is what each subject of a Store works with.
type part struct {
	store *Store
	conn  *streams.Conn
}

// The subjects of a Store.
type (
	// Jobs takes submissions, and keeps each job's record, summary and spending.
	Jobs struct {
		part
		storedLosses *lru.Cache[string, *message.Losses] // of the jobs whose summaries lack `complete`
		audited      *lru.Cache[uint64, bool]            // by an ended job's receipt, whether audits vouched for all its results
		listing      *listing
	}
	// Results keeps one result for each task, in the order in which they came.
	Results struct{ part }
	// Tickets is the queue between the dispatcher and the workers, with what workers report back.
	Tickets struct{ part }
	// Intents records what must not be done twice, before it is done.
	Intents struct{ part }
	// Asks is the inbox of questions for a person.
	Asks struct{ part }
	// Files keeps inputs, downloads and screenshots.
	Files struct{ part }
	// Traces keeps the steps of agents.
	Traces struct{ part }
	// Events carries live progress, which is not stored.
	Events struct{ part }
	// Dispatch is the dispatcher's own, for one shard: its lease and its inputs. The Store's is that of shard 0.
	Dispatch struct{ part }
	// Expiry removes jobs whose retention is over.
	Expiry struct{ part }
	// Schedules keeps the jobs that run again and again.
	Schedules struct{ part }
	// Deliveries keeps how far each job's results have come to each of its destinations.
	Deliveries struct{ part }
)

// maxCachedJobs bounds the ended jobs about which a Store remembers what it has worked out.
const maxCachedJobs = 10_000

// Open connects, and creates whatever streams are missing, so the fleet's
// programs can start in any order. observer may be nil.
func Open(ctx context.Context, cfg streams.Config, observer Observer) (*Store, error) {
	conn, err := streams.Open(ctx, cfg)
	if err != nil {
		return nil, err
	}
	s := &Store{Conn: conn, observer: cmp.Or[Observer](observer, unobserved{})}
	p := part{s, conn}
	s.Jobs, s.Results, s.Tickets, s.Intents, s.Asks = &Jobs{part: p}, &Results{p}, &Tickets{p}, &Intents{p}, &Asks{p}
	s.Files, s.Traces, s.Events, s.Dispatch, s.Expiry = &Files{p}, &Traces{p}, &Events{p}, &Dispatch{p}, &Expiry{p}
	s.Schedules, s.Deliveries = &Schedules{p}, &Deliveries{p}
	s.Jobs.storedLosses, _ = lru.New[string, *message.Losses](maxCachedJobs) // it fails only for a size below 1
	s.Jobs.audited, _ = lru.New[uint64, bool](maxCachedJobs)
	s.Jobs.listing = newListing()
	s.blocks, _ = lru.New[blockKey, []*logged](cachedBlocks)
	s.decompressor = sync.OnceValue(newDecompressor)
	return s, nil
}

// Close sends what is buffered, and disconnects.
func (s *Store) Close() { s.Conn.Close() }
