package solver

import (
	"slices"
	"strings"
)

// clickingRoutines are for buttons, links, tabs, menus, dialogs and trees.
func clickingRoutines() routines {
	return routines{
		"ascending-numbers":     clickAscending,
		"button-delay":          clickWithDelay,
		"click-button":          clickQuoted,
		"click-button-sequence": clickNamedButtons,
		"click-collapsible":     expandAndSubmit,
		"click-collapsible-2":   findLinkInTabs,
		"click-dialog":          clickInDialog,
		"click-dialog-2":        clickInDialog,
		"click-link":            clickQuoted,
		"click-menu":            followMenuPath,
		"click-menu-2":          findMenuItem,
		"click-pie":             clickInPie,
		"click-tab":             func(p *player) { p.click(role("tab"), named(p.asks(`(Tab #\d)`)[0])) },
		"click-tab-2":           findLinkInTabs,
		"click-test":            func(p *player) { p.click(role("button")) },
		"click-test-2":          clickNamedButtons,
		"click-widget":          clickWidget,
		"focus-text":            func(p *player) { p.click(isField) },
		"focus-text-2":          func(p *player) { p.do(click(p.nth(p.page.all(isField), p.number(p.task)))) },
		"grid-coordinate":       func(p *player) { p.click(named(p.asks(`(\(.*\))`)[0])) },
		"navigate-tree":         findInTree,
		"unicode-test":          clickQuoted,
	}
}

func clickQuoted(p *player) { p.click(named(p.quoted())) }

// clickNamedButtons clicks the buttons that the task names, in its order.
func clickNamedButtons(p *player) {
	for word := range strings.FieldsSeq(p.task) {
		button := named(strings.Trim(word, ",."))
		if p.page.has(button) {
			activate(p, p.one(button))
		}
	}
}

// activate clicks a button, or uses the keyboard if another one lies over all of it.
func activate(p *player, button item) {
	if p.try(click(button)) == "" {
		return
	}
	place := slices.IndexFunc(p.page.all(isElement), same(button))
	p.do(slices.Repeat([]call{press("Tab")}, place+1)...)
	p.do(press("Enter"))
}

func clickWithDelay(p *player) {
	// actionMS is about how long the first click waits for the page to rest, and the second takes to begin.
	const actionMS = 250
	first, second := p.one(named("ONE")), p.one(named("TWO"))
	p.do(click(first), wait(1000*p.number(p.task)-actionMS), click(second))
}

// clickAscending relies on the order of the elements, which stays when a click on 1 turns the others into blank squares.
func clickAscending(p *player) {
	numbers := p.page.all(like(`^\d$`))
	rest := numbers.all(not(named("1")))
	p.click(named("1"))
	squares := p.page.all(with("color"))
	for _, number := range sortedByNumber(p, rest) {
		p.do(click(p.nth(squares, 1+slices.IndexFunc(rest, same(number)))))
	}
}

func sortedByNumber(p *player, items view) view {
	return slices.SortedStableFunc(slices.Values(items), func(a, b item) int { return p.number(a.name) - p.number(b.name) })
}

func clickWidget(p *player) {
	switch kind := p.quoted(); kind {
	case "text":
		p.click(role("textbox"), not(with("multiline")))
	case "textarea":
		p.click(role("textbox"), with("multiline"))
	default:
		p.click(role(kind))
	}
}

func clickInDialog(p *player) {
	name := p.quoted()
	if name == "x" {
		name = "Close"
	}
	p.click(role("button"), named(name))
}

func expandAndSubmit(p *player) {
	p.click(role("tab"))
	p.click(named("Submit"), role("button"))
}

func findLinkInTabs(p *player) {
	link := named(p.quoted())
	for _, tab := range p.page.all(role("tab"), not(with("selected"))) {
		if p.page.has(link) {
			break
		}
		p.do(click(tab))
	}
	p.click(link)
}

func followMenuPath(p *player) {
	path := strings.Split(p.asks(`Select (.*)`)[0], ">")
	last := len(path) - 1
	for _, name := range path[:last] {
		p.do(hover(p.one(named(name))))
	}
	p.click(named(path[last]))
}

func findMenuItem(p *player) {
	wanted := named(p.asks(`labeled "(.*)"|$`)[0])
	if p.mentions("icon") {
		wanted = named(meaningOfIcon(p.asks(`with the (.*) icon`)[0]))
	}
	p.click(named("Menu"))
	for _, entry := range p.page.all(role("menuitem"), not(with("disabled"))) {
		if p.page.has(wanted) {
			break
		}
		p.do(hover(entry))
	}
	p.click(wanted)
}

// meaningOfIcon returns the command that an icon of a media player stands for.
func meaningOfIcon(description string) string {
	meanings := map[string]string{
		"disk": "Save", "start": "Prev", "end": "Next", "stop": "Stop", "play": "Play", "zoomin": "Zoom In", "zoomout": "Zoom Out",
	}
	for _, word := range wordsOf(description) {
		if meaning := meanings[word]; meaning != "" {
			return meaning
		}
	}
	return ""
}

func clickInPie(p *player) {
	p.click(named("+"))
	clickQuoted(p)
}

func findInTree(p *player) {
	wanted := named(p.quoted())
	for !p.page.has(wanted) {
		p.click(like(`expandable`))
	}
	p.click(wanted)
}
