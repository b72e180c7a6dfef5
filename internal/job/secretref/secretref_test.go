package secretref_test

import (
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestPlaceholdersAreFoundAndReplaced(t *testing.T) {
	t.Parallel()
	const text = "{{secret:USER}}:{{ secret : db.pass }} in {{month}}"
	testkit.Equal(t, "names", secretref.Names(text), []string{"USER", "db.pass"})
	testkit.Equal(t, "replaced", secretref.Replace(text, strings.ToUpper), "USER:DB.PASS in {{month}}")
	testkit.Equal(t, "placeholder", secretref.For("PIN"), "{{secret:PIN}}")
}

func TestAValueIsNotSearchedForPlaceholders(t *testing.T) {
	t.Parallel()
	got := secretref.Replace("{{secret:A}}", func(string) string { return "$1{{secret:B}}" })
	testkit.Equal(t, "replaced", got, "$1{{secret:B}}")
}

func TestOnly(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]bool{"{{secret:A}}{{secret:B}}": true, "": false, "x{{secret:A}}": false, "{{month}}": false} {
		testkit.Equal(t, text, secretref.Only(text), want)
	}
}

func TestValidName(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]bool{"DB_pass.2-a": true, "": false, "a b": false, "A@a.example": false, strings.Repeat("a", 101): false} {
		testkit.Equal(t, name, secretref.ValidName(name), want)
	}
}
