package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

// walk visits cmd, and then all that are under it.
func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		walk(child, visit)
	}
}

// addExamples gives cobra's own commands examples, and a command that has none those lines of its parent's that are about it.
func addExamples(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	for name, example := range map[string]string{"help": "  trawl help crawl", "completion": `  source <(trawl completion bash)
  source <(trawl completion zsh)
  trawl completion fish | source
  trawl completion powershell | Out-String | Invoke-Expression`} {
		cmd, _, _ := root.Find([]string{name})
		cmd.Example = example
	}
	walk(root, func(cmd *cobra.Command) {
		if cmd.Example != "" {
			return
		}
		for line := range strings.Lines(cmd.Parent().Example) {
			if strings.Contains(line, cmd.CommandPath()) {
				cmd.Example += line
			}
		}
		cmd.Example = strings.TrimSuffix(cmd.Example, "\n")
	})
}
