package solver

import (
	"fmt"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// A player is what a routine sees and acts by. Its actions are the model's replies, and return with the next request.
//
// A routine checks no errors. As with [testing.T.Fatal], a method that cannot go on ends the routine's goroutine:
// when something that it needs is not in the view, when an action fails, and when the episode is over.
type player struct {
	*conversation
	closed    <-chan struct{}
	thesaurus Thesaurus

	request *testkit.Request
	page    view
	// task is the first line of the first view.
	task string
}

// play runs a routine, which may be nil, on the requests of the conversation.
func (p *player) play(solve routine) {
	p.receive()
	if solve == nil {
		p.fail("the solver has no routine for this family")
	}
	p.task = p.one(isText).name
	solve(p)
	p.try(call{"wait", args{"text": Over}})
	p.fail("the routine has ended, and the episode has not")
}

func (p *player) receive() {
	select {
	case p.request = <-p.requests:
	case <-p.closed:
		runtime.Goexit()
	}
	p.page = parseView(p.request.Last())
	if p.request.Shows(Over) {
		p.end(call{"done", args{}})
	}
}

// end answers this request, and any that follow it, with a call that ends the run.
func (p *player) end(last call) {
	for {
		p.replies <- []call{last}
		select {
		case <-p.requests:
		case <-p.closed:
			runtime.Goexit()
		}
	}
}

func (p *player) fail(format string, values ...any) { p.end(giveUp(fmt.Sprintf(format, values...))) }

// try makes some calls in order, in as few replies as the agent allows. It returns the outcome of one that has failed, or "".
func (p *player) try(calls ...call) (failure string) {
	for len(calls) > 0 {
		p.replies <- calls
		p.receive()
		for _, m := range p.request.Messages[len(p.request.Messages)-len(calls):] {
			outcome, _, _ := strings.Cut(m.Content, "\n")
			if strings.HasPrefix(outcome, "Failed") {
				return outcome
			}
			if !strings.HasPrefix(outcome, "Not run") {
				calls = calls[1:]
			}
		}
	}
	return ""
}

// do makes calls that must succeed.
func (p *player) do(calls ...call) {
	if failure := p.try(calls...); failure != "" {
		p.fail("%s", failure)
	}
}

// read returns all of the page, with nothing cut short.
func (p *player) read() view {
	p.do(call{"read", args{}})
	excerpt, _, _ := strings.Cut(p.request.Last(), "\nURL: ")
	return parseView(excerpt)
}

// click clicks the first element that passes every filter.
func (p *player) click(filters ...filter) { p.do(click(p.one(filters...))) }

// clickAll clicks each of some elements.
func (p *player) clickAll(elements view) {
	var calls []call
	for _, element := range elements {
		calls = append(calls, click(element))
	}
	p.do(calls...)
}

func (p *player) submit() { p.click(role("button"), named("Submit")) }

// answer types into the last field of the page, and submits that.
func (p *player) answer(text string) {
	fields := p.page.all(isField)
	p.do(fill(p.nth(fields, len(fields)), text))
	p.submit()
}

// one returns the first item of the page that passes every filter.
func (p *player) one(filters ...filter) item { return p.first(p.page.all(filters...)) }

func (p *player) first(items view) item { return p.nth(items, 1) }

// nth returns one of some items, counted from 1.
func (p *player) nth(items view, n int) item {
	if n < 1 || n > len(items) {
		p.fail("the view has %d items of the kind that is needed, and so no number %d", len(items), n)
	}
	return items[n-1]
}

// asks returns the groups of a pattern that the task must match.
func (p *player) asks(pattern string) []string { return p.match(pattern, p.task) }

// quoted returns the first thing that the task has in quotes.
func (p *player) quoted() string { return p.asks(`"(.*?)"`)[0] }

func (p *player) mentions(words string) bool { return strings.Contains(p.task, words) }

// match returns the groups of a pattern that text must match.
func (p *player) match(pattern, text string) []string {
	m := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if m == nil {
		p.fail("%.200q does not match %s", text, pattern)
	}
	return m[1:]
}

// number returns the first whole number in text.
func (p *player) number(text string) int {
	n, err := strconv.Atoi(p.match(`(-?\d+)`, text)[0])
	if err != nil {
		p.fail("%v", err)
	}
	return n
}
