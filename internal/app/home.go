package app

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/trawlfleet/trawl/internal/consent"
	"github.com/trawlfleet/trawl/internal/domains"
	"github.com/trawlfleet/trawl/internal/flow"
	"github.com/trawlfleet/trawl/internal/library"
	"github.com/trawlfleet/trawl/internal/shelf"
)

// A Home keeps what jobs share: a fleet's KV buckets, or the files of embedded runs.
type Home interface {
	Rules(context.Context) (domains.Rules, error)
	UpdateRules(context.Context, func(*domains.Rules) error) error
	Shelf(name string) shelf.Shelf
	// ShelfWithoutHistory keeps nothing of a document that is replaced or removed.
	ShelfWithoutHistory(name string) shelf.Shelf
}

// Recipes returns the library in a home.
func Recipes(home Home) *library.Library { return library.New(home.Shelf("recipes")) }

// Allowances returns what has been approved for good in a home.
func Allowances(home Home) *consent.Allowances { return consent.NewAllowances(home.Shelf("approvals")) }

// Flows returns the flows in a home.
func Flows(home Home) *flow.Store { return flow.NewStore(home.Shelf("flows")) }

// LocalHome returns the home of embedded runs.
func LocalHome(s *Settings) Home { return localHome(s.DataDir) }

type localHome string

func (h localHome) Shelf(name string) shelf.Shelf { return shelf.Dir(filepath.Join(string(h), name)) }

func (h localHome) ShelfWithoutHistory(name string) shelf.Shelf { return h.Shelf(name) }

const (
	rulesKey    = "domains"
	rulesFormat = 1
)

type storedRules struct {
	Format int `json:"format"`
	domains.Rules
}

func (h localHome) Rules(ctx context.Context) (domains.Rules, error) {
	data, err := shelf.Dir(h).Get(ctx, rulesKey)
	if err != nil {
		return domains.Rules{}, err
	}
	return h.decodeRules(data)
}

func (h localHome) decodeRules(data []byte) (_ domains.Rules, err error) {
	var stored storedRules
	if data == nil {
		return stored.Rules, nil
	}
	if err = json.Unmarshal(data, &stored); err == nil && stored.Format != rulesFormat {
		err = fmt.Errorf("it is in format %d, and this version of Trawl reads format %d", stored.Format, rulesFormat)
	}
	if err != nil {
		return domains.Rules{}, fmt.Errorf("read the rules for domains in %s: %w", filepath.Join(string(h), rulesKey+".json"), err)
	}
	return stored.Rules, nil
}

func (h localHome) UpdateRules(ctx context.Context, change func(*domains.Rules) error) error {
	return shelf.Dir(h).Update(ctx, rulesKey, func(old []byte) ([]byte, error) {
		rules, err := h.decodeRules(old)
		if err == nil {
			err = change(&rules)
		}
		if err != nil {
			return nil, err
		}
		return json.MarshalIndent(storedRules{rulesFormat, rules}, "", "  ")
	})
}
