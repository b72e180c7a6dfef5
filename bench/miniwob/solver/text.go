package solver

import (
	"strconv"
	"strings"
	"unicode"
)

// textRoutines are for tasks that read, copy, mark or work out some text.
func textRoutines() routines {
	return routines{
		"copy-paste":        copyText,
		"copy-paste-2":      copyText,
		"find-word":         findWord,
		"highlight-text":    highlightParagraph,
		"highlight-text-2":  highlightParagraph,
		"read-table":        func(p *player) { p.answer(valueInTable(p, p.asks(`value of (.*) into`)[0])) },
		"read-table-2":      fillFromTable,
		"scroll-text":       enterLastWord,
		"scroll-text-2":     scrollTextArea,
		"simple-algebra":    solveEquation,
		"simple-arithmetic": calculate,
		"terminal":          deleteInTerminal,
		"text-editor":       styleText,
		"text-transform":    func(p *player) { p.answer(strings.ReplaceAll(p.nth(p.page, 2).name, " ", "")) },
	}
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
}

// askedPlace returns the number in a task that says "the 2nd", and 1 for a task that has none.
func askedPlace(p *player) int {
	if !strings.ContainsFunc(p.task, unicode.IsDigit) {
		return 1
	}
	return p.number(p.task)
}

func copyText(p *player) {
	source := p.nth(p.page.all(isField, with("value")), askedPlace(p))
	p.do(fill(p.one(isField, not(with("value"))), source.states["value"]))
	p.submit()
}

func findWord(p *player) {
	words := wordsOf(p.nth(p.page, 2).name)
	if askedPlace(p) > len(words) {
		p.fail("the paragraph has only %d words", len(words))
	}
	p.answer(words[askedPlace(p)-1])
}

func enterLastWord(p *player) {
	text := p.one(isField).states["value"]
	if strings.HasSuffix(text, "…") {
		text = p.first(p.read().after(isField)).name
	}
	p.answer(p.match(`(\w+)[^\w…]*$`, text)[0])
}

func scrollTextArea(p *player) {
	p.do(scroll(p.one(isField), p.asks(`to the (top|bottom)`)[0]))
	p.submit()
}

func highlightParagraph(p *player) {
	paragraphs := p.page.all(isText)[1:]
	p.do(highlight(p.nth(paragraphs, askedPlace(p)).name))
	p.submit()
}

func valueInTable(p *player, label string) string {
	return p.match(`(?m)^`+label+` \| (.*)$`, p.page.text())[0]
}

func fillFromTable(p *player) {
	for _, field := range p.page.all(isField) {
		label := p.first(p.page.before(same(field))).name
		if strings.HasSuffix(field.name, ":") {
			label = field.name
		}
		p.do(fill(field, valueInTable(p, strings.TrimSuffix(label, ":"))))
	}
	p.submit()
}

func calculate(p *player) {
	terms := p.match(`(\d+) ([-+x]) (\d+) =`, p.page.text())
	a, b := p.number(terms[0]), p.number(terms[2])
	results := map[string]int{"+": a + b, "-": a - b, "x": a * b}
	p.answer(strconv.Itoa(results[terms[1]]))
}

func solveEquation(p *player) {
	terms := p.match(`(\w+) ([-+]) (\w+) = (\d+)`, p.page.text())
	known, result := p.number(terms[0]+terms[2]), p.number(terms[3])
	switch {
	case terms[1] == "+":
		p.answer(strconv.Itoa(result - known))
	case terms[0] == "x":
		p.answer(strconv.Itoa(result + known))
	default:
		p.answer(strconv.Itoa(known - result))
	}
}

func deleteInTerminal(p *player) {
	extension := p.asks(`extension ?(\.\S+)?`)[0]
	prompt := p.one(isField)
	p.do(enter(prompt, "ls"))
	for file := range strings.FieldsSeq(p.match(`(?s)\$ ls\s(.*?)\s\w+\$`, p.page.text())[0]) {
		if _, rest, _ := strings.Cut(file, "."); rest == strings.TrimPrefix(extension, ".") {
			p.do(enter(prompt, "rm "+file))
		}
	}
}

func styleText(p *player) {
	asked := p.asks(`(?:text (\S+)|everything) the (style|color) (\w+)`)
	passage, kind, style := asked[0], asked[1], asked[2]
	editor := p.one(role("textbox"))
	if passage == "" {
		passage = editor.states["value"]
	}
	p.do(call{"highlight", args{"ref": editor.ref, "text": passage}})
	if kind == "color" {
		p.click(isElement, like(`picker`))
		p.do(click(nearestInColour(p, p.page.all(with("color")), namedColour(p, style))))
	} else {
		p.click(role("button"), like(style[:4]))
	}
	p.submit()
}
