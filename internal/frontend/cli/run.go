package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A jobReader makes a job from a command's arguments. It also returns the start
// URLs that the user typed, as opposed to those from a file.
type jobReader func(s *session, args []string) (job tasks.Job, typed []string, err error)

// A jobRun is a command that submits a job and prints its results.
type jobRun struct {
	*session
	flags            *pflag.FlagSet
	jobFlags         jobFlags
	detach, estimate bool
	urlsFile         string
	rows             rowsFlags
	output, logDir   string
	explode          string
	files            filesDir
	prune            pruneFlag
	paths            []string // the absolute paths of the files to convert, in the order of the job's inputs
	isAccepted       bool     // a dispatcher has answered the submission
}

// jobSettings are those of a command that runs a job.
const jobSettings = config.GroupNATS | config.GroupDataDir | config.GroupFleet

const detachHelp = "leave the job to the fleet at NATS_URL, and print its id"

func newJobCommand(p Process, cmd *cobra.Command, fixed []string, read jobReader) *cobra.Command {
	r := &jobRun{flags: cmd.Flags()}
	// --rate comes with the settings, since an embedded run takes it for its fleet's.
	r.jobFlags = addJobFlags(r.flags, append(fixed, "rate", "rows", "row_parts", "from_parts")...)
	r.flags.BoolVar(&r.detach, "detach", false, detachHelp)
	r.flags.StringVar(&r.urlsFile, "urls-file", "", "a `file` of start URLs, as text, CSV, XLSX or JSON; - is standard input")
	if !slices.Contains(fixed, "rows") {
		r.rows.register(r.flags)
	}
	r.flags.BoolVar(&r.estimate, "estimate", false, "sample the job, print what it would take, and stop")
	addOutputFlags(r.flags, &r.output, &r.explode)
	r.prune.register(r.flags)
	r.files.register(r.flags)
	r.flags.StringVar(&r.logDir, "log-dir", "", "keep a log of the run, with an agent's steps, in this `directory`")

	return newCommand(p, cmd, jobSettings, slog.LevelWarn, r.runner(read))
}

// runner returns the body of a command that runs the job that read makes.
func (r *jobRun) runner(read jobReader) func(context.Context, *session, []string) error {
	return func(ctx context.Context, s *session, args []string) error {
		r.session = s
		if err := r.checkFlags(); err != nil {
			return err
		}
		job, typed, err := read(s, args)
		if err == nil {
			err = r.run(ctx, &job, typed)
		}
		if refusal, ok := errors.AsType[*tasks.Error](err); ok {
			return r.conclude(message.Refusal("", job.ID, refusal), false, &printer{})
		}
		return err
	}
}

// checkFlags refuses a flag that could have no effect.
func (r *jobRun) checkFlags() error {
	if !r.remote() && r.detach {
		return usagef("--detach needs a fleet to leave the job to; set NATS_URL")
	}
	if r.estimate && (r.detach || r.output != "") {
		return usagef("--estimate only prints its estimate; leave out --detach and -o")
	}
	if r.explode != "" && r.output == "" {
		return errExplodeNeedsOutput
	}
	if r.files != "" && (r.detach || r.estimate) {
		return usagef("--files saves the downloads of a job that is waited for; "+
			"use `trawl results ID --follow --files %s` afterwards", r.files)
	}
	if r.logDir != "" && (r.detach || r.estimate) {
		return usagef("--log-dir keeps a log of a job that is waited for; use `trawl trace ID` or `trawl results ID` afterwards")
	}
	if r.detach && r.output != "" {
		return usagef("--detach waits for no results to write; use `trawl results ID --follow -o %s` afterwards", shownOutput(r.output))
	}
	return r.checkFleetFlags(r.flags, "rate")
}

// complete puts the flags into job, and returns all the start URLs that were typed.
func (r *jobRun) complete(job *tasks.Job, fromArgs []string) (typed []string, err error) {
	// Arguments and --url or --urls add up.
	fromArgs = slices.DeleteFunc(slices.Clone(fromArgs), func(u string) bool { return u == "" })
	typed = append(slices.Clone(fromArgs), r.jobFlags.given("url", "urls")...)
	if r.flags.Changed("fields") || r.flags.Changed("schema") { // either replaces all that a job's file has of them
		job.Schema, job.SchemaFields, job.List = nil, nil, false
	}
	if err := r.jobFlags.apply(job); err != nil {
		return nil, err
	}
	if len(fromArgs) > 0 && len(typed) > len(fromArgs) {
		job.URL, job.URLs = "", typed
	}
	dropOutputSecrets(job, r.output)
	if job.Formats == nil && export.IsChunksFile(outputPath(r.output)) {
		job.Formats = []tasks.Format{tasks.FormatChunks}
	}
	if r.remote() && r.flags.Changed("rate") {
		job.Rate = r.settings.Rate
	}
	return typed, cmp.Or(r.addURLsFile(job), r.implyArchive(job))
}

// openFleet connects to the fleet, or starts one for the job.
func (r *jobRun) openFleet(ctx context.Context, launch *client.Launch) (*client.Fleet, error) {
	r.mentionServe()
	if !r.remote() && r.flags.Changed("ask-timeout") && *launch.Resolved.AskTimeout > 0 && !launch.Person.CanBeAsked {
		say(r.Stderr, "With no terminal, an embedded run waits for nobody, whatever ask_timeout says. "+
			"To answer from elsewhere, use `trawl serve`.")
	}
	return client.FleetFor(ctx, &r.settings, launch, r.log)
}

// run returns a [*tasks.Error] if the job is refused before it is submitted.
func (r *jobRun) run(ctx context.Context, job *tasks.Job, fromArgs []string) error {
	typed, err := r.complete(job, fromArgs)
	if err != nil {
		return err
	}
	defer r.rows.close()
	if err := r.readRows(job); err != nil {
		return err
	}
	launch, err := client.NewLaunch(job, r.person(job, typed), os.Open)
	if err != nil {
		return err
	}
	if err := r.rows.attachTo(launch); err != nil {
		return err
	}
	resolved := launch.Resolved
	if r.estimate {
		launch.SetID(tasks.NewID("estimate")) // its own id stays free
		resolved.Since, resolved.Schedule, resolved.Deliver = "", "", nil
	}
	if resolved.Schedule != "" && (r.output != "" || r.files != "" || r.logDir != "") {
		return usagef("a schedule's runs come later, so -o, --files and --log-dir would get nothing; say where results go with --deliver")
	}
	if err := r.prune.check(resolved, r.output); err != nil {
		return err
	}
	if err := r.previewRetry(ctx, resolved); err != nil {
		return err
	}

	out, err := r.newPrinter(ctx, resolved, r.output, r.explode, r.files)
	if err != nil {
		return err
	}
	defer out.discard()
	r.prune.apply(out)
	out.log, err = openRunLog(r.logDir, resolved)
	if err != nil {
		return err
	}
	defer out.log.close()
	out.isRecording = resolved.Record
	out.single = len(resolved.URLs) == 1 && !resolved.FollowsLinks()

	fleet, err := r.openFleet(ctx, launch)
	if err != nil {
		return err
	}
	defer fleet.Close()
	if err := launch.SendInputs(ctx, fleet); err != nil {
		return err
	}
	if err := r.sendFiles(ctx, fleet, job); err != nil {
		return err
	}

	if r.estimate {
		return r.printEstimate(ctx, fleet, resolved)
	}
	err = r.submitAndFollow(ctx, fleet, job, out)
	switch {
	case ctx.Err() == nil || errors.As(err, new(exitStatus)) || errors.Is(context.Cause(ctx), errNoReader):
	case r.remote() && !r.isAccepted && resolved.Schedule != "":
		say(r.Stderr, "No dispatcher has accepted the schedule yet. It is kept once one has, and `trawl schedules` then lists it.")
	case r.remote() && !r.isAccepted:
		say(r.Stderr, "No dispatcher has accepted the job yet. It runs once one has, unless you stop it with `trawl cancel %s`.", job.ID)
	case r.remote():
		say(r.Stderr, "The job goes on. Follow it with `trawl results %s --follow`, or stop it with `trawl cancel %[1]s`.", job.ID)
	default:
		say(r.Stderr, "Interrupted. To resume, run the same command with --id %s", job.ID)
	}
	return err
}

func (r *jobRun) submitAndFollow(ctx context.Context, fleet *client.Fleet, job *tasks.Job, out *printer) error {
	defer out.log.follow(fleet, job.ID)()
	admission, err := r.submit(ctx, fleet, job)
	if err != nil {
		return err
	}
	r.isAccepted = true
	if admission.Refusal != nil {
		return r.conclude(admission.Refusal, false, out)
	}
	if admission.Scheduled != nil {
		return r.printStatus(admission.Scheduled)
	}
	summary, err := fleet.Jobs.Status(ctx, admission.ID)
	switch {
	case err != nil:
		return err
	case admission.Repeat && (summary.Status == tasks.StatusRunning || fleet.Resumed):
		say(r.Stderr, "The job %s was submitted before; resuming it.", job.ID)
	case admission.Repeat:
		say(r.Stderr, "The job %s has finished before; replaying its results.", job.ID)
	}
	r.mentionHolder(ctx, fleet, job)
	if r.detach {
		return r.printOne(summary, job.ID+"\n")
	}
	err = r.printResults(ctx, fleet, summary, true, out)
	// On a fleet, a job that was submitted before is somebody else's to stop.
	isOurs := !r.remote() || !admission.Repeat
	if isOurs && errors.Is(context.Cause(ctx), errNoReader) {
		r.cancelUnread(ctx, fleet, job.ID)
	}
	return err
}

// cancelUnread ends a job whose results nobody reads any more. Left alone, an
// embedded run would stay running, and never expire.
func (r *jobRun) cancelUnread(ctx context.Context, fleet *client.Fleet, id string) {
	if _, err := client.Stop(ctx, fleet.Store, id); err != nil {
		say(r.Stderr, "The job could not be canceled: %v. Stop it with `trawl cancel %s`.", err, id)
	}
}

func (r *jobRun) submit(ctx context.Context, fleet *client.Fleet, job *tasks.Job) (*client.Admission, error) {
	return client.Submit(ctx, fleet.Store, job, client.Delay{After: 5 * time.Second, KeepWaiting: func() bool {
		if r.remote() {
			say(r.Stderr, "The job is stored, and waits for a dispatcher. Is one running?")
		}
		return true
	}})
}
