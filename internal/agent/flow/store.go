package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxSiteBytes bounds the flows of one site together. Past it, the one recorded longest ago goes.
const maxSiteBytes = 512 << 10

// A Store keeps flows, in one document for each site. They cannot be kept under
// a digest of the prompt, which may hold a password.
type Store struct{ docs docstore.Store }

// NewStore returns the store on s.
func NewStore(s docstore.Store) *Store { return &Store{s} }

func decode(data []byte) (flows []*Flow, err error) {
	var documents []json.RawMessage
	if data == nil {
		return nil, nil
	}
	if err := json.Unmarshal(data, &documents); err != nil {
		return nil, err
	}
	for _, document := range documents {
		f, err := Parse(document)
		if err != nil {
			return nil, err
		}
		flows = append(flows, f)
	}
	return flows, nil
}

func (s *Store) read(ctx context.Context, key string) ([]*Flow, error) {
	data, err := s.docs.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	flows, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("read a site's flows: %w; `trawl flows forget %s` removes them", err, key)
	}
	return flows, nil
}

// Find returns the latest flow for a request, or nil. A row gets that of its own variant, if there is one.
func (s *Store) Find(ctx context.Context, r Request) (latest *Flow, _ error) {
	flows, err := s.read(ctx, digest(r.site))
	for _, f := range slices.Backward(flows) {
		if _, ok := f.match(&r); !ok {
			continue
		}
		if !r.isRow || f.suits(&r) {
			return f, nil
		}
		latest = cmp.Or(latest, f)
	}
	return latest, err
}

// Has reports whether a job has a flow for one of some start URLs. It may then run without a model.
func (s *Store) Has(ctx context.Context, job *tasks.Job, urls ...string) bool {
	return job.UsesFlows() && slices.ContainsFunc(urls, func(url string) bool {
		f, _ := s.Find(ctx, RequestOf(job, url, time.Now()))
		return f != nil
	})
}

// All returns every flow that can be read, and by key why the others cannot.
func (s *Store) All(ctx context.Context) (all []*Flow, damaged map[string]error, err error) {
	keys, err := s.docs.Keys(ctx)
	damaged = map[string]error{}
	for _, key := range keys {
		flows, err := s.read(ctx, key)
		all = append(all, flows...)
		if err != nil {
			damaged[key] = err
		}
	}
	return all, damaged, err
}

// Save adds a flow, in place of any with its ID.
func (s *Store) Save(ctx context.Context, f *Flow) error {
	if err := f.check(); err != nil {
		return err
	}
	return s.replace(ctx, f, f)
}

// Forget removes a flow.
func (s *Store) Forget(ctx context.Context, f *Flow) error { return s.replace(ctx, f) }

// Remove takes away a document that All has found damaged.
func (s *Store) Remove(ctx context.Context, key string) error {
	return s.docs.Update(ctx, key, func([]byte) ([]byte, error) { return nil, nil })
}

func (s *Store) replace(ctx context.Context, old *Flow, with ...*Flow) error {
	return s.docs.Update(ctx, digest(old.Site), func(data []byte) ([]byte, error) {
		flows, err := decode(data)
		if err != nil {
			return nil, fmt.Errorf("read the flows of %s: %w", old.Site, err)
		}
		flows = slices.DeleteFunc(flows, func(f *Flow) bool { return f.ID() == old.ID() })
		for _, f := range with {
			flows = append(withRoomFor(f, flows), f)
		}
		for ; len(flows) > 0; flows = flows[1:] {
			data, err = json.Marshal(flows)
			if err != nil || len(data) <= maxSiteBytes {
				return data, err
			}
		}
		return nil, nil
	})
}
