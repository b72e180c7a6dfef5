package browserfleet_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"testing"

	"github.com/coder/websocket"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

func TestMessagesOnAWebSocketAreHeldAndKeepTheirOrder(t *testing.T) {
	t.Parallel()
	const sender = `const socket = new WebSocket("ws://" + location.host + "/socket");
		socket.onopen = () => {
			const bytes = new TextEncoder().encode("bytes");
			socket.send("first"); socket.send("refused"); socket.send(bytes); bytes.fill(0); socket.send(new Blob(["blob"])); socket.close();
		}`
	pool := newPool(t, browserfleet.Config{Size: 1})
	hold := func(_ context.Context, r *browserfleet.Request) error {
		if r.Method == browserfleet.MethodSocket && r.Body == "refused" {
			return errors.New("refused")
		}
		return nil
	}
	for name, page := range map[string]string{
		"a page":                  `<script src="/sender.js"></script>`,
		"a frame":                 `<iframe src="/frame"></iframe>`,
		"a frame of another site": `<script>document.write('<iframe src="//localhost:' + location.port + '/frame"></iframe>')</script>`,
		"a popup":                 `<button onclick="window.open('/frame')">Open</button>`,
		"a worker":                `<script>new Worker("/sender.js")</script>`,
		"a worker's worker":       `<script>new Worker("/outer.js")</script>`,
		"a shared worker":         `<script>new SharedWorker("/sender.js")</script>`,
		"a service worker":        `<script>navigator.serviceWorker.register("/sender.js")</script>`,
	} {
		t.Run(name, func(t *testing.T) {
			received := make(chan []string, 1)
			mux := http.NewServeMux()
			mux.Handle("/", testkit.Pages{"/": page, "/frame": `<script src="/sender.js"></script>`})
			for path, script := range map[string]string{"/sender.js": sender, "/outer.js": `new Worker("/sender.js")`} {
				mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("Content-Type", "text/javascript")
					_, _ = io.WriteString(w, script)
				})
			}
			mux.HandleFunc("/socket", func(w http.ResponseWriter, r *http.Request) { received <- readMessages(w, r) })
			tab := open(t, pool, testkit.NewSite(t, mux).URL, browserfleet.SessionOptions{Hold: hold})
			if name == "a popup" { // which a full Chromium blocks without a click
				tab.click("Open")
			}
			testkit.Equal(t, "messages", testkit.Receive(t, "the socket to close", received), []string{"first", "bytes", "blob"})
		})
	}
}

func readMessages(w http.ResponseWriter, r *http.Request) (messages []string) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil
	}
	defer func() { _ = socket.CloseNow() }()
	for {
		_, data, err := socket.Read(r.Context())
		if err != nil {
			return messages
		}
		messages = append(messages, string(data))
	}
}
