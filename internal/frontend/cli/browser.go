package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/frontend/browsercmd"
)

const (
	sessionGroups = config.GroupDataDir | config.GroupSession
	// startGroups are the settings that a session keeps from the command that starts it.
	startGroups = sessionGroups | config.GroupNATS | config.GroupProfiles | config.GroupLogin | config.GroupBrowserSession
)

func newBrowser(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "browser",
		Short: "Drive one browser session from command to command",
		Long: `Drive one browser session from command to command, to check a web app.

Each working directory has a session of its own, unless --session names one. It
starts with open, and ends with close or when it has been idle. A target is a ref
from a snapshot, like e12, or a CSS selector. Dialogs are accepted, and logged.`,
		Example: `  trawl browser open localhost:3000
  trawl browser type '#search' lantern --submit
  trawl browser click e12
  trawl browser console
  trawl browser close`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	for _, command := range browsercmd.Commands() {
		cmd.AddCommand(newBrowserCommand(p, command))
	}
	hold := &cobra.Command{Use: "hold", Short: "Hold a session for the other commands", Hidden: true, Args: cobra.NoArgs}
	cmd.AddCommand(newCommand(p, hold, startGroups, slog.LevelWarn, func(ctx context.Context, s *session, _ []string) error {
		socket, err := browsercmd.FindSessionSocket(&s.settings)
		if err != nil {
			return err
		}
		return socket.Serve(ctx, &s.settings, config.Given(hold.Flags()), s.log)
	}))
	return cmd
}

func newBrowserCommand(p Process, command browsercmd.Command) *cobra.Command {
	action := command.New()
	cmd := &cobra.Command{
		Use: command.Name, Short: command.Help, Long: command.Help + ".",
		Example: strings.TrimRight("  trawl browser "+command.Name+" "+command.Example, " "),
	}
	params := browsercmd.Params(action)
	positional := declare(cmd, params)
	if len(positional) > 0 {
		cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
			if errors.As(err, new(*pflag.NotExistError)) || errors.As(err, new(*pflag.InvalidSyntaxError)) {
				return fmt.Errorf("%w; if that is an argument, put the flags first, and then -- and the arguments", err)
			}
			return err
		})
	}
	groups := sessionGroups
	if command.Starts {
		groups = startGroups
	}
	return newCommand(p, cmd, groups, slog.LevelWarn, func(ctx context.Context, s *session, args []string) error {
		if err := errors.Join(setArgs(positional, args), makePathsAbsolute(params)); err != nil {
			return usageError{err}
		}
		reply, err := s.callSession(ctx, cmd.Flags(), command, action)
		switch {
		case errors.As(err, new(browsercmd.UsageError)):
			return usageError{err}
		case err != nil:
			return err
		}
		return s.printOne(reply, reply.Text+"\n")
	})
}

func (s *session) callSession(
	ctx context.Context, flags *pflag.FlagSet, command browsercmd.Command, action browsercmd.Action,
) (*browsercmd.Reply, error) {
	socket, err := browsercmd.FindSessionSocket(&s.settings)
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	given := config.Given(flags)
	args := []string{
		"browser", "hold", "--session=" + socket.Name,
		"--data-dir=" + s.settings.DataDir, "--env-file=" + flags.Lookup("env-file").Value.String(),
	}
	env := os.Environ()
	for name, value := range given { // not as arguments, since a proxy's URL may hold a password
		env = append(env, name+"="+value)
	}
	flags.Visit(func(f *pflag.Flag) {
		// A flag that puts a setting back to its default must overrule the environment there too.
		if f.Annotations != nil && f.Value.String() == f.DefValue && f.Name != "session" && f.Name != "data-dir" {
			args = append(args, "--"+f.Name+"="+strings.Trim(f.DefValue, "[]"))
		}
	})
	reply, err := socket.Call(ctx, command, action, given, func() *exec.Cmd {
		hold := exec.Command(self, args...) //nolint:noctx // it outlives this command
		hold.Env = env
		return hold
	})
	switch {
	case !errors.Is(err, browsercmd.ErrNoServer):
		return reply, err
	case command.Name == "status" || command.Name == "close":
		return browsercmd.Closed(socket.Name), nil
	}
	return nil, fmt.Errorf("the session %s is not open, or has been idle too long; begin with `trawl browser open URL`", socket.Name)
}

// declare gives cmd a flag for each of params that is one, and returns the others.
func declare(cmd *cobra.Command, params []browsercmd.Param) (positional []browsercmd.Param) {
	least, most := 0, 0
	for _, param := range params {
		if param.Positional {
			name := strings.ToUpper(param.Name)
			cmd.Long += fmt.Sprintf("\n  %-10s %s", name, param.Help)
			most++
			if param.Required {
				least++
			} else {
				name = "[" + name + "]"
			}
			if _, isList := param.Value.(*[]string); isList {
				name, most = name+"...", 1<<16
			}
			cmd.Use, positional = cmd.Use+" "+name, append(positional, param)
			continue
		}
		switch value := param.Value.(type) {
		case *string:
			cmd.Flags().StringVar(value, param.Name, "", param.Help)
		case *bool:
			cmd.Flags().BoolVar(value, param.Name, false, param.Help)
		case *int:
			cmd.Flags().IntVar(value, param.Name, 0, param.Help)
		default:
			cmd.Flags().Var(value.(pflag.Value), param.Name, param.Help)
		}
	}
	cmd.Args = cobra.RangeArgs(least, most)
	return positional
}

func setArgs(positional []browsercmd.Param, args []string) (err error) {
	for i, param := range positional[:min(len(positional), len(args))] {
		switch value := param.Value.(type) {
		case *string:
			*value = args[i]
		case **string:
			*value = &args[i]
		case *[]string:
			*value = slices.Clone(args[i:])
		case *int:
			*value, err = strconv.Atoi(args[i])
			if err != nil {
				return fmt.Errorf("%s must be a whole number, not %.40q", strings.ToUpper(param.Name), args[i])
			}
		}
	}
	return nil
}

// makePathsAbsolute rewrites the arguments that are paths, since the session's process may be in another directory.
func makePathsAbsolute(params []browsercmd.Param) (err error) {
	absolute := func(path *string) {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	for _, param := range slices.DeleteFunc(slices.Clone(params), func(p browsercmd.Param) bool { return !p.IsPath }) {
		switch value := param.Value.(type) {
		case *string:
			absolute(value)
		case *[]string:
			for i := range *value {
				absolute(&(*value)[i])
			}
		}
	}
	return err
}
