package page_test

import (
	"net/http"
	"testing"

	"github.com/trawlfleet/trawl/internal/page"
)

func TestAsksForPassword(t *testing.T) {
	t.Parallel()
	const password = `<input type="password">`
	for body, want := range map[string]bool{
		"<form><input>" + password + "</form>":                                  true,
		"<div><input TYPE=PASSWORD></div>":                                      true,
		"<form>" + password + "</form><form>" + password + password + "</form>": true,

		"<form>" + password + password + "</form>":                       false,
		`<form><input type=password autocomplete="new-password"></form>`: false,
		"<h1>Sign in</h1><form><input name=password></form>":             false,
	} {
		p, err := page.Parse(page.Rendered("https://site.example/", http.StatusOK, body))
		if err != nil {
			t.Fatal(err)
		}
		if got := p.AsksForPassword(); got != want {
			t.Errorf("%s: got %t, want %t", body, got, want)
		}
	}
}
