package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/trawlfleet/trawl/pkg/ratelimit"
)

// A RulesHome keeps the rules for domains: a fleet's KV bucket, or a file that
// embedded runs share.
type RulesHome interface {
	Rules(context.Context) (ratelimit.Rules, error)
	UpdateRules(context.Context, func(*ratelimit.Rules) error) error
}

// RulesFile returns the home of the rules for embedded runs.
func RulesFile(s *Settings) RulesHome { return rulesFile(filepath.Join(s.DataDir, "domains.json")) }

type rulesFile string

const rulesFormat = 1

type storedRules struct {
	Format int `json:"format"`
	ratelimit.Rules
}

func (f rulesFile) Rules(context.Context) (ratelimit.Rules, error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return ratelimit.Rules{}, nil
	}
	var stored storedRules
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err == nil && stored.Format != rulesFormat {
		err = fmt.Errorf("it is in format %d, and this version of Trawl reads format %d", stored.Format, rulesFormat)
	}
	if err != nil {
		return ratelimit.Rules{}, fmt.Errorf("read the rules for domains in %s: %w", string(f), err)
	}
	return stored.Rules, nil
}

func (f rulesFile) UpdateRules(ctx context.Context, change func(*ratelimit.Rules) error) error {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return err
	}
	lock := flock.New(string(f) + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()

	rules, err := f.Rules(ctx)
	if err != nil {
		return err
	}
	if err := change(&rules); err != nil {
		return err
	}
	data, err := json.MarshalIndent(storedRules{rulesFormat, rules}, "", "  ")
	if err != nil {
		return err
	}
	return replaceFile(string(f), append(data, '\n'))
}
