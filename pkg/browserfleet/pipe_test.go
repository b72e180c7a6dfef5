package browserfleet_test

import (
	"context"
	"errors"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// listeningPorts starts a browser, and returns the TCP ports on which any of its processes listens.
func listeningPorts(t *testing.T, args ...string) (ports []uint32) {
	t.Helper()
	logger, log := testkit.Logger(t)
	testkit.Must(newPool(t, browserfleet.Config{Args: args, Logger: logger}).Probe(t.Context()))
	for _, process := range testkit.Descendants(started(log)[0]) {
		sockets, _ := process.Connections() // some processes are short-lived
		for _, socket := range sockets {
			if socket.Status == "LISTEN" {
				ports = append(ports, socket.Laddr.Port)
			}
		}
	}
	return ports
}

func TestABrowserListensOnNoPort(t *testing.T) {
	t.Parallel()
	if len(listeningPorts(t, "--remote-debugging-port=0")) == 0 {
		t.Skip("this process cannot see even a port that the browser was told to open")
	}
	testkit.Equal(t, "ports", listeningPorts(t), nil)
}

func TestClosingAConnectionEndsItsCallsAndContextsAndNoOthers(t *testing.T) {
	t.Parallel()
	pool := newPool(t, browserfleet.Config{})
	testkit.Must(pool.Probe(t.Context()))
	openTab := func(ctx context.Context) (conn *rod.Browser, session string) {
		conn = testkit.Must(pool.Connect(ctx))
		isolated := testkit.Must(proto.TargetCreateBrowserContext{DisposeOnDetach: true}.Call(conn))
		tab := testkit.Must(proto.TargetCreateTarget{URL: "about:blank", BrowserContextID: isolated.BrowserContextID}.Call(conn))
		attached := testkit.Must(proto.TargetAttachToTarget{TargetID: tab.TargetID, Flatten: true}.Call(conn))
		return conn, string(attached.SessionID)
	}
	evaluate := func(conn *rod.Browser, session, script string) error {
		_, err := conn.Call(t.Context(), session, "Runtime.evaluate", proto.RuntimeEvaluate{Expression: script})
		return err
	}
	stuckCtx, closeStuck := context.WithCancel(t.Context())
	defer closeStuck()
	stuck, stuckTab := openTab(stuckCtx)
	healthy, healthyTab := openTab(t.Context())

	// The script logs a line, and then never returns.
	testkit.Must(stuck.Call(t.Context(), stuckTab, "Runtime.enable", nil))
	events := stuck.Event()
	ended := make(chan error, 1)
	go func() { ended <- evaluate(stuck, stuckTab, "console.log(1); for (;;);") }()
	for method := ""; method != "Runtime.consoleAPICalled"; {
		method = testkit.Receive(t, "the script's line", events).Method
	}
	testkit.Check(t, evaluate(healthy, healthyTab, "1"))

	closeStuck()
	testkit.Fails(t, testkit.Receive(t, "the stuck call to end", ended), "connection to the browser is closed")
	testkit.Eventually(t, "one context is left", func() bool {
		return len(testkit.Must(proto.TargetGetBrowserContexts{}.Call(healthy)).BrowserContextIDs) == 1
	})
	testkit.Check(t, evaluate(healthy, healthyTab, "1"))
}

func TestAPipeThatNobodyReadsBlocksNoCall(t *testing.T) {
	t.Parallel()
	call, closePipe, err := browserfleet.OpenUnreadPipe()
	testkit.Check(t, err)
	defer closePipe()

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	queued := 0
	for errors.Is(call(cancelled), context.Canceled) {
		queued++
	}
	if queued < browserfleet.MaxUnsent {
		t.Errorf("only %d calls were queued, want at least %d", queued, browserfleet.MaxUnsent)
	}
	testkit.Fails(t, call(t.Context()), "stopped reading")
}
