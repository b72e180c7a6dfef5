package store

import (
	"context"

	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/internal/store/domainrules"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

// Keys of the TRAWL_STATE bucket.
const (
	keyRules    = "rules"
	keyLease    = "lease"
	keySpend    = "spend."    // + job
	keyProgress = "progress." // + job
)

// Rules returns the fleet's rules for domains.
func (s *Store) Rules(ctx context.Context) (domainrules.Rules, error) {
	rules, _, err := streams.Load[domainrules.Rules](ctx, s.Conn, keyRules)
	return rules, err
}

// UpdateRules changes the fleet's rules. change may be called more than once.
func (s *Store) UpdateRules(ctx context.Context, change func(*domainrules.Rules) error) error {
	return streams.Update(ctx, s.Conn, keyRules, change)
}

// Documents returns the fleet's documents of one kind, such as recipes, in TRAWL_SHELF.
func (s *Store) Documents(name string) docstore.Store {
	return s.Conn.Bucket(s.Conn.Documents, name+".")
}

// DocumentsWithoutHistory is Documents in TRAWL_STATE, which keeps no earlier revisions.
func (s *Store) DocumentsWithoutHistory(name string) docstore.Store {
	return s.Conn.Bucket(s.Conn.State, name+".")
}
