package cli

import (
	"bufio"
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/app"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// askPoll is how often the inbox is looked at, since an event may be lost.
const askPoll = 2 * time.Second

// An attendant follows an agent's job for a person: it shows the steps at a
// terminal, and puts the questions there, or says how to answer them.
type attendant struct {
	*session
	fleet *app.Fleet
	job   string

	stirred chan struct{} // by an event
	lines   chan string   // nil until a question needs one; closed at the end of the input
	told    map[string]bool
}

// attend follows a job until stop is called.
func (s *session) attend(ctx context.Context, fleet *app.Fleet, job string) (stop func()) {
	a := &attendant{session: s, fleet: fleet, job: job, stirred: make(chan struct{}, 1), told: map[string]bool{}}
	showsSteps := isTerminal(s.Stderr)
	unsubscribe, _ := fleet.Events(job, func(e tasks.Event) { // without events, polling finds the questions
		if showsSteps && e.Step > 0 && e.Action != "" {
			say(s.Stderr, "step %d: %s", e.Step, oneLine(e.Message))
		}
		select {
		case a.stirred <- struct{}{}:
		default:
		}
	})
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { a.run(ctx) })
	return func() {
		unsubscribe()
		cancel()
		running.Wait()
	}
}

func (a *attendant) run(ctx context.Context) {
	if !a.remote() && !a.atTerminal() {
		return // no task will wait
	}
	for ctx.Err() == nil {
		asks, _ := a.fleet.Asks(ctx, a.job) // what fails here is left for the results to report
		i := slices.IndexFunc(asks, func(ask *tasks.Ask) bool { return !a.told[ask.ID] })
		if i < 0 {
			a.await(ctx, nil)
			continue
		}
		if a.told[asks[i].ID] = true; !a.atTerminal() || !a.put(ctx, asks[i]) {
			say(a.Stderr, "%s  Answer   %s", describeAsk(asks[i], ""), howToAnswer(asks[i]))
		}
	}
}

// await waits for news, or for one of lines. It returns nil unless that came.
func (a *attendant) await(ctx context.Context, lines <-chan string) (line *string, ended bool) {
	select {
	case text, ok := <-lines:
		return &text, !ok
	case <-a.stirred:
	case <-time.After(askPoll):
	case <-ctx.Done():
	}
	return nil, false
}

// put asks at the terminal until the question is answered or gone. It returns false if the input has ended.
func (a *attendant) put(ctx context.Context, ask *tasks.Ask) bool {
	a.listen(ctx)
	picture, remove := a.savePicture(ctx, ask)
	defer remove()
	_ = write(a.Stderr, "\n"+describeAsk(ask, picture)+promptFor(ask))
	for ctx.Err() == nil {
		line, ended := a.await(ctx, a.lines)
		if ended {
			return false
		}
		if line == nil {
			if asks, err := a.fleet.Asks(ctx, a.job); err == nil && !slices.ContainsFunc(asks, func(other *tasks.Ask) bool { return other.ID == ask.ID }) {
				say(a.Stderr, "\nThe question %s no longer waits.", ask.ID)
				break
			}
			continue
		}
		answer, understood := parseAnswer(ask, *line)
		if !understood {
			_ = write(a.Stderr, promptFor(ask))
			continue
		}
		if err := a.fleet.Answer(ctx, ask, answer); err != nil {
			say(a.Stderr, "That was not taken: %v", err)
		} else if answer.TakeOver {
			say(a.Stderr, `A window is opening. Close it, or press "Hand back", when the agent should go on.`)
		}
		break
	}
	return true
}

// listen starts reading lines, and drops those typed so far, which were not meant for the next question.
func (a *attendant) listen(ctx context.Context) {
	if a.lines == nil {
		a.lines = make(chan string)
		// Nothing can interrupt a read of a terminal, so this may outlive the command.
		go func() {
			defer close(a.lines)
			for scanner := bufio.NewScanner(a.Stdin); scanner.Scan(); {
				select {
				case a.lines <- scanner.Text():
				case <-ctx.Done():
					return
				}
			}
		}()
	}
	const typedAhead = 200 * time.Millisecond
	for ok := true; ok; {
		select {
		case _, ok = <-a.lines:
		case <-time.After(typedAhead):
			return
		}
	}
}

// savePicture returns "" if there is none, or nowhere to put it.
func (a *attendant) savePicture(ctx context.Context, ask *tasks.Ask) (path string, remove func()) {
	jpeg, _ := a.fleet.Picture(ctx, ask.ScreenshotObject)
	if jpeg == nil {
		return "", func() {}
	}
	f, err := os.CreateTemp("", "trawl-ask-*.jpg")
	if err != nil {
		return "", func() {}
	}
	defer f.Close()
	if _, err := f.Write(jpeg); err == nil {
		path = f.Name()
	}
	return path, func() { _ = os.Remove(f.Name()) }
}

func promptFor(ask *tasks.Ask) string {
	if ask.Kind == tasks.AskApproval {
		return "Approve? Type y, or n and perhaps a reason: "
	}
	if ask.CanTakeOver {
		return "Type the answer, or /window to take over, /go to go on, or /stop: "
	}
	return "Type the answer, or /go to go on, or /stop: "
}

func parseAnswer(ask *tasks.Ask, line string) (_ tasks.Answer, understood bool) {
	line = strings.TrimSpace(line)
	word, rest, _ := strings.Cut(line, " ")
	switch word = strings.ToLower(strings.TrimRight(word, ",.:")); {
	case ask.Kind == tasks.AskApproval && (word == "n" || word == "no"):
		return tasks.Answer{Approve: new(false), Text: rest}, true
	case ask.Kind == tasks.AskApproval: // "yes, but" is no yes
		return tasks.Answer{Approve: new(true)}, (word == "y" || word == "yes") && rest == ""
	case line == "/window":
		return tasks.Answer{TakeOver: true}, ask.CanTakeOver
	case line == "/go" || line == "/stop":
		return tasks.Answer{Approve: new(line == "/go")}, true
	}
	return tasks.Answer{Text: line}, line != ""
}
