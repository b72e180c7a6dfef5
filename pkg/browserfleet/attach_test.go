package browserfleet_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

var noWebRTC = []string{"--force-webrtc-ip-handling-policy=disable_non_proxied_udp", "--webrtc-ip-handling-policy=disable_non_proxied_udp"}

// runBrowser starts a browser as its owner would, with DevTools at address.
func runBrowser(t *testing.T, address string, args ...string) (stop func()) {
	t.Helper()
	_, port, _ := strings.Cut(address, ":")
	profile := t.TempDir()
	args = append(args, "--headless", "--remote-debugging-port="+port, "--user-data-dir="+filepath.Join(profile, "profile"),
		"--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1", "--disable-background-networking", "--disable-component-update")
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	_, stop = testkit.StartBrowser(t, append(args, "about:blank")...)
	return stop
}

func TestAnAttachedBrowserIsFencedAndLeftRunning(t *testing.T) {
	t.Parallel()
	outside := testkit.NewSiteAt(t, "127.0.0.2", testkit.Pages{"/": "outside"})
	site := testkit.NewSite(t, testkit.Pages{"/": `<a href="/file" download="a.txt">Get</a><img src="` + outside.URL + `" onerror="this.after('refused')">`, "/file": "content"})
	address := testkit.FreeAddress(t)
	stop := runBrowser(t, address, noWebRTC...)

	first := newPool(t, browserfleet.Config{CDPURL: address})
	page := open(t, first, site.URL, browserfleet.SessionOptions{})
	page.waitFor("refused")
	testkit.Equal(t, "connections round the proxy", outside.Connections(), 0)
	testkit.Check(t, page.Click(t.Context(), page.ref("Get")))
	var got string
	testkit.Eventually(t, "the download arrives", func() bool {
		testkit.Must(page.Downloads(t.Context(), func(f browserfleet.File) error { got = string(f.Data); return nil }))
		return got == "content"
	})
	page.Close()
	first.Close()

	second := newPool(t, browserfleet.Config{CDPURL: "http://" + address})
	testkit.Must(second.Probe(t.Context()))
	stop()
	_, err := second.Probe(t.Context())
	testkit.Fails(t, err, "--remote-debugging-port")
	runBrowser(t, address, noWebRTC...)
	testkit.Must(second.Probe(t.Context()))
}

func TestABrowserThatCannotBeFencedIsRefused(t *testing.T) {
	t.Parallel()
	address := testkit.FreeAddress(t)
	runBrowser(t, address)
	for url, want := range map[string]string{
		address:                                 noWebRTC[0],
		testkit.NewSite(t, testkit.Pages{}).URL: "not a browser's DevTools",
		"ws://browser.invalid:9222":             "must be on loopback",
		"127.0.0.1":                             "with a port",
	} {
		_, err := newPool(t, browserfleet.Config{CDPURL: url}).Probe(t.Context())
		testkit.Fails(t, err, want)
	}
}
