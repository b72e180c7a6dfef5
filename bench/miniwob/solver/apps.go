package solver

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// appRoutines are for the pages that imitate an application, and take several screens.
func appRoutines() routines {
	return routines{
		"book-flight":       bookFlight,
		"buy-ticket":        bookBestOffer,
		"email-inbox":       handleEmail,
		"order-food":        orderFood,
		"phone-book":        findContact,
		"search-engine":     clickSearchResult,
		"social-media":      actOnPost,
		"social-media-all":  actOnPosts,
		"social-media-some": actOnPosts,
	}
}

func bookFlight(p *player) {
	airports := p.asks(`from: (.*) to: (.*) on`)
	for i, label := range []string{"From:", "To:"} {
		airport := airports[i]
		if airport == strings.ToUpper(airport) {
			airport = "(" + airport + ")" // a code may also be the start of another town's name
		}
		if p.try(choose(p.one(named(label)), airport)) != "" {
			p.click(not(isField), isElement, like(regexp.QuoteMeta(airport))) // it is listed under two names
		}
	}
	pickDate(p, askedDate(p))
	p.click(named("Search"))
	bookBestOffer(p)
}

func bookBestOffer(p *player) {
	measure := func(offer item) int { return p.number(offer.name) }
	if p.mentions("shortest") || p.mentions("longest") {
		measure = func(offer item) int {
			duration := p.match(`(\d+)h (\d+)m`, p.page.before(same(offer)).text())
			return 60*p.number(duration[0]) + p.number(duration[1])
		}
	}
	offers := p.page.all(role("button"), like(`^Book`))
	slices.SortStableFunc(offers, func(a, b item) int { return measure(a) - measure(b) })
	if p.mentions("longest") || p.mentions("expensive") {
		slices.Reverse(offers)
	}
	p.do(click(p.first(offers)))
}

func orderFood(p *player) {
	plusAfter := func(f filter) item { return p.first(p.page.after(f).all(named("+"))) }
	if p.mentions("one of each") {
		for dish := range strings.SplitSeq(p.asks(`item: (.*)`)[0], ", ") {
			p.do(click(plusAfter(like(`^` + dish + `$`))))
		}
	} else {
		plus := plusAfter(like(`^img "` + p.asks(`that are (.*)`)[0]))
		p.clickAll(slices.Repeat(view{plus}, p.number(p.task)))
	}
	p.click(named("Order!"))
}

func findContact(p *player) {
	asked := p.asks(`Find (.*) in the contact book and click on their (\w+)`)
	for !p.page.has(like(`^#+ ` + asked[0] + `$`)) {
		p.click(named(">"))
	}
	p.do(click(p.first(p.page.after(like(`(?i)^` + asked[1] + `:`)))))
}

func clickSearchResult(p *player) {
	results := func() view { return p.page.all(role("link"), like(`^\pL`)) }
	p.do(fill(p.one(isField), p.quoted()), click(p.one(named("Search"))))
	place := p.number(p.asks(`click the (\d+)`)[0])
	for page := 2; place > len(results()); page++ {
		place -= len(results())
		p.click(named(strconv.Itoa(page)))
	}
	p.do(click(p.nth(results(), place)))
}

func actOnPost(p *player) {
	user, action := p.asks(`user (@\S+),`)[0], p.quoted()
	if button := named(strings.ToLower(action)); p.page.has(button) {
		p.click(button, inRow(user))
		return
	}
	p.click(named("more"), inRow(user))
	p.click(isElement, like(`^`+action))
}

func actOnPosts(p *player) {
	asked := p.asks(`on (all|\d+) posts? by (@\S+)`)
	buttons := p.page.all(named(strings.ToLower(p.quoted())), inRow(asked[1]))
	if asked[0] != "all" {
		buttons = buttons[:min(len(buttons), p.number(asked[0]))]
	}
	p.clickAll(buttons)
	p.submit()
}
