package signin

import (
	"regexp"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// These words find a code that the markup does not declare, so that a person is called before the model has seen the page.
// Where they miss, the model sees the page and calls ask_human itself. A false match asks a person a needless question.
var (
	codeWords = regexp.MustCompile(`(?i)\b(otp|totp|2fa|mfa)\b|one.time (pass)?(code|password)|two.(factor|step)|` +
		`(verification|authentication|authenticator|sms|\d.digit) code|c[oó]digo de (verifica|autentica)`)
	searchWords = regexp.MustCompile(`(?i)search|busca|pesquis|=q$`)
	// plainName matches a name that leaves it to the text around a field to say what it is for.
	plainName = regexp.MustCompile(`(?i)^(enter (the |your )?)?(code|c[oó]digo|token|digit|d[ií]gito|character|d)?[\d\W]*(of \d)?$`)
)

func isEntryField(e *browserfleet.Element) bool {
	return !e.Covered && (e.Role == "textbox" || e.Role == "spinbutton") && !searchWords.MatchString(e.Name+" "+e.Key)
}

// MayTakeCode reports whether a field's markup or its words say that it is for a one-time code.
func MayTakeCode(e *browserfleet.Element) bool {
	return isEntryField(e) && (e.OneTimeCode || codeWords.MatchString(e.Name+" "+strings.NewReplacer("_", " ", "=", " ").Replace(e.Key)))
}

// CodePrompt returns the empty field of a page that asks for a one-time code and nothing else, or nil.
// Beside other fields, a code may be optional or a setting. Of a row of digits, it returns the first.
func CodePrompt(page *browserfleet.Snapshot) *browserfleet.Element {
	fields := slices.DeleteFunc(page.Elements(), func(e *browserfleet.Element) bool { return !isEntryField(e) })
	if len(fields) == 0 || fields[0].Filled {
		return nil
	}
	isSpread := isRowOfDigits(len(fields)) && !slices.ContainsFunc(fields, func(e *browserfleet.Element) bool {
		return !MayTakeCode(e) && !plainName.MatchString(e.Name)
	})
	textAsks := plainName.MatchString(fields[0].Name) && slices.ContainsFunc(page.Lines, func(l browserfleet.Line) bool {
		return l.Element == nil && codeWords.MatchString(l.Text)
	})
	if (len(fields) == 1 || isSpread) && (MayTakeCode(fields[0]) || textAsks) {
		return fields[0]
	}
	return nil
}
