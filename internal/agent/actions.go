package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// perform carries out a call of a tool that is a browser action.
func (r *run) perform(ctx context.Context, call *toolCall) (outcome string, err error) {
	switch a := call.action.(type) {
	case *action.Type:
		r.prepareTyping(ctx, a)
	case *action.Select:
		err = r.prepareChoice(a)
	case *action.Goto:
		a.URL, err = r.vetURL(ctx, a.URL)
	case *action.Upload:
		// Only inputs can be uploaded, so that no page can have one site's download sent to another.
		a.Files = make([]browserfleet.File, 1)
		a.Files[0], err = r.open(ctx, call.File, r.Job.Inputs)
	}
	if err != nil {
		return "", err
	}
	call.result, err = call.action.Do(ctx, action.Page{Browser: r.Browser, Name: r.describeElement})
	if call.tool == "click" && r.Browser.AsksForFile() {
		return call.result.Summary + " It asks for a file, which only upload can give, from the job's inputs.", err
	}
	return call.result.Summary, err
}

// vetURL makes an address absolute, and has it approved if it speaks of a consequence.
func (r *run) vetURL(ctx context.Context, address string) (string, error) {
	base, err := weburl.NewBase(r.unmaskedURL)
	if err != nil || !strings.HasPrefix(r.unmaskedURL, "http") {
		base, _ = weburl.NewBase(r.Start) // the page is one of the browser's own
	}
	u, err := base.Resolve(address)
	if err != nil {
		return "", fmt.Errorf("%.200q: %w", address, err)
	}
	return u.String(), r.Approver.VetURL(ctx, u)
}

// describeElement returns the role and name of ref, as the model saw them.
func (r *run) describeElement(ref string) string {
	e := r.page.Element(ref)
	switch {
	case e == nil:
		return ref
	case e.Twin && e.Row != "":
		return fmt.Sprintf("%s in %q", e, e.Row)
	}
	return e.String()
}
