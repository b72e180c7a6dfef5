package roles

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/embedded"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Profiles returns the profiles in a home, for a command. They must be closed.
func Profiles(s *config.Settings, home Home, log *slog.Logger) *profile.Store {
	// A fleet that runs elsewhere would not have the key in this data directory.
	return profile.New(profileConfig(s, home, s.NATSURL == "" || embedded.ServingAt(s) != "", log))
}

// workerProfiles returns the profiles for this node's workers. They must be closed.
func (n *Node) workerProfiles(q *store.Store, home Home) *profile.Store {
	cfg := profileConfig(n.settings, home, n.embedded, n.log)
	cfg.Ended = func(ctx context.Context, job string) bool {
		summary, _ := q.Jobs.Summary(ctx, job) // what cannot be told now will be asked again
		return summary != nil
	}
	return profile.New(cfg)
}

// checkProfile refuses an embedded run that could not use its profile.
func (n *Node) checkProfile(ctx context.Context, home Home, job *tasks.Job) error {
	if job.Profile == "" {
		return nil
	}
	profiles := Profiles(n.settings, home, n.log)
	defer profiles.Close()
	return profiles.Check(ctx, job, job.KnownURLs()...)
}

// profileConfig takes the key in the data directory if the operator has given none, and ownKey is set.
func profileConfig(s *config.Settings, home Home, ownKey bool, log *slog.Logger) profile.Config {
	var mu sync.Mutex
	var keys profile.Keys
	return profile.Config{
		Profiles: home.DocumentsWithoutHistory("profiles"), Leases: home.DocumentsWithoutHistory("profile-leases"), Logger: log,
		Keys: func() (_ profile.Keys, err error) {
			mu.Lock()
			defer mu.Unlock()
			switch {
			case keys != nil:
			case s.ProfileKey != "":
				keys, err = profile.ParseKeys(s.ProfileKey)
			case ownKey:
				keys, err = profile.ReadOrMakeKeys(filepath.Join(s.DataDir, "profile.key"))
			default:
				err = errors.New("a fleet's profiles need a key; " +
					"set the same TRAWL_PROFILE_KEY for its mappers, its agent workers and the commands " +
					"that make profiles (make one with: openssl rand -base64 32)")
			}
			return keys, err
		},
	}
}
