package browsercmd

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestACommandOutlastsHoldersThatEndBeforeTakingIt(t *testing.T) {
	t.Parallel()
	berth := testkit.Must(FindSessionSocket(&config.Settings{DataDir: t.TempDir(), Session: "dev"}))
	commands := Commands()
	open := commands[slices.IndexFunc(commands, func(c Command) bool { return c.Name == "open" })]
	listen := func() net.Listener {
		return testkit.Must(new(net.ListenConfig).Listen(t.Context(), "unix", berth.socket))
	}
	var holders sync.WaitGroup
	defer holders.Wait()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	leaving := listen()
	holders.Go(func() {
		conn, _ := leaving.Accept()
		_ = errors.Join(leaving.Close(), conn.Close())
	})
	starts := 0
	_, err := berth.Call(ctx, open, open.New(), nil, func() *exec.Cmd {
		starts++
		if starts == 2 {
			listener := listen()
			holders.Go(func() {
				(&Server{Driver: New(Config{}), Idle: time.Hour}).Serve(ctx, listener)
			})
		}
		return exec.CommandContext(ctx, testkit.Must(os.Executable()), "-test.run=^$")
	})
	testkit.Fails(t, err, "open needs a URL")

	// That has left no session, so the very next command finds none.
	_, err = Call(ctx, berth.socket, open, open.New(), nil)
	testkit.Equal(t, "there is no server", errors.Is(err, ErrNoServer), true)
}
