package browserfleet

import (
	"encoding/json"
	"fmt"

	"github.com/go-rod/rod/lib/proto"
	"github.com/ysmood/gson"
)

// runScript calls a function of a script that stands by itself, in our isolated
// world of a frame. It awaits what that returns, and decodes it into result, if any.
func runScript(c client, frame proto.PageFrameID, source, function string, result any, args ...any) error {
	world, err := worldOf(c, frame)
	if err != nil {
		return err
	}
	request := proto.RuntimeCallFunctionOn{
		FunctionDeclaration: fmt.Sprintf("function (...args) {\n%s\nreturn %s(...args); }", source, function),
		ExecutionContextID:  world, AwaitPromise: true, ReturnByValue: true,
	}
	for _, arg := range args {
		request.Arguments = append(request.Arguments, &proto.RuntimeCallArgument{Value: gson.New(arg)})
	}
	var reply struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails *struct{ Exception struct{ ClassName string } }
	}
	switch err := c.ask(request.ProtoReq(), request, &reply); {
	case err != nil:
		return err
	case reply.ExceptionDetails != nil: // whose message could quote what the page has stored
		return fmt.Errorf("%s threw a %s", function, reply.ExceptionDetails.Exception.ClassName)
	case result == nil:
		return nil
	}
	return json.Unmarshal(reply.Result.Value, result)
}
