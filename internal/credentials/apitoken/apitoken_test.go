package apitoken

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestParse(t *testing.T) {
	t.Parallel()
	testkit.Equal(t, "tokens", testkit.Must(Parse("all", "ci:read+submit:a:b,\n ann:approve:c")), []Token{
		{Name: "TRAWL_API_TOKEN", Rights: []Right{Read, Submit, Approve}, Value: "all"},
		{Name: "ci", Rights: []Right{Read, Submit}, Value: "a:b"},
		{Name: "ann", Rights: []Right{Approve}, Value: "c"},
	})
}

func TestARefusalQuotesNoToken(t *testing.T) {
	t.Parallel()
	for named, want := range map[string]string{
		"hunter2":                         "entry 1 is not NAME:RIGHTS:TOKEN",
		"ci:write:hunter2":                "not read, submit or approve",
		"c/i:read:hunter2":                "must have a name",
		"a:read:hunter2,b:submit:hunter2": "entry 2 has the name or the value of another",
		",":                               "no entry",
	} {
		_, err := Parse("", named)
		testkit.Fails(t, err, want)
		testkit.Lacks(t, err.Error(), "hunter2")
	}
}
