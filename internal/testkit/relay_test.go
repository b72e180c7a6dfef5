package testkit

import (
	"io"
	"net"
	"testing"
)

func TestARelayDeliversWhatItHeldUnlessItIsCut(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{"mended": "late", "cut": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			listener := Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
			defer listener.Close()
			relay := NewRelay(t, "tcp", listener.Addr().String())
			client := Must(new(net.Dialer).DialContext(t.Context(), "tcp", relay.Addr))
			server := Must(listener.Accept())
			defer server.Close()

			relay.Hold()
			Must(io.WriteString(client, "late"))
			Check(t, client.Close())
			if name == "cut" {
				relay.Cut()
			}
			relay.Mend()
			Equal(t, "what the server gets", string(Must(io.ReadAll(server))), want)
		})
	}
}
