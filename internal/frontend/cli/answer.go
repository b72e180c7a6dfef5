package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func newApprove(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve ID",
		Short: "Let a waiting agent do one action, once",
		Long: "Let a waiting agent do one action, once. ID is the question's, from `trawl inbox`.\n\n" +
			"With --always, requests of that kind count as reads from then on: no job asks about them, and they may be sent twice. " +
			"`trawl approvals` lists and forgets these.",
		Example: `  trawl approve k3x9q2mfa7
  trawl approve k3x9q2mfa7 --for-job
  trawl approve k3x9q2mfa7 --always`,
		Args: cobra.ExactArgs(1),
	}
	always := cmd.Flags().Bool("always", false, "allow this kind of request for good, as one that only reads")
	forJob := cmd.Flags().Bool("for-job", false, "approve this step for the job's other rows too, if they differ only by their own values")
	return newClient(p, cmd, func(ctx context.Context, s *session, args []string) error {
		return s.answer(ctx, args[0], tasks.Answer{Approve: new(true), Always: *always, ForJob: *forJob}, "Approved")
	})
}

func newDeny(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "deny ID [REASON]",
		Short:   "Refuse what a waiting agent asks",
		Long:    "Refuse what a waiting agent asks. After an action is denied, the model is told the reason, and may go on without it.",
		Example: "  trawl deny k3x9q2mfa7 'Pay only the March invoice'",
		Args:    cobra.MinimumNArgs(1),
	}
	return newClient(p, cmd, func(ctx context.Context, s *session, args []string) error {
		return s.answer(ctx, args[0], tasks.Answer{Approve: new(false), Text: strings.Join(args[1:], " ")}, "Denied")
	})
}

func newAnswer(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "answer ID TEXT",
		Short: "Give a waiting agent a one-time code or an answer",
		Long:  "Give a waiting agent a one-time code or an answer. A TEXT of - is read from standard input.",
		Example: `  trawl answer k3x9q2mfa7 492817
  trawl answer k3x9q2mfa7 --take-over`,
		Args: cobra.MinimumNArgs(1),
	}
	takeOver := cmd.Flags().Bool("take-over", false, "open a window on the page of an embedded run, to deal with it by hand")
	return newClient(p, cmd, func(ctx context.Context, s *session, args []string) error {
		text := strings.Join(args[1:], " ")
		if (text == "") != *takeOver {
			return usagef("give either the answer or --take-over")
		}
		if text == "-" {
			data, err := textfile.Read(s.Stdin, tasks.MaxAnswerBytes)
			if err != nil {
				return usagef("standard input: %w", err)
			}
			text = strings.TrimSpace(string(data))
		}
		return s.answer(ctx, args[0], tasks.Answer{Text: text, TakeOver: *takeOver}, "Answered")
	})
}

// answer gives the waiting question with this id its answer. A job's id is not accepted,
// since it could select a question that the person has not seen.
func (s *session) answer(ctx context.Context, id string, answer tasks.Answer, done string) error {
	var answered *tasks.Ask
	hint := "`trawl inbox` lists those that do"
	err := s.eachAsk(ctx, func(fleet *client.Fleet, ask *tasks.Ask) error {
		if ask.Job == id || ask.Task == id {
			hint = fmt.Sprintf("that is not a question's id, as %s is; see it with `trawl inbox`", ask.ID)
		}
		if ask.ID != id {
			return nil
		}
		answered = ask
		return fleet.Asks.Answer(ctx, ask, answer)
	})
	switch {
	case err != nil:
		return err
	case answered == nil:
		return fmt.Errorf("no question %q waits for an answer; %s", id, hint)
	case s.json:
		return writeJSON(s.Stdout, answered)
	case answer.Always:
		return write(s.Stdout, done+" for good: "+oneLine(export.DescribeAlways(answered))+"\n")
	case answer.ForJob:
		return write(s.Stdout, done+" for the rest of the job: "+oneLine(answered.Action)+"\n")
	case answered.Action != "":
		return write(s.Stdout, done+": "+oneLine(answered.Action)+"\n")
	}
	return write(s.Stdout, done+".\n")
}
