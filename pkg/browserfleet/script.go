package browserfleet

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
	"github.com/ysmood/gson"

	"github.com/trawlfleet/trawl/internal/stopwatch"
)

// worldName names the isolated world that our script runs in. It shares the
// page's DOM, and the page's own scripts can neither see nor change it.
const worldName = "trawl"

var (
	//go:embed js/elements.js
	elementsJS string
	//go:embed js/snapshot.js
	snapshotJS string
	//go:embed js/actions.js
	actionsJS string
	//go:embed js/invoke.js
	invokeJS string

	script = elementsJS + snapshotJS + actionsJS + invokeJS
)

// call runs a function of our script in the page, and decodes what it returns
// into result. What the function throws is returned as an error.
func (s *Session) call(ctx context.Context, result any, function string, args ...any) error {
	request := proto.RuntimeCallFunctionOn{
		FunctionDeclaration: "function (...args) { return invoke(...args); }",
		ReturnByValue:       true,
		Arguments:           []*proto.RuntimeCallArgument{{Value: gson.New(function)}},
	}
	for _, arg := range args {
		request.Arguments = append(request.Arguments, &proto.RuntimeCallArgument{Value: gson.New(arg)})
	}

	// The document may be replaced between any two calls.
	const tries = 10
	page := s.page.Context(ctx)
	for try := 1; ; try++ {
		reply, err := callInWorld(page, request)
		if err == nil {
			return decodeReply(reply, result)
		}
		if _, fromBrowser := errors.AsType[*cdp.Error](err); !fromBrowser || try == tries {
			return err
		}
		if err := stopwatch.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// callInWorld installs the script in a document the first time that it is
// needed there. Chromium could install it as each document loads, but after a
// change of process it then gives that world's name to a new, empty one.
func callInWorld(page *rod.Page, request proto.RuntimeCallFunctionOn) (*proto.RuntimeCallFunctionOnResult, error) {
	world, err := proto.PageCreateIsolatedWorld{FrameID: page.FrameID, WorldName: worldName}.Call(page)
	if err != nil {
		return nil, err
	}
	request.ExecutionContextID = world.ExecutionContextID
	reply, err := request.Call(page)
	if err != nil || reply.ExceptionDetails == nil { // invoke itself throws nothing
		return reply, err
	}
	if _, err := (proto.RuntimeEvaluate{Expression: script, ContextID: world.ExecutionContextID}).Call(page); err != nil {
		return nil, err
	}
	return request.Call(page)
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
