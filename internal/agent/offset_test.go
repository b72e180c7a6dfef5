package agent_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/trawlfleet/trawl/internal/agent"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A mouseLog notes the actions that take pixels or a passage.
type mouseLog struct {
	agent.Browser
	actions []string
}

func (m *mouseLog) note(action, ref string, detail any) error {
	m.actions = append(m.actions, fmt.Sprintf("%s %s %v", action, ref, detail))
	return nil
}

func (m *mouseLog) DragBy(_ context.Context, ref string, offset browserfleet.Offset) error {
	return m.note("drag", ref, offset)
}

func (m *mouseLog) HoverOffset(_ context.Context, ref string, offset browserfleet.Offset) error {
	return m.note("hover", ref, offset)
}

func (m *mouseLog) Highlight(_ context.Context, ref, text string) error {
	return m.note("highlight", ref, text)
}

func TestToolsThatTakePixelsOrAPassage(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		call, told string
		hasSurface bool
		want       []string
	}{
		{call: `drag {"from":"e1","dx":-30}`, told: "by -30,0", want: []string{"drag e1 {-30 0}"}},
		{call: `drag {"from":"e1","to":"e2","dy":5}`, told: `either "to" or a distance`},
		{call: `drag {"from":"e1","dx":0,"dy":0}`, told: `either "to" or a distance`},
		{call: `hover {"ref":"e1","dy":5}`, told: `has no argument`},
		{call: `hover {"ref":"e4","dy":5}`, hasSurface: true, told: "at 0,5 from its middle", want: []string{"hover e4 {0 5}"}},
		{call: `highlight {"ref":"e1","text":"Add"}`, told: "Highlighted", want: []string{"highlight e1 Add"}},
	} {
		var mouse mouseLog
		tr := trial{browser: fakeBrowser{Browser: &mouse, hasSurface: c.hasSurface}}
		tr.run(t, c.call, "done")
		testkit.Contains(t, tr.told(1), c.told)
		testkit.Equal(t, c.call, mouse.actions, c.want)
	}
}
