package approval

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Limits on what is allowed for good.
const (
	maxSiteAllowances = 200
	maxKindBytes      = 2000
)

var (
	siteForm   = regexp.MustCompile(`^[a-z\d._:\[\]-]+$`)
	methodForm = regexp.MustCompile(`^[A-Z-]+$`)
	pathForm   = regexp.MustCompile(`^(/(\*|[^/*?\s]*))+$`)
)

// An Allowance is a kind of request that a person has allowed for good, as a read.
type Allowance struct {
	tasks.RequestKind
	By   string    `json:"by,omitempty"`
	Time time.Time `json:"time,omitzero"`
}

// A ListedAllowance is an [Allowance] with the id by which it can be forgotten.
type ListedAllowance struct {
	ID string `json:"id"`
	Allowance
}

// Listed adds the id.
func (a Allowance) Listed() ListedAllowance { return ListedAllowance{a.ID(), a} }

// ParseAllowances reads one as it is exported or listed, or none from the export of an empty store.
func ParseAllowances(data []byte) ([]Allowance, error) {
	var list []json.RawMessage
	if json.Unmarshal(data, &list) == nil && len(list) == 0 {
		return nil, nil
	}
	var a ListedAllowance
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields() // a misspelled operation would allow another request than was meant
	if err := decoder.Decode(&a); err != nil {
		return nil, fmt.Errorf("this is not an approval as `trawl approvals export` writes it: %w", err)
	}
	if decoder.More() {
		return nil, errors.New("several approvals must be in one array, as `trawl approvals export` writes them")
	}
	a.Site = strings.ToLower(strings.TrimSpace(a.Site))
	a.Method = strings.ToUpper(strings.TrimSpace(a.Method))
	return []Allowance{a.Allowance}, a.check()
}

func (a Allowance) check() error {
	if len(a.By) > maxNameBytes {
		return fmt.Errorf("by is longer than the limit of %d bytes", maxNameBytes)
	}
	return checkKind(a.RequestKind)
}

func checkKind(k tasks.RequestKind) error {
	switch {
	case len(k.String()) > maxKindBytes:
		return fmt.Errorf("an approval is longer than the limit of %d bytes", maxKindBytes)
	case !siteForm.MatchString(k.Site):
		return fmt.Errorf("site %q must be a host in ASCII, like portal.example or localhost:3000", k.Site)
	case !methodForm.MatchString(k.Method):
		return fmt.Errorf("method %q must be one like POST or WEBSOCKET", k.Method)
	case !pathForm.MatchString(k.Path):
		return fmt.Errorf("path %q must start with / and have no query; * stands for a whole segment, as in /orders/*/rows", k.Path)
	}
	return nil
}

// Allowances keeps what has been allowed for good, in one document for each site.
type Allowances struct{ docs docstore.Store }

// NewAllowances returns the store on s.
func NewAllowances(s docstore.Store) *Allowances { return &Allowances{s} }

func siteKey(site string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(site))) }

func decodeAllowances(key string, data []byte) (all []Allowance, err error) {
	if data == nil {
		return nil, nil
	}
	if err := json.Unmarshal(data, &all); err != nil {
		return nil, fmt.Errorf("read a site's approvals: %w; `trawl approvals forget %s` removes them", err, key)
	}
	return all, nil
}

// Has reports whether a kind of request is allowed.
func (s *Allowances) Has(ctx context.Context, kind tasks.RequestKind) (bool, error) {
	key := siteKey(kind.Site)
	data, err := s.docs.Get(ctx, key)
	if err != nil {
		return false, err
	}
	all, err := decodeAllowances(key, data)
	return slices.ContainsFunc(all, func(a Allowance) bool { return a.RequestKind == kind }), err
}

// All returns every allowance that can be read, in order, and by key why the others cannot.
func (s *Allowances) All(ctx context.Context) (all []Allowance, damaged map[string]error, err error) {
	keys, err := s.docs.Keys(ctx)
	if err != nil {
		return nil, nil, err
	}
	damaged = map[string]error{}
	for _, key := range keys {
		data, err := s.docs.Get(ctx, key)
		if err != nil {
			return nil, nil, err
		}
		ofSite, err := decodeAllowances(key, data)
		if err != nil {
			damaged[key] = err
		}
		all = append(all, ofSite...)
	}
	slices.SortFunc(all, func(a, b Allowance) int {
		return cmp.Or(cmp.Compare(a.Site, b.Site), cmp.Compare(a.String(), b.String()))
	})
	return all, damaged, nil
}

// Add stores an allowance, in place of any of its kind.
func (s *Allowances) Add(ctx context.Context, a Allowance) error {
	if err := a.check(); err != nil {
		return err
	}
	return s.replace(ctx, a.RequestKind, a)
}

// Forget has a kind of request wait for a person again.
func (s *Allowances) Forget(ctx context.Context, kind tasks.RequestKind) error {
	return s.replace(ctx, kind)
}

// Remove takes away a document that All has found damaged.
func (s *Allowances) Remove(ctx context.Context, key string) error {
	return s.docs.Update(ctx, key, func([]byte) ([]byte, error) { return nil, nil })
}

func (s *Allowances) replace(ctx context.Context, kind tasks.RequestKind, with ...Allowance) error {
	key := siteKey(kind.Site)
	return s.docs.Update(ctx, key, func(data []byte) ([]byte, error) {
		all, err := decodeAllowances(key, data)
		if err != nil {
			return nil, err
		}
		all = slices.DeleteFunc(all, func(a Allowance) bool { return a.RequestKind == kind })
		all = append(all, with...)
		switch {
		case len(all) == 0:
			return nil, nil
		case len(all) > maxSiteAllowances:
			return nil, fmt.Errorf("%s has %d approvals, which is the limit; remove some with `trawl approvals forget`",
				kind.Site, maxSiteAllowances)
		}
		return json.Marshal(all)
	})
}
