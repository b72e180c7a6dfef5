// Package intent owns what code can tell of a prompt from its wording, in
// English, Portuguese and Spanish. It is used only to rule out short cuts: where
// it is in doubt, the cost is a model call.
package intent

import "regexp"

var (
	imperative = regexp.MustCompile(`(?i)(^|[.,;:!?\n]\s*|\b(and|then|please|you|want to|e|y)\s+)` +
		`(cancel|delete|remove|buy|pay|submit|send|(un)?subscribe|(log|sign) ?(in|out|up)|register|click|press|fill|upload|download|export|` +
		`add|reserve|renew|confirm|approve|transfer|update|change|` +
		`cancel[ae]r?|apag(ue|ar)|exclu(a|ir)|elimin[ae]r?|compr[ae]r?|pag(ue|ar?)|env[ií][ae]r?|baix(e|ar)|descarg(ue|ar?))\b`)

	download = regexp.MustCompile(`(?i)\b(download|export|save|fetch|baix|descarg|salv|guard)`)
	file     = regexp.MustCompile(`(?i)\b(download|export|baix(e|ar)|descarg)|\b(save|fetch|salv\w+|guard\w+)\b.*\b(csv|pdf|xlsx?|zip|files?|arquivos?|archivos?)\b`)
	clause   = regexp.MustCompile(`(?i)([.,;:\n]\s|\s(and|then|to|so|e|y|para)\s)\s*\S`)
	every    = regexp.MustCompile(`(?i)\b(all|every|each|any|tod[oa]s|cada)\b`)

	question = regexp.MustCompile(`(?i)\?|\b(tell|say|give|list|name the|report (the|back|how|what|which|whether|its)|return|answer|extract|find|read|look up|check|count|compare|summari[sz]e|` +
		`flag|identify|highlight|point out|spot|mention|describe|explain|verify|calculate|work out|determine|reconcile|let me know|` +
		`show me|what|which|who|when|where|whether|why|how|total|sum|` +
		`dig[ao]|dime|informe|liste|indique|compar[ae]|qua(l|is|nt[oa]s?)|cu[aá](l|les|nt[oa]s?))\b`)

	reasoning = regexp.MustCompile(`(?i)[<>]|\b(cheap|larg|small|high|low|bigg|new|old|lat|earli|long|short|near|clos|fast|great|few)(est|er)\b|` +
		`\b(this|current|previous|next|past) (week|month|quarter|season|term|period|year)\b|` +
		`\b(yesterday|recent\w*|more|less|better|worse|most|least|best|worst|top|first|last|max(imum)?|min(imum)?|than|over|under|above|below|between|before|after|only|except|without|not|` +
		`differ\w*|compar\w*|average|sum|count|how many|whether|if|that|whose|which|overdue|unpaid|` +
		`m[aá]s|mais|menos|ma[iy]or|menor|[uú]ltim[oa]|primei?r[oa]|qu[ae]l?|cu[aá]l|(qu|cu)[aá]nt[oa]s)\b`)
)

// Acts reports whether a prompt plainly asks for something to be done.
func Acts(prompt string) bool { return imperative.MatchString(prompt) }

// Downloads reports whether a prompt speaks of getting a file.
func Downloads(prompt string) bool { return download.MatchString(prompt) }

// NeedsFile reports whether a prompt cannot have been carried out without a download.
func NeedsFile(prompt string) bool { return file.MatchString(prompt) }

// GoesOn reports whether another clause follows the first that speaks of getting a file.
func GoesOn(prompt string) bool {
	at := download.FindStringIndex(prompt)
	return at != nil && clause.MatchString(prompt[at[1]:])
}

// Every reports whether a prompt may be about however many things there are.
func Every(prompt string) bool { return every.MatchString(prompt) }

// Asks reports whether a prompt may want to be told something.
func Asks(prompt string) bool { return question.MatchString(prompt) }

// Reasons reports whether a prompt may call for choosing among things, or working something out.
func Reasons(prompt string) bool { return reasoning.MatchString(prompt) }
