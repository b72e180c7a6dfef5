package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

type profilesCommand struct {
	*session
	store *profile.Store
	flags *profileFlags
}

func newProfiles(p Process) *cobra.Command {
	flags := &profileFlags{}
	sub := func(use, short string, args cobra.PositionalArgs, run func(*profilesCommand, context.Context, []string) error) *cobra.Command {
		cmd, groups := &cobra.Command{Use: use, Short: short, Args: args}, config.GroupNATS|config.GroupDataDir|config.GroupProfiles
		return newCommand(p, cmd, groups, slog.LevelWarn, func(ctx context.Context, s *session, args []string) error {
			return s.withHome(ctx, func(home roles.Home) error {
				store := roles.Profiles(&s.settings, home, s.log)
				defer store.Close()
				return run(&profilesCommand{s, store, flags}, ctx, args)
			})
		})
	}
	cmd := sub("profiles", "List, import and remove saved logins", cobra.NoArgs, (*profilesCommand).list)
	cmd.Example = `  trawl profiles list
  trawl profiles import shop state.json
  trawl profiles import shop cookies.txt --domain shop.example --expires 30d
  trawl profiles expire shop 12h
  trawl profiles remove shop`
	importing := sub("import NAME FILE|-", "Make a profile of Playwright's storage state, a cookies.txt or a JSON list of cookies",
		cobra.ExactArgs(2), (*profilesCommand).importFile)
	flags.register(importing.Flags(), "a `domain` to keep (default: all in the file)")
	remove := sub("remove NAME...", "Remove profiles", cobra.MinimumNArgs(1), (*profilesCommand).remove)
	remove.Aliases = []string{"rm", "forget"}
	cmd.AddCommand(
		sub("list", "List profiles, without any of their values", cobra.NoArgs, (*profilesCommand).list), importing,
		sub("expire NAME DURATION|never", "Set a profile to expire after a time, such as 12h or 30d",
			cobra.ExactArgs(2), (*profilesCommand).expire),
		remove,
	)
	return cmd
}

// profileFlags are those of the commands that make a profile.
type profileFlags struct {
	domains []string
	expires string
}

func (f *profileFlags) register(flags *pflag.FlagSet, domainHelp string) {
	flags.StringSliceVar(&f.domains, "domain", nil, domainHelp)
	flags.StringVar(&f.expires, "expires", "",
		"the `duration` after which the profile is erased, such as 12h or 30d, or never (default: as before, or never)")
}

// read returns a nil lifetime if none was given.
func (f *profileFlags) read() (domains []string, lifetime *time.Duration, err error) {
	domains, err = profile.Domains(f.domains...)
	if err != nil {
		return nil, nil, usagef("--domain: %w", err)
	}
	if f.expires == "" {
		return domains, nil, nil
	}
	d, err := parseLifetime(f.expires)
	return domains, &d, err
}

// parseLifetime returns 0 for never.
func parseLifetime(text string) (time.Duration, error) {
	const day, longest = 24 * time.Hour, 3650
	if text == "never" {
		return 0, nil
	}
	d, err := time.ParseDuration(text)
	if number, ok := strings.CutSuffix(text, "d"); ok {
		var days float64
		days, err = strconv.ParseFloat(number, 64)
		if days <= longest {
			d = time.Duration(days * float64(day))
		}
	}
	if err != nil || d <= 0 || d > longest*day {
		return 0, usagef("%.40q is not a time to expire after; write it like 12h or 30d, up to %dd, or never", text, longest)
	}
	return d, nil
}

func (c *profilesCommand) list(ctx context.Context, _ []string) error {
	listings, err := c.store.List(ctx)
	if err != nil {
		return err
	}
	rows := [][]string{{"NAME", "DOMAINS", "COOKIES", "STORAGE", "UPDATED", "EXPIRES", "USED BY"}}
	for _, l := range listings {
		switch {
		case c.json:
			if err := writeJSON(c.Stdout, l); err != nil {
				return err
			}
		case l.Problem != "":
			say(c.Stderr, "%s", l.Problem)
		default:
			rows = append(rows, []string{l.Name, strings.Join(l.Domains, ","), strconv.Itoa(l.Cookies), strconv.Itoa(l.Items),
				l.Updated.Local().Format(time.DateTime), describeExpiry(&l.Info), l.UsedBy})
		}
	}
	if c.json {
		return err
	}
	return write(c.Stdout, table(rows))
}

func describeExpiry(info *profile.Info) string {
	switch {
	case info.Expires.IsZero():
		return "never"
	case info.Expired(time.Now()):
		return "expired"
	}
	return info.Expires.Local().Format(time.DateTime)
}

func (c *profilesCommand) importFile(ctx context.Context, args []string) error {
	name, path := args[0], args[1]
	domains, lifetime, err := c.flags.read()
	if err != nil {
		return err
	}
	in, err := c.openInput(path)
	if err != nil {
		return usagef("%w; give the profile's name and then the file", err)
	}
	defer in.Close()
	state, notes, err := profile.Read(in)
	if err != nil {
		return usagef("%s: %w", path, err)
	}
	for _, note := range notes {
		say(c.Stderr, "%s: %s", path, note)
	}
	if domains == nil {
		domains = profile.DomainsOf(state)
	}
	return c.printSaved(c.store.Put(ctx, name, func(old profile.Contents) (profile.Contents, error) {
		return profile.Contents{Domains: domains, Lifetime: *cmp.Or(lifetime, &old.Lifetime), State: state}, nil
	}))
}

// printSaved reports the outcome of saving a profile.
func (s *session) printSaved(info *profile.Info, err error) error {
	switch refusal, ok := errors.AsType[*tasks.Error](err); {
	case ok && refusal.Field == "profile":
		return usageError{err}
	case err != nil:
		return err
	}
	return s.printOne(info, fmt.Sprintf("Saved the profile %s for %s. Cookies: %d. Items of storage: %d. Expires: %s.\n",
		info.Name, strings.Join(info.Domains, ", "), info.Cookies, info.Items, describeExpiry(info)))
}

func (c *profilesCommand) expire(ctx context.Context, args []string) error {
	lifetime, err := parseLifetime(args[1])
	if err != nil {
		return err
	}
	return c.printSaved(c.store.Expire(ctx, args[0], lifetime))
}

func (c *profilesCommand) remove(ctx context.Context, names []string) (err error) {
	for _, name := range names {
		if failure := c.store.Remove(ctx, name); failure != nil {
			err = errors.Join(err, failure)
		} else {
			say(c.Stderr, "Removed %s.", name)
		}
	}
	return err
}

// mentionHolder explains why a job that has been submitted does not start.
func (s *session) mentionHolder(ctx context.Context, fleet *client.Fleet, job *tasks.Job) {
	if job.Profile == "" {
		return
	}
	store := roles.Profiles(&s.settings, client.HomeOf(&s.settings, fleet), s.log)
	defer store.Close()
	if holder, _ := store.Holder(ctx, job.Profile); holder != "" && holder != job.ID {
		say(s.Stderr, "The profile %s is in use by %s, so this job waits for its turn.", job.Profile, holder)
	}
}
