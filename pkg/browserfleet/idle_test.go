package browserfleet

import (
	"testing"
	"testing/synctest"

	"github.com/go-rod/rod/lib/proto"
)

func TestAScriptThatHasJustComeKeepsOnlyItsOwnActionFromEndingEarly(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		a := &activity{targets: map[proto.TargetSessionID]*tab{}}
		a.addTab("tab", "session")
		defer a.current.close()
		want := func(when string, wantsCalm bool) {
			if _, isCalm := a.calm(a.current); isCalm != wantsCalm {
				t.Errorf("%s, calm is %t", when, isCalm)
			}
		}

		a.current.traffic.begin(&event{RequestID: "module", Type: "Script"})
		a.current.requestEnded("module")
		want("right after the script", false)

		a.screen = func(*Request) error { return nil }
		a.beginAction()
		want("in an expansion", false)

		a.screen = nil
		a.beginAction()
		want("in the next action", true)
	})
}
