package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func newVersion(p Process) *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the version", Example: "  trawl version", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(*cobra.Command, []string) error {
		platform := runtime.GOOS + "/" + runtime.GOARCH
		if *asJSON {
			return writeJSON(p.Stdout, map[string]string{"version": version(), "go": runtime.Version(), "platform": platform})
		}
		return write(p.Stdout, fmt.Sprintf("trawl %s (%s, %s)\n", version(), runtime.Version(), platform))
	}
	return cmd
}

// release is set by the linker, in scripts/dist, and by nothing else.
var release string

// version returns the release's, or else what the Go toolchain stamped from the commit, if it did.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
