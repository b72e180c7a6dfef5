package profile_test

import (
	"os"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

func fixture(name string) string { return string(testkit.Must(os.ReadFile("testdata/" + name))) }

func TestEveryKindOfFileGivesTheSameCookies(t *testing.T) {
	t.Parallel()
	want := []browserfleet.Cookie{
		{Name: "sid", Value: "abc123def456", Domain: ".shop.example", Path: "/", Expires: 4102444800, Secure: true, HTTPOnly: true},
		{Name: "lang", Value: "en", Domain: "www.shop.example", Path: "/"},
	}
	netscape := fixture("cookies.txt")
	for name, file := range map[string]string{
		"Playwright":    fixture("state.json"),
		"cookies.txt":   netscape,
		"from Windows":  "\uFEFF" + strings.ReplaceAll(netscape, "\n", "\r\n"),
		"with spaces":   strings.ReplaceAll(netscape, "\t", "    "),
		"from wget":     strings.ReplaceAll(netscape, "www.shop.example", "www.shop.example:8443"),
		"in ms":         strings.ReplaceAll(netscape, "4102444800", "4102444800000"),
		"Chrome's time": strings.ReplaceAll(netscape, "4102444800", "15746918400000000"),
		"an extension's": `[{"name":"sid","value":"abc123def456","domain":"shop.example","hostOnly":false,"expirationDate":4102444800,"secure":true,
			"httpOnly":true,"sameSite":null},{"name":"lang","value":"en","url":"http://www.shop.example","sameSite":"no_restriction"},]`,
	} {
		state, _, err := profile.Read(strings.NewReader(file))
		testkit.Check(t, err)
		got := state.Cookies[:2]
		got[0].SameSite, got[1].SameSite = "", ""
		testkit.Equal(t, name, got, want)
	}
	state, notes, _ := profile.Read(strings.NewReader(netscape))
	testkit.Equal(t, "the rest", state.Cookies[2:], []browserfleet.Cookie{{Name: "empty", Domain: "www.shop.example", Path: "/cart"}})
	testkit.Equal(t, "notes", notes, []string{"cookies that have expired, and are left out: 1"})
}

func TestABadFileIsRefusedWithoutQuotingIt(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"":                     "no cookies",
		`{"token":"hunter2"}`:  "no cookies",
		"# a\nsid=hunter2":     "line 2",
		"{\n\"a\": hunter2}":   "line 2",
		`[{"name":"hunter2"}]`: "cookie 1 lacks",
		`["hunter2"]`:          "wrong type",
		`[{"name":"a","value":"b","domain":"c","expires":"hunter2"}]`: "not Playwright's",
		"a.example\tTRUE\t/\thunter2\t0\tsid\thunter2":                "TRUE or FALSE",
		"a.example\tTRUE\t/\tTRUE\t5\tsid\thunter2":                   "have expired",
		"a.example\tTRUE\t/\tTRUE\t0\tsid\thunter2; admin=1":          "line 1 is left out",
	} {
		_, _, err := profile.Read(strings.NewReader(file))
		testkit.Fails(t, err, want)
		testkit.Lacks(t, err.Error(), "hunter2")
	}
}

func FuzzRead(f *testing.F) {
	f.Add(fixture("state.json"))
	f.Add(fixture("cookies.txt"))
	f.Fuzz(func(t *testing.T, file string) {
		state, _, _ := profile.Read(strings.NewReader(file))
		for _, c := range state.Cookies {
			if strings.ContainsAny(c.Name+c.Value, "\r\n;") || c.Host() == "" {
				t.Errorf("%+v would not be one cookie for one site", c)
			}
		}
	})
}
