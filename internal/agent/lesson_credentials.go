package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/agent/signin"
	"github.com/trawlfleet/trawl/internal/browser/gesture"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// shortestCode is the length below which a text is taken for one box of a code, and would be found all over a page.
const shortestCode = 4

// credentials is what a lesson knows of the passwords and codes that a person has typed.
type credentials struct {
	// placeholders has what stands in the flow for each password.
	placeholders map[string]string
	// invented names the secrets that the flow needs and the job did not have.
	invented []string
	// byField has the placeholder that each password field has been sent with.
	byField map[string]string
	// codeRef is the field in which the latest one-time code was begun, or "".
	codeRef string
}

// NotePassword gives a password its placeholder, and has it masked from now on.
func (l *lesson) NotePassword(password string) {
	c := &l.credentials
	if password == "" || c.placeholders[password] != "" {
		return
	}
	if c.placeholders == nil {
		c.placeholders, c.byField = map[string]string{}, map[string]string{}
	}
	switch known := l.Keys.Strict.Text(password); {
	case secretref.Only(known):
		c.placeholders[password] = known
	case flow.HasWord(l.Job.Prompt, password): // the flow hides it, and takes it from each run's prompt
		c.placeholders[password] = password
		l.notePassword(password, &browserfleet.Element{Password: true})
	default:
		name := l.unusedSecretName()
		c.placeholders[password], c.invented = secretref.For(name), append(c.invented, name)
		if !slices.Contains(l.typedOpenly, password) { // to mask the user's name would only point it out
			l.Keys.Strict.Add(password, secretref.For(name))
			l.Keys.All.Add(password, secretref.For(name))
		}
	}
}

func (l *lesson) unusedSecretName() string {
	name := "PASSWORD"
	for n := 2; slices.Contains(l.Job.Secrets, name) || slices.Contains(l.credentials.invented, name); n++ {
		name = fmt.Sprint("PASSWORD_", n)
	}
	return name
}

// hideCredentials puts placeholders in the place of the passwords and secrets that a gesture enters.
// It says what keeps the gesture from being a step, or returns "".
func (l *lesson) hideCredentials(g *gesture.Gesture) (fault string) {
	field := g.Element()
	text, _ := g.Args["text"].(string)
	switch {
	case g.Captcha || isCaptcha(field):
		return "the answer to a CAPTCHA"
	case g.Tool == "type" && field != nil && takesCode(field, g.Before):
		return l.hideCode(g, text)
	case g.Tool == "type" && field != nil && field.Password:
		return l.hidePassword(g, text)
	case strings.Contains(text, "{{"):
		return `a text with "{{" in it, which would be taken for a placeholder`
	}
	l.typedOpenly = append(l.typedOpenly, text)
	for _, name := range []string{"text", "value"} {
		if entered, ok := g.Args[name].(string); ok {
			g.Args[name] = l.Keys.Strict.Text(entered)
		}
	}
	g.Selected = l.Keys.Strict.Text(g.Selected)
	// Only the whole text of a field, and a single choice, take a secret.
	isPartial := g.Args["append"] != nil || g.Args["replace"] != nil
	if isPartial && l.Keys.Strict.Finds(text) || l.Keys.Strict.Finds(fmt.Sprintln(g.Args["url"], g.Args["replace"], g.Args["values"])) {
		return "an address, an edit or a multiple choice with a secret in it"
	}
	return ""
}

func (l *lesson) hidePassword(g *gesture.Gesture, password string) (fault string) {
	if password == "" {
		return ""
	}
	l.NotePassword(password)
	c := &l.credentials
	placeholder := c.placeholders[password]
	g.Args["text"] = placeholder
	address, _, _ := strings.Cut(g.Before.URL, "?")
	field := address + " " + g.Element().String()
	if earlier := c.byField[field]; earlier != "" && earlier != placeholder {
		return "a second try at a password, since each replay would make the first one too"
	}
	c.byField[field] = placeholder
	return ""
}

// hideCode is for a code that the job gives, or that a form takes beside other fields.
func (l *lesson) hideCode(g *gesture.Gesture, code string) (fault string) {
	var seeds []string
	for _, s := range l.Keys.Secrets() {
		if s.IsTOTP() {
			seeds = append(seeds, s.Name)
		}
	}
	switch known := l.Keys.Strict.Text(code); {
	case secretref.Only(known):
		g.Args["text"] = known
	case len(seeds) == 1:
		g.Args["text"] = secretref.For(seeds[0])
	case len(code) < shortestCode || !strings.Contains(l.Job.Prompt, code):
		return "a one-time code that no secret of the job gives"
	}
	return ""
}

func takesCode(field *browserfleet.Element, page *browserfleet.Snapshot) bool {
	return signin.MayTakeCode(field) || field == signin.CodePrompt(page)
}

// isLeftToAPerson reports whether a gesture answers a code or a check for bots at which a replay would stop and ask.
func (l *lesson) isLeftToAPerson(g *gesture.Gesture) bool {
	c := &l.credentials
	field := g.Element()
	if text, _ := g.Args["text"].(string); field != nil && takesCode(field, g.Before) && len(text) >= shortestCode {
		l.Keys.All.Add(text, secret.Masked)
	}
	isUnderWay := g.Before.Element(c.codeRef) != nil
	switch {
	case l.isOnChallenge:
		return true
	case isUnderWay: // a job that gives the code fills all of its boxes in one step, and then needs the button
		return !l.hasCode() || g.Tool == "type"
	case g.Tool == "type" && field != nil && field == signin.CodePrompt(g.Before):
		c.codeRef = field.Ref
		return !l.hasCode()
	}
	return false
}
