package profile

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/internal/store/lrumap"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Config describes a store.
type Config struct {
	// Profiles and Leases must keep no earlier revisions, or a removed profile would live on in them.
	Profiles, Leases docstore.Store

	// Keys is called whenever a profile is opened or sealed.
	Keys func() (Keys, error)

	// Ended reports whether a job is over, which ends its lease. Default: only Close does.
	Ended func(ctx context.Context, job string) bool

	// Logger hears of waiting, and of what could not be saved. Default: none.
	Logger *slog.Logger
}

// A Store keeps profiles, and leases them to jobs. It is safe for concurrent use, and must be closed.
type Store struct {
	cfg    Config
	opened lrumap.Map[string, *opened] // the key is the profile's name

	id       string // names this process among the holders of a lease
	life     context.Context
	end      context.CancelFunc
	renewers sync.WaitGroup

	mu      sync.Mutex
	held    map[claim]*holding
	waiting lrumap.Map[claim, string] // the job that each claim was last logged as waiting for
}

// An opened is a profile as some stored bytes have it. It is never changed.
type opened struct {
	data []byte
	Info
	state state
}

// New returns a Store.
func New(cfg Config) *Store {
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	s := &Store{cfg: cfg, id: newHolderID(), held: map[claim]*holding{}}
	s.life, s.end = context.WithCancel(context.Background())
	const maxOpened, maxWaiting = 32, 1000
	s.opened = lrumap.New[string, *opened](maxOpened)
	s.waiting = lrumap.New[claim, string](maxWaiting)
	return s
}

// Close gives up the store's leases.
func (s *Store) Close() {
	s.end()
	s.renewers.Wait()
}

func checkName(name string) error {
	if !tasks.ValidID(name) {
		return unusable("%.80q is no name for a profile; use 1 to 64 letters, digits, hyphens or underscores", name)
	}
	return nil
}

func (s *Store) keys() (Keys, error) {
	keys, err := s.cfg.Keys()
	if err != nil {
		return nil, unusable("%v", err)
	}
	return keys, nil
}

// load reads and decrypts a profile. It returns nil if there is none of that name.
func (s *Store) load(ctx context.Context, name string) (*opened, error) {
	data, err := s.cfg.Profiles.Get(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("read the profile %s: %w", name, err)
	}
	return s.open(name, data)
}

func (s *Store) open(name string, data []byte) (*opened, error) {
	if known, ok := s.opened.Get(name); ok && bytes.Equal(known.data, data) {
		return known, nil
	}
	s.opened.Remove(name)
	keys, err := s.keys()
	if err != nil {
		return nil, err
	}
	d, err := decode(name, data)
	if d == nil {
		return nil, err
	}
	p := &opened{data: data, Info: d.Info}
	p.state, err = keys.open(d)
	if err != nil {
		return nil, err
	}
	s.opened.Add(name, p)
	return p, nil
}

// encode returns the stored form of a profile, and brings info up to date.
func (s *Store) encode(ctx context.Context, info *Info, content state) ([]byte, error) {
	keys, err := s.keys()
	if err != nil {
		return nil, err
	}
	d := &document{Info: *info}
	d.Updated = time.Now().UTC()
	content = within(content, d.Domains, d.Updated)
	kept, err := sealWithinLimits(keys, d, content)
	if err != nil {
		return nil, err
	}
	if left := len(content.Cookies) + len(content.Items) - len(kept.Cookies) - len(kept.Items); left > 0 {
		s.cfg.Logger.WarnContext(ctx, "a profile is over its size limit, so its largest entries were left out",
			"profile", d.Name, "entries", left)
	}
	*info = d.Info
	return json.Marshal(d)
}

// Contents are what a person puts into a profile.
type Contents struct {
	Domains  []string
	Lifetime time.Duration // 0 is for ever
	// State may hold more than belongs to Domains, which is left out.
	State browserfleet.State
}

// With returns the contents with what state has of some domains, in the place of what they had of those.
func (c Contents) With(domains []string, state browserfleet.State) Contents {
	state = within(state, domains, time.Now())
	c.Domains = slices.Concat(c.Domains, domains)
	c.State.Cookies = slices.Concat(state.Cookies, keep(c.State.Cookies, func(old cookie) bool { return !covers(domains, old.Host()) }))
	c.State.Items = slices.Concat(state.Items, keep(c.State.Items, func(old item) bool { return !covers(domains, hostOf(old.Origin)) }))
	return c
}

// Put replaces a profile with what fill makes of its contents, which are empty for
// a new one. It waits for a job that is using it, and jobs then wait for fill.
func (s *Store) Put(ctx context.Context, name string, fill func(old Contents) (Contents, error)) (*Info, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	release, err := s.hold(ctx, name)
	if err != nil {
		return nil, err
	}
	defer release()
	var c Contents
	switch p, err := s.load(ctx, name); {
	case err != nil:
		return nil, err
	case p == nil:
	case p.Expired(time.Now()):
		c = Contents{Domains: p.Domains, Lifetime: time.Duration(p.Lifetime)}
	default:
		c = Contents{p.Domains, time.Duration(p.Lifetime), p.state}
	}
	c, err = fill(c)
	if err != nil {
		return nil, err
	}

	info := &Info{Name: name, Domains: sortedSet(c.Domains), Created: time.Now().UTC()}
	if len(info.Domains) > maxDomains {
		return nil, unusable("that would bind the profile to %d domains, and the limit is %d; "+
			"name those that it is for with --domain", len(info.Domains), maxDomains)
	}
	info.expireAfter(c.Lifetime, info.Created)
	data, err := s.encode(ctx, info, c.State)
	if err != nil {
		return nil, err
	}
	if info.Cookies+info.Items == 0 {
		return nil, unusable("there is no cookie in force and no storage for %.300s, so the profile %s was not saved",
			strings.Join(info.Domains, ", "), name)
	}
	return info, s.cfg.Profiles.Update(ctx, name, func([]byte) ([]byte, error) { return data, nil })
}

// Expire sets a profile to expire after lifetime, or never for 0.
func (s *Store) Expire(ctx context.Context, name string, lifetime time.Duration) (info *Info, err error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	err = s.cfg.Profiles.Update(ctx, name, func(data []byte) ([]byte, error) {
		p, err := s.open(name, data)
		switch {
		case p == nil:
			return nil, cmp.Or(err, errMissing(name))
		case p.Expired(time.Now()):
			return nil, errExpired(&p.Info)
		}
		info = new(p.Info)
		info.expireAfter(lifetime, time.Now())
		return s.encode(ctx, info, p.state)
	})
	return info, err
}

func errExpired(info *Info) error {
	return unusable("the profile %s expired at %s; sign in again with `trawl login %[1]s URL`, or with an agent job",
		info.Name, info.Expires.Format(time.RFC3339))
}

// Remove removes a profile at once, whether or not a job is using it.
func (s *Store) Remove(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	return s.cfg.Profiles.Update(ctx, name, func(data []byte) ([]byte, error) {
		if data == nil {
			return nil, fmt.Errorf("there is no profile %s; `trawl profiles` lists them", name)
		}
		return nil, nil
	})
}

// A Listing describes a stored profile.
type Listing struct {
	Info
	UsedBy  string `json:"used_by,omitempty"` // the job that has it
	Problem string `json:"problem,omitempty"` // why it cannot be read
}

// List describes the profiles, and erases the content of those that have expired. It takes no key.
func (s *Store) List(ctx context.Context) (listings []Listing, err error) {
	names, err := s.cfg.Profiles.Keys(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		listing := Listing{Info: Info{Name: name}}
		switch d, err := s.eraseIfExpired(ctx, name); {
		case err != nil:
			listing.Problem = err.Error()
		case d == nil:
			continue
		default:
			listing.Info = d.Info
		}
		listing.UsedBy, err = s.Holder(ctx, name)
		if err != nil {
			return nil, err
		}
		listings = append(listings, listing)
	}
	return listings, nil
}

// eraseIfExpired returns the profile as it then is, or nil if there is none.
func (s *Store) eraseIfExpired(ctx context.Context, name string) (d *document, err error) {
	err = s.cfg.Profiles.Update(ctx, name, func(data []byte) (_ []byte, err error) {
		d, err = decode(name, data)
		if d == nil || !d.Expired(time.Now()) {
			return data, err
		}
		d.KeyID, d.Sealed, d.Cookies, d.Items = "", nil, 0, 0
		return json.Marshal(d)
	})
	return d, err
}
