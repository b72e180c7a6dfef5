package cli

import (
	"bufio"
	"context"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A prompter puts an agent's questions to the person at the terminal.
type prompter struct {
	*session
	fleet *client.Fleet
	lines chan string // nil until a question needs one; closed at the end of the input
	// servers has those of the live views.
	servers sync.WaitGroup
}

// attend follows an agent's job for a person, until stop is called: it shows the
// steps at a terminal, and puts the questions there, or says how to answer them.
// isRecording is set if this command has submitted a job that the person is to do themselves.
func (s *session) attend(ctx context.Context, fleet *client.Fleet, job string, isRecording bool) (stop func()) {
	askWatcher, showsSteps := client.NewAskWatcher(job), isTerminal(s.Stderr)
	unsubscribe, _ := fleet.Events.Listen(job, func(e tasks.Event) { // without events, polling finds the questions
		if showsSteps && e.Step > 0 && e.Action != "" {
			say(s.Stderr, "step %d: %s", e.Step, oneLine(e.Message))
		}
		askWatcher.Notify()
	})
	if !s.remote() && !s.atTerminal() && !isRecording { // no task will wait for an answer
		return unsubscribe
	}
	p := &prompter{session: s, fleet: fleet}
	stopAsking := stopwatch.Go(ctx, func(ctx context.Context) {
		askWatcher.Run(ctx, fleet.Store, func(waiting context.Context, ask *tasks.Ask) bool {
			switch isToRecord := ask.Kind == tasks.AskRecord; {
			case isToRecord && isRecording:
				p.offerPage(ctx, ask)
			case isToRecord || !s.atTerminal() || !p.put(ctx, waiting.Done(), ask):
				say(s.Stderr, "%s  Answer   %s", export.DescribeAsk(ask, ""), export.HowToAnswer(ask))
			}
			return true
		})
	})
	return func() {
		unsubscribe()
		stopAsking()
		p.servers.Wait()
	}
}

// put asks until the question is answered or gone. It returns false if the input has ended.
func (p *prompter) put(ctx context.Context, gone <-chan struct{}, ask *tasks.Ask) bool {
	p.listen(ctx)
	picture, remove := p.savePicture(ctx, ask)
	defer remove()
	_ = write(p.Stderr, "\n"+export.DescribeAsk(ask, picture)+promptFor(ask))
	for {
		var line string
		var more bool
		select {
		case line, more = <-p.lines:
		case <-gone:
			if ctx.Err() == nil {
				say(p.Stderr, "\nThe question %s no longer waits.", ask.ID)
			}
			return true
		}
		if !more {
			return false
		}
		answer, understood := parseAnswer(ask, line)
		if !understood {
			_ = write(p.Stderr, promptFor(ask))
			continue
		}
		if err := p.fleet.Asks.Answer(ctx, ask, answer); err != nil {
			say(p.Stderr, "That was not taken: %v", err)
		} else if answer.TakeOver {
			say(p.Stderr, `A window is opening. Close it, or press "Hand back", when the agent should go on.`)
		}
		return true
	}
}

// listen starts reading lines, and drops those typed so far, which were not meant for the next question.
func (p *prompter) listen(ctx context.Context) {
	if p.lines == nil {
		p.lines = make(chan string)
		// Nothing can interrupt a read of a terminal, so this may outlive the command.
		go func() {
			defer close(p.lines)
			for scanner := bufio.NewScanner(p.Stdin); scanner.Scan(); {
				select {
				case p.lines <- scanner.Text():
				case <-ctx.Done():
					return
				}
			}
		}()
	}
	const typedAhead = 200 * time.Millisecond
	for ok := true; ok; {
		select {
		case _, ok = <-p.lines:
		case <-time.After(typedAhead):
			return
		}
	}
}

// savePicture writes a question's screenshot to a temporary file. The path is "" if it has none, or the write fails.
func (p *prompter) savePicture(ctx context.Context, ask *tasks.Ask) (path string, remove func()) {
	jpeg, _ := p.fleet.Files.Picture(ctx, ask.ScreenshotObject)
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
	if ask.ForJob { // "always" is not offered, since it would make a read of what enters the rows
		return "Approve? Type y for this row, job for the other rows too, or n and perhaps a reason: "
	}
	if len(ask.Always) > 0 {
		return "Approve? Type y, always if it only reads, or n and perhaps a reason: "
	}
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
	word = strings.ToLower(strings.TrimRight(word, ",.:"))
	switch {
	case ask.Kind == tasks.AskApproval && (word == "n" || word == "no"):
		return tasks.Answer{Approve: new(false), Text: rest}, true
	case ask.Kind == tasks.AskApproval && word == "job":
		return tasks.Answer{Approve: new(true), ForJob: true}, ask.ForJob && rest == ""
	case ask.Kind == tasks.AskApproval && word == "always":
		return tasks.Answer{Approve: new(true), Always: true}, len(ask.Always) > 0 && rest == ""
	case ask.Kind == tasks.AskApproval: // "yes, but" is no yes
		return tasks.Answer{Approve: new(true)}, (word == "y" || word == "yes") && rest == ""
	case line == "/window":
		return tasks.Answer{TakeOver: true}, ask.CanTakeOver
	case line == "/go" || line == "/stop":
		return tasks.Answer{Approve: new(line == "/go")}, true
	}
	return tasks.Answer{Text: line}, line != ""
}
