package cli

import (
	"bufio"
	"context"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/frontend/login"
	"github.com/trawlfleet/trawl/internal/job/weburl"
)

func newLogin(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use: "login PROFILE URL", Short: "Sign in to a site in a window, and save that as a profile", Args: cobra.ExactArgs(2),
		Long: `Sign in to a site in a window, and save that as a profile.

Close the window, or press Enter, when you are signed in. The profile is bound to
the URL's domain and to any --domain, and keeps nothing of other sites. One that
exists already is opened as it is, and added to.`,
		Example: `  trawl login shop https://shop.example/account
  trawl login work https://wiki.example --domain sso.example --expires 7d
  trawl crawl https://shop.example/account/ --profile shop`,
	}
	var flags profileFlags
	flags.register(cmd.Flags(), "a `domain` to keep besides the URL's, such as that of a single sign-on")
	groups := config.GroupNATS | config.GroupDataDir | config.GroupProfiles | config.GroupLogin
	return newCommand(p, cmd, groups, slog.LevelWarn, func(ctx context.Context, s *session, args []string) (err error) {
		login := login.Login{Profile: args[0], Opened: s.awaitEnter, Refused: func(err error) { say(s.Stderr, "%v", err) }}
		login.Start, err = weburl.ParseStart(args[1])
		if err != nil {
			return usagef("%.100q: %w", args[1], err)
		}
		login.Domains, login.Lifetime, err = flags.read()
		if err != nil {
			return err
		}
		return s.withHome(ctx, func(home roles.Home) error {
			info, others, err := login.Run(ctx, &s.settings, home, s.log)
			if len(others) > 0 {
				say(s.Stderr, "Nothing of %s is kept. If the login needs that, sign in again with --domain %s",
					strings.Join(others, " or "), strings.Join(others, ","))
			}
			return s.printSaved(info, err)
		})
	})
}

// awaitEnter returns a channel that is closed when a line is typed. The end of the input is not one.
func (s *session) awaitEnter() <-chan struct{} {
	say(s.Stderr, "Sign in in the window. Then close it, or press Enter here.")
	typed := make(chan struct{})
	go func() { // a read of standard input cannot be called off, so this may last as long as the process
		if _, err := bufio.NewReader(s.Stdin).ReadString('\n'); err == nil {
			close(typed)
		}
	}()
	return typed
}
