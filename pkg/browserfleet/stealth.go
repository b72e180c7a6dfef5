package browserfleet

import (
	"strings"

	"github.com/go-rod/stealth"
)

// stealthScript returns stealth's script with one copy of its helpers. As it comes, each of its eleven
// parts compiles a copy of its own, which costs a frame more than most pages' own scripts do.
func stealthScript() string {
	const (
		compileHelpers = "const utils=Object.fromEntries(Object.entries(_utilsFns).map((([key,value])=>[key,eval(value)])));"
		helpersStart   = "({_utilsFns:{"
		helpersEnd     = "},_mainFunction:"
	)
	_, rest, _ := strings.Cut(stealth.JS, helpersStart)
	helpers, _, _ := strings.Cut(rest, helpersEnd)
	parts := strings.NewReplacer(compileHelpers, "", helpersStart+helpers, helpersStart).Replace(stealth.JS)
	return "const _utilsFns = {" + helpers + "};" + compileHelpers + parts
}
