package browserfleet

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
	"github.com/ysmood/gson"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// worldName names the isolated world that our script runs in. It shares the
// page's DOM, and the page's own scripts can neither see nor change it.
const worldName = "trawl"

//go:embed js
var scripts embed.FS

// script is what runs in that world. A file's constants may use only those of the files before it.
var script = joinScripts("elements", "hints", "colours", "page", "records", "readable", "widgets", "choices", "editors", "grids",
	"virtual", "figures", "highlight", "snapshot", "controls", "actions", "effects", "secrets", "handson", "serialize",
	"lists", "rows", "growing", "consent", "targets", "invoke")

func joinScripts(names ...string) string {
	var all strings.Builder
	for _, name := range names {
		source, _ := scripts.ReadFile("js/" + name + ".js") // no test of a page passes if one is missing
		all.Write(source)
	}
	return all.String()
}

// A frame is a tab's top frame, or one inside it.
type frame struct {
	id      proto.PageFrameID
	session proto.TargetSessionID // the session of the target that draws it

	parent *frame
	ref    string // the ref of its element in parent

	// entry is DevTools' handle on our script in the frame's document, or nil. It saves asking for the world
	// before each call. A world's id would not do, since another process may give the same to the page's own world.
	entry atomic.Pointer[proto.RuntimeRemoteObjectID]
}

// call runs a function of our script in a frame, and decodes what it returns
// into result. What the function throws is returned as an error.
func (s *Session) call(ctx context.Context, f *frame, result any, function string, args ...any) error {
	request := proto.RuntimeCallFunctionOn{
		FunctionDeclaration: "function (...args) { return invoke(...args); }",
		ReturnByValue:       true,
		AwaitPromise:        true,
		Arguments:           []*proto.RuntimeCallArgument{{Value: gson.New(function)}},
	}
	for _, arg := range args {
		argument, isNode := arg.(*proto.RuntimeCallArgument)
		if !isNode {
			argument = &proto.RuntimeCallArgument{Value: gson.New(arg)}
		}
		request.Arguments = append(request.Arguments, argument)
	}

	// The document may be replaced between any two calls.
	const tries = 10
	for try := 1; ; try++ {
		reply, err := f.callInWorld(s.client(ctx, f.session), request)
		if err == nil {
			return decodeReply(reply, result)
		}
		if fromBrowser(err) && f.parent != nil {
			return errors.New("the element's frame has gone; use a ref from the latest snapshot")
		}
		if !fromBrowser(err) || try == tries {
			return err
		}
		if err := stopwatch.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// callWithRefs is call for a function that hands out refs. It takes the session's highest as
// its last argument, and returns its own as lastRef.
func (s *Session) callWithRefs(ctx context.Context, f *frame, result any, function string, args ...any) error {
	s.reading.Lock()
	defer s.reading.Unlock()
	var reply json.RawMessage
	if err := s.call(ctx, f, &reply, function, append(args, s.lastRef)...); err != nil {
		return err
	}
	var refs struct{ LastRef int }
	if err := json.Unmarshal(reply, &refs); err != nil {
		return err
	}
	s.lastRef = refs.LastRef
	return json.Unmarshal(reply, result)
}

// fromBrowser reports whether the browser has refused a call, as it does when
// the document, the frame or the node has gone.
func fromBrowser(err error) bool { return errors.As(err, new(*cdp.Error)) }

// node returns DevTools' handle on the element ref, or on the document for "".
func (s *Session) node(ctx context.Context, f *frame, ref string) (proto.RuntimeRemoteObjectID, error) {
	reply, err := f.callInWorld(s.client(ctx, f.session), proto.RuntimeCallFunctionOn{
		FunctionDeclaration: "function (ref) { return nodeOf(ref); }",
		Arguments:           []*proto.RuntimeCallArgument{{Value: gson.New(ref)}},
	})
	if err != nil {
		return "", err
	}
	return reply.Result.ObjectID, nil
}

func worldOf(c client, frame proto.PageFrameID) (proto.RuntimeExecutionContextID, error) {
	world, err := proto.PageCreateIsolatedWorld{FrameID: frame, WorldName: worldName}.Call(c)
	if err != nil {
		return 0, err
	}
	return world.ExecutionContextID, nil
}

// callInWorld makes a call in our script's world of the frame's current document.
func (f *frame) callInWorld(c client, request proto.RuntimeCallFunctionOn) (*proto.RuntimeCallFunctionOnResult, error) {
	if entry := f.entry.Load(); entry != nil {
		request.ObjectID = *entry
		if reply, err := request.Call(c); !fromBrowser(err) { // or else it has died with its document
			return reply, err
		}
	}
	entry, err := f.findEntry(c)
	if err != nil {
		return nil, err
	}
	f.entry.Store(&entry)
	request.ObjectID = entry
	return request.Call(c)
}

// findEntry installs the script in a document, unless it is there. Chromium may have installed it as the
// document loaded, but after a change of process it gives that world's name to a new, empty one.
func (f *frame) findEntry(c client) (proto.RuntimeRemoteObjectID, error) {
	world, err := worldOf(c, f.id)
	if err != nil {
		return "", err
	}
	lookUp := proto.RuntimeEvaluate{Expression: "globalThis.invoke", ContextID: world}
	found, err := lookUp.Call(c)
	if err == nil && found.Result.ClassName != "AsyncFunction" {
		// It throws if another goroutine has just installed it, which does no harm.
		if _, err := (proto.RuntimeEvaluate{Expression: script, ContextID: world}).Call(c); err != nil {
			return "", err
		}
		found, err = lookUp.Call(c)
	}
	if err != nil {
		return "", err
	}
	return found.Result.ObjectID, nil
}

func decodeReply(reply *proto.RuntimeCallFunctionOnResult, result any) error {
	if reply.ExceptionDetails != nil {
		return fmt.Errorf("run a script in the page: %s", reply.ExceptionDetails.Text)
	}
	outcome := struct {
		Value any
		Error string
	}{Value: result}
	data, err := reply.Result.Value.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(data, &outcome)
	}
	if outcome.Error != "" {
		return fmt.Errorf("%.1000s", outcome.Error)
	}
	return err
}
