package approval

import (
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// pageOf takes lines apart at "|". One in brackets is a control, and one that starts with a slash is the page's path.
func pageOf(lines string) *browserfleet.Snapshot {
	page := &browserfleet.Snapshot{Location: browserfleet.Location{URL: "https://a.example/"}}
	for text := range strings.SplitSeq(lines, "|") {
		if strings.HasPrefix(text, "/") {
			page.URL = "https://a.example" + text
			continue
		}
		line := browserfleet.Line{Text: text}
		if control, ok := strings.CutPrefix(text, "["); ok {
			name, href, _ := strings.Cut(control, "]")
			line.Element = &browserfleet.Element{Role: "link", Name: name, Href: href, Password: name == "Password"}
			if name == "Password" || name == "Code" {
				line.Element.Role = "textbox"
			}
		}
		page.Lines = append(page.Lines, line)
	}
	return page
}

func TestAPasswordIsSentAgainOnlyOnceItIsKnownToBeRight(t *testing.T) {
	t.Parallel()
	const form = "[Password]"
	for name, c := range map[string]struct {
		pages    []string // after each action, of which the first sends it
		withCode bool
		standing loginState
		again    bool
	}{
		"refused":                       {pages: []string{"Senha incorreta|" + form}, standing: rejected},
		"refused on a page of its own":  {pages: []string{"Wrong password|[Try again]", form}, standing: rejected},
		"refused in another language":   {pages: []string{"/login|Falsches Kennwort|[Zurück]", form}, standing: undecided},
		"refused with a way back":       {pages: []string{"/virhe|Väärä salasana|[Takaisin]/"}, standing: undecided},
		"refused beside a way out":      {pages: []string{"Falsches Kennwort|[Sign out]|" + form}, standing: undecided},
		"taken without a redirect":      {pages: []string{"/login|Hallo|[Konto]/konto", "/konto|Saldo"}, standing: passed},
		"refused after a spinner":       {pages: []string{"Wait", "Invalid|" + form}, standing: rejected},
		"met with silence":              {pages: []string{form}, standing: undecided},
		"refused, with a code":          {pages: []string{"Wrong|" + form}, withCode: true, standing: rejected},
		"joined by a code":              {pages: []string{form + "|[Code]"}, withCode: true, standing: undecided, again: true},
		"carried on to a code's form":   {pages: []string{"/login|[Code]"}, withCode: true, standing: passed, again: true},
		"taken, with news of a failure": {pages: []string{"1 build failed|Last failed login: never", "A", "B", form}, standing: signedIn, again: true},
		"taken, and asked for again":    {pages: []string{"[Sign out]", "A", "B", form}, standing: signedIn, again: true},
	} {
		login := &loginTracker{}
		login.typed("hunter2", true)
		login.see(pageOf(form))
		login.send("a.example", "/login")
		for _, page := range c.pages {
			login.see(pageOf(page))
			login.beginAction()
		}
		standing := login.state
		login.codeTyped = c.withCode
		testkit.Equal(t, name, []any{standing, login.send("a.example", "/login")}, []any{c.standing, c.again})
	}
}

func TestATaskTriesTwoPasswordsAtMost(t *testing.T) {
	t.Parallel()
	login, sent := &loginTracker{}, []bool{}
	for _, password := range []string{"one", "two", "three"} {
		login.beginAction()
		login.typed(password, false)
		sent = append(sent, login.send("a.example", "/login"))
		login.see(pageOf("Wrong password " + password + "|[Password]"))
	}
	testkit.Equal(t, "sent", sent, []bool{true, true, false})
}
