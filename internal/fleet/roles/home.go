package roles

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/internal/store/domainrules"
)

// A Home keeps what jobs share: a fleet's KV buckets, or the files of embedded runs.
type Home interface {
	Rules(context.Context) (domainrules.Rules, error)
	UpdateRules(context.Context, func(*domainrules.Rules) error) error
	Documents(name string) docstore.Store
	// DocumentsWithoutHistory keeps nothing of a document that is replaced or removed.
	DocumentsWithoutHistory(name string) docstore.Store
}

// Recipes returns the recipes in a home.
func Recipes(home Home) *recipestore.Store { return recipestore.New(home.Documents("recipes")) }

// Allowances returns what has been approved for good in a home.
func Allowances(home Home) *approval.Allowances {
	return approval.NewAllowances(home.Documents("approvals"))
}

// Flows returns the flows in a home.
func Flows(home Home) *flow.Store { return flow.NewStore(home.Documents("flows")) }

// LocalHome returns the home of embedded runs.
func LocalHome(s *config.Settings) Home { return localHome(s.DataDir) }

type localHome string

func (h localHome) Documents(name string) docstore.Store {
	return docstore.Dir(filepath.Join(string(h), name))
}

func (h localHome) DocumentsWithoutHistory(name string) docstore.Store { return h.Documents(name) }

const (
	rulesKey    = "domains"
	rulesFormat = 1
)

type storedRules struct {
	Format int `json:"format"`
	domainrules.Rules
}

func (h localHome) Rules(ctx context.Context) (domainrules.Rules, error) {
	data, err := docstore.Dir(h).Get(ctx, rulesKey)
	if err != nil {
		return domainrules.Rules{}, err
	}
	return h.decodeRules(data)
}

func (h localHome) decodeRules(data []byte) (_ domainrules.Rules, err error) {
	var stored storedRules
	if data == nil {
		return stored.Rules, nil
	}
	err = json.Unmarshal(data, &stored)
	if err == nil && stored.Format != rulesFormat {
		err = fmt.Errorf("it is in format %d, and this version of Trawl reads format %d", stored.Format, rulesFormat)
	}
	if err != nil {
		return domainrules.Rules{}, fmt.Errorf("read the rules for domains in %s: %w", filepath.Join(string(h), rulesKey+".json"), err)
	}
	return stored.Rules, nil
}

func (h localHome) UpdateRules(ctx context.Context, change func(*domainrules.Rules) error) error {
	return docstore.Dir(h).Update(ctx, rulesKey, func(old []byte) ([]byte, error) {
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
