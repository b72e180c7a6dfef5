package solver

import (
	"regexp"
	"slices"
	"strings"
)

// handleEmail does what a request in free English asks with one message of an inbox.
func handleEmail(p *player) {
	request, reply := splitOffQuote(p.task)
	sender, recipient := peopleIn(p, request)
	message := like(`^` + regexp.QuoteMeta(sender) + ` `)
	inMessage := func(it item) bool { return message(item{name: it.states["in"]}) }
	switch {
	case reply != "":
		p.click(isElement, message)
		p.click(named("Reply"))
		p.do(fill(p.one(isField), reply))
		p.click(isElement, like(`send`))
	case recipient != "":
		p.click(isElement, message)
		p.click(named("Forward"))
		p.do(fill(p.one(isField), recipient))
		p.click(isElement, like(`send`))
	case regexp.MustCompile(`(?i)delet|remov|trash|rid of|throw|\bbin\b|out of|don't want`).MatchString(request):
		p.click(named("trash"), inMessage)
	default:
		p.click(named("star"), inMessage)
	}
}

// splitOffQuote returns a request without what it has in quotes, and that.
func splitOffQuote(text string) (rest, quote string) {
	at := regexp.MustCompile(`"([^"]+)"`).FindStringSubmatchIndex(text)
	if at == nil {
		return text, ""
	}
	return text[:at[0]] + text[at[1]:], text[at[2]:at[3]]
}

// peopleIn returns whose message a request is about, and to whom it is to be forwarded, or "".
func peopleIn(p *player, request string) (sender, recipient string) {
	if m := regexp.MustCompile(`email by (\S+) and forward that email to (\S+)\.`).FindStringSubmatch(request); m != nil {
		return m[1], m[2] // this recipient need not be in the inbox
	}
	var names []string
	for _, star := range p.page.all(named("star")) {
		name, _, _ := strings.Cut(star.states["in"], " ")
		if !slices.Contains(names, name) && mentionsName(request, "", name, "") {
			names = append(names, name)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return senderScore(request, b) - senderScore(request, a) })
	switch len(names) {
	case 0:
		p.fail("the task names nobody who is in the inbox")
	case 1:
		return names[0], ""
	}
	return names[0], names[1]
}

// senderScore is higher the more a request speaks of a person as the one who wrote.
func senderScore(request, name string) (score int) {
	if mentionsName(request, `(from|by) `, name, "") || mentionsName(request, "", name, ` (sent|wrote|wants his|to forward|e?-?mail and)`) {
		score += 2
	}
	if mentionsName(request, "", name, `'?s (\w+ )?e?-?(?i:mail)`) {
		score++
	}
	if mentionsName(request, `to `, name, "") {
		score--
	}
	return score
}

// mentionsName reports whether a request has a name between two patterns.
func mentionsName(request, before, name, after string) bool {
	return regexp.MustCompile(before + regexp.QuoteMeta(name) + after + `s?\b`).MatchString(request)
}
