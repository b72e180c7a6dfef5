package solver

import (
	"encoding/json"
	"image"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// A call is one use of a tool.
type call struct {
	tool string
	args args
}

type args map[string]any

func (c call) arguments() string { return string(testkit.Must(json.Marshal(c.args))) }

func answerWith(calls ...call) testkit.Answer {
	var toolsAndArgs []string
	for _, c := range calls {
		toolsAndArgs = append(toolsAndArgs, c.tool, c.arguments())
	}
	return testkit.RawCalls(toolsAndArgs...)
}

func click(element item) call { return call{"click", args{"ref": element.ref}} }

func hover(element item) call { return call{"hover", args{"ref": element.ref}} }

func fill(field item, text string) call { return call{"type", args{"ref": field.ref, "text": text}} }

func enter(field item, text string) call {
	return call{"type", args{"ref": field.ref, "text": text, "submit": true}}
}

func choose(list item, value string) call {
	return call{"select", args{"ref": list.ref, "value": value}}
}

func press(key string) call { return call{"press", args{"key": key}} }

func drag(from, to item) call { return call{"drag", args{"from": from.ref, "to": to.ref}} }

func dragBy(from item, by image.Point) call {
	return call{"drag", args{"from": from.ref, "dx": by.X, "dy": by.Y}}
}

func highlight(text string) call { return call{"highlight", args{"text": text}} }

func scroll(area item, direction string) call {
	return call{"scroll", args{"ref": area.ref, "direction": direction}}
}

func wait(ms int) call { return call{"wait", args{"ms": ms}} }

func giveUp(why string) call { return call{"give_up", args{"why": why}} }
