package solver

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// formRoutines are for fields, boxes, lists, dates and sliders.
func formRoutines() routines {
	return routines{
		"choose-date":           chooseDate,
		"choose-list":           chooseFromList,
		"click-checkboxes":      tickNamed,
		"click-option":          tickNamed,
		"click-scroll-list":     chooseSeveral,
		"enter-date":            func(p *player) { p.answer(askedDate(p).Format(time.DateOnly)) },
		"enter-password":        enterPassword,
		"enter-text":            func(p *player) { p.answer(p.quoted()) },
		"enter-text-2":          enterInCase,
		"enter-time":            enterTime,
		"form-sequence":         slideAndTick,
		"form-sequence-2":       tickAndType,
		"form-sequence-3":       chooseAndClick,
		"login-user":            logIn,
		"login-user-popup":      logIn,
		"multi-layouts":         searchMovies,
		"multi-orderings":       searchMovies,
		"sign-agreement":        signAgreement,
		"use-autocomplete":      useAutocomplete,
		"use-slider":            setSliders,
		"use-slider-2":          setSliders,
		"use-spinner":           useSpinner,
		"click-checkboxes-soft": tickSimilar,
	}
}

// askedList returns the names in a task like "Select a, b and click Submit".
func askedList(p *player) []string {
	return strings.Split(p.asks(`Select (?:words similar to )?(.*?) (?:from the .*list )?and click`)[0], ", ")
}

func tickNamed(p *player) {
	names := askedList(p)
	p.clickAll(p.page.all(role("checkbox", "radio"), func(box item) bool { return slices.Contains(names, box.name) }))
	p.submit()
}

func tickSimilar(p *player) {
	boxes := p.page.all(role("checkbox"))
	var chosen view
	for _, name := range p.thesaurus.closest(askedList(p), strings.Split(boxes.text(), "\n")) {
		chosen = append(chosen, p.one(named(name)))
	}
	p.clickAll(chosen)
	p.submit()
}

func chooseFromList(p *player) {
	p.do(choose(p.one(role("combobox")), p.asks(`Select (.*) from the list`)[0]))
	p.submit()
}

func chooseSeveral(p *player) {
	p.do(call{"select", args{"ref": p.one(with("multiple")).ref, "values": askedList(p)}})
	p.submit()
}

func chooseAndClick(p *player) {
	p.do(choose(p.one(isElement, not(role("button"))), p.asks(`Choose (.*) from`)[0]))
	clickQuoted(p)
}

func enterInCase(p *player) {
	if p.mentions("upper case") {
		p.answer(strings.ToUpper(p.quoted()))
	} else {
		p.answer(strings.ToLower(p.quoted()))
	}
}

func enterPassword(p *player) {
	for _, field := range p.page.all(isField) {
		p.do(fill(field, p.quoted()))
	}
	p.submit()
}

func enterTime(p *player) {
	clock := p.asks(`(\d+:\d+).([AP]M)`)
	p.answer(parseTime(p, time.Kitchen, clock[0]+clock[1]).Format("15:04"))
}

func askedDate(p *player) time.Time { return parseTime(p, "01/02/2006", p.asks(`(\d+/\d+/\d+)`)[0]) }

func parseTime(p *player, layout, text string) time.Time {
	t, err := time.Parse(layout, text)
	if err != nil {
		p.fail("%v", err)
	}
	return t
}

func chooseDate(p *player) {
	pickDate(p, askedDate(p))
	p.submit()
}

// pickDate opens the calendar of a read-only field, turns to a date's month, and clicks its day.
func pickDate(p *player, date time.Time) {
	p.click(isField, with("readonly"))
	for {
		month := parseTime(p, "January 2006", p.one(isText, like(`^[A-Z][a-z]+ \d{4}$`)).name)
		switch {
		case date.Before(month):
			p.click(named("Prev"))
		case date.Month() != month.Month():
			p.click(named("Next"))
		default:
			p.click(named(strconv.Itoa(date.Day())))
			return
		}
	}
}

func logIn(p *player) {
	fields := p.page.all(isField)
	for i, text := range p.asks(`username "(.*)" and the password "(.*)"`) {
		typing := fill(p.nth(fields, i+1), text)
		p.try(typing) // the focus may bring up a popup
		if p.page.has(named("Cancel")) {
			p.click(named("Cancel"))
			p.do(typing)
		}
	}
	p.click(role("button"))
}

func searchMovies(p *player) {
	asked := p.asks(`for (.*) movies directed by (.*) from year (\d+)`)
	for i, label := range []string{"Genre", "Director", "Year|Date"} {
		field := p.one(isField, func(it item) bool { return like(label)(item{name: labelOf(p, it)}) })
		p.do(fill(field, asked[i]))
	}
	p.click(isElement, like(`^(Submit|Search|Go!)$`))
}

// labelOf returns what tells a field from the others: its name or its row, or else the text before it.
func labelOf(p *player, field item) string {
	if label := field.name + field.states["in"]; label != "" {
		return label
	}
	return p.first(p.page.before(same(field))).name
}

func signAgreement(p *player) {
	if !p.mentions("Scroll") {
		p.click(named("Cancel"))
		return
	}
	asked := p.asks(`name "(.*)" then press "(.*)"`)
	p.do(scroll(p.one(isField), "bottom"), fill(p.one(named("Name")), asked[0]))
	p.click(named(asked[1]))
}

func useAutocomplete(p *player) {
	asked := p.asks(`starts with "(.*?)"(?: and ends with "(.*)")?`)
	fits := func(it item) bool {
		return it.ref != "" && !isField(it) && strings.HasPrefix(it.name, asked[0]) && strings.HasSuffix(it.name, asked[1])
	}
	p.do(fill(p.one(isField), asked[0]))
	if !p.page.after(named("Submit")).has(fits) {
		p.do(wait(500)) // suggestions come after a pause in the typing
	}
	p.do(click(p.first(p.page.after(named("Submit")).all(fits))))
	p.submit()
}

func useSpinner(p *player) {
	buttons := p.page.all(role("button"))
	steps := p.number(p.task) - p.number(p.one(role("spinbutton")).states["value"])
	up, down := p.nth(buttons, 1), p.nth(buttons, 2)
	p.clickAll(slices.Repeat(view{up}, max(steps, 0)))
	p.clickAll(slices.Repeat(view{down}, max(-steps, 0)))
	p.submit()
}

func tickAndType(p *player) {
	asked := p.asks(`the (\d).. radio .* "(.*)" into the (\d)`)
	radio := p.nth(p.page.all(role("radio")), p.number(asked[0]))
	field := p.nth(p.page.all(isField), p.number(asked[2]))
	p.do(click(radio), fill(field, asked[1]))
	p.submit()
}

func slideAndTick(p *player) {
	asked := p.asks(`Select (\S+) with .* the (\d)`)
	slide(p, p.one(isHandle), p.number(asked[0]))
	p.do(click(p.nth(p.page.all(role("checkbox")), p.number(asked[1]))))
	p.submit()
}

func setSliders(p *player) {
	handles := p.page.all(isHandle)
	for i, value := range strings.Split(p.asks(`(-?\d[\d,]*)`)[0], ",") {
		slide(p, p.nth(handles, i+1), p.number(value))
	}
	p.submit()
}

func isHandle(it item) bool { return it.role == "slider" || it.ref != "" && like(`slider`)(it) }

// slide sets a slider whose value is the text after its handle. It goes by pages while that brings it nearer, and then by steps.
func slide(p *player, handle item, value int) {
	missing := func() int { return value - p.number(p.first(p.page.after(same(handle)).all(isText)).name) }
	p.do(click(handle))
	for pageSize := 0; abs(missing()) > max(pageSize/2, 5); {
		before := missing()
		p.do(press(keyTowards(before, "PageUp", "PageDown")))
		pageSize = max(pageSize, abs(before-missing()))
	}
	p.do(slices.Repeat([]call{press(keyTowards(missing(), "ArrowUp", "ArrowDown"))}, abs(missing()))...)
}

func keyTowards(missing int, up, down string) string {
	if missing > 0 {
		return up
	}
	return down
}

func abs(n int) int { return max(n, -n) }
