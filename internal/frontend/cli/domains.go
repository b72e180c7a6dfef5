package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store/domainrules"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A rulesEdit changes the rules according to a command's arguments.
type rulesEdit func(rules *domainrules.Rules, args []string) error

func newDomains(p Process) *cobra.Command {
	sub := func(use, short string, args cobra.PositionalArgs, edit rulesEdit) *cobra.Command {
		return newClient(p, &cobra.Command{Use: use, Short: short, Args: args}, func(ctx context.Context, s *session, args []string) error {
			return s.withHome(ctx, func(home roles.Home) error { return s.editRules(ctx, home, edit, args) })
		})
	}
	cmd := sub("domains", "Show and change the allowlist, the blocklist and the rates", cobra.NoArgs, nil)
	cmd.Long = `Show and change the allowlist, the blocklist and the rates per domain.

They bind every job, running ones too, by the time the command returns. With
NATS_URL they are that fleet's; without, they are those of embedded runs.`
	cmd.Example = `  trawl domains allow example.com example.org
  trawl domains block ads.example
  trawl domains rate example.com 0.5
  trawl domains list
  trawl domains remove example.org`
	cmd.AddCommand(
		sub("list", "Show the rules", cobra.NoArgs, nil),
		sub("allow DOMAIN...", "Add to the allowlist; once it has an entry, all else is refused",
			cobra.MinimumNArgs(1), eachHost(allowHost)),
		sub("block DOMAIN...", "Add to the blocklist", cobra.MinimumNArgs(1), eachHost(blockHost)),
		sub("rate DOMAIN RATE", "Set a domain's page requests a second; 0 is unlimited, and default undoes it",
			cobra.ExactArgs(2), setRate),
		sub("remove DOMAIN...", "Forget every rule for a domain", cobra.MinimumNArgs(1), eachHost(removeHost)),
	)
	return cmd
}

// editRules applies edit, if there is one, and prints the rules.
func (s *session) editRules(ctx context.Context, home roles.Home, edit rulesEdit, args []string) error {
	if edit != nil {
		err := home.UpdateRules(ctx, func(rules *domainrules.Rules) error {
			if err := edit(rules, args); err != nil {
				return usageError{err}
			}
			if len(rules.Allow)+len(rules.Block)+len(rules.Rates) > tasks.MaxDomains {
				return usagef("that would pass the limit of %d rules", tasks.MaxDomains)
			}
			return nil
		})
		if err == nil {
			err = stopwatch.Sleep(ctx, domainrules.SpreadTime)
		}
		if err != nil {
			return err
		}
	}
	rules, err := home.Rules(ctx)
	if err != nil {
		return err
	}
	return s.printOne(rules, describeRules(rules))
}

func eachHost(edit func(*domainrules.Rules, string) error) rulesEdit {
	return func(rules *domainrules.Rules, args []string) error {
		for _, arg := range args {
			host, err := weburl.Host(arg)
			if err == nil {
				err = edit(rules, host)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func with(list []string, host string) []string {
	return slices.Compact(slices.Sorted(slices.Values(append(list, host))))
}

func without(list []string, host string) []string {
	return slices.DeleteFunc(list, func(entry string) bool { return entry == host })
}

func allowHost(rules *domainrules.Rules, host string) error {
	rules.Allow, rules.Block = with(rules.Allow, host), without(rules.Block, host)
	return nil
}

// blockHost leaves the allowlist alone: emptying it would admit every other domain.
func blockHost(rules *domainrules.Rules, host string) error {
	rules.Block = with(rules.Block, host)
	return nil
}

func removeHost(rules *domainrules.Rules, host string) error {
	if _, rated := rules.Rates[host]; !rated && !slices.Contains(rules.Allow, host) && !slices.Contains(rules.Block, host) {
		return fmt.Errorf("there is no rule for %s; `trawl domains` lists them", host)
	}
	rules.Allow, rules.Block = without(rules.Allow, host), without(rules.Block, host)
	delete(rules.Rates, host)
	return nil
}

func setRate(rules *domainrules.Rules, args []string) error {
	host, err := weburl.Host(args[0])
	if err != nil {
		return err
	}
	if domain := weburl.Domain(host); domain != host {
		return fmt.Errorf("a rate is kept for a whole registrable domain; set it for %s", domain)
	}
	if args[1] == "default" {
		delete(rules.Rates, host)
		return nil
	}
	rate, err := strconv.ParseFloat(args[1], 64)
	if err != nil || !config.ValidRate(rate) {
		return fmt.Errorf("%q is not a rate; give requests a second, like 2 or 0.5, or 0 for unlimited", args[1])
	}
	if rules.Rates == nil {
		rules.Rates = map[string]float64{}
	}
	rules.Rates[host] = rate
	return nil
}

func describeRules(rules domainrules.Rules) string {
	var rows [][]string
	for _, host := range rules.Allow {
		rows = append(rows, []string{"allow", host})
	}
	for _, host := range rules.Block {
		rows = append(rows, []string{"block", host})
	}
	for _, host := range slices.Sorted(maps.Keys(rules.Rates)) {
		rate := "unlimited"
		if rules.Rates[host] > 0 {
			rate = fmt.Sprintf("%v a second", rules.Rates[host])
		}
		rows = append(rows, []string{"rate", host, rate})
	}
	if len(rules.Allow) == 0 {
		return table(rows) + "There is no allowlist, so any domain that is not blocked may be visited.\n"
	}
	return table(rows)
}
