package browserfleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-rod/rod/lib/proto"
)

// A page can send UDP round any proxy unless the browser was started with
// these. Full Chromium reads one, and the headless shell the other.
const (
	shellWebRTCFlag = "--force-webrtc-ip-handling-policy=disable_non_proxied_udp"
	fullWebRTCFlag  = "--webrtc-ip-handling-policy=disable_non_proxied_udp"
)

var errNoSharedFiles = errors.New("the attached browser does not see this process's files; " +
	"run both as one user, with one temporary directory")

// CheckCDPURL reports whether a browser at a DevTools address could reach a session's proxy.
func CheckCDPURL(raw string) error {
	_, err := parseCDPURL(raw)
	return err
}

// parseCDPURL does not quote the URL, which for a hosted browser holds a token.
func parseCDPURL(raw string) (*url.URL, error) {
	if !strings.Contains(raw, "://") {
		raw = "http://" + raw
	}
	u, err := url.Parse(raw)
	if err != nil || u.Host == "" {
		return nil, errors.New("it is not a DevTools address; write it like http://127.0.0.1:9222")
	}
	if addr, _ := netip.ParseAddr(u.Hostname()); !addr.IsLoopback() && u.Hostname() != "localhost" {
		return nil, errors.New("the browser must be on loopback, because its every request goes through the guard's proxy on 127.0.0.1; " +
			"run the worker on the browser's machine, or in its pod")
	}
	if u.Scheme != "http" && u.Scheme != "ws" || u.Port() == "" {
		return nil, errors.New("it must be an http or ws address with a port, like http://127.0.0.1:9222")
	}
	return u, nil
}

// attachBrowser takes up a browser that somebody else runs, once that has shown
// that it can be fenced, unless it is personal. Stopping it only hangs up.
func attachBrowser(ctx context.Context, cfg Config) (_ *browser, err error) {
	u, err := parseCDPURL(cfg.CDPURL)
	if err != nil {
		return nil, err
	}
	b := &browser{bin: u.Host, attached: true, personal: cfg.Personal, signature: cfg.Signature}
	defer func() {
		if err != nil {
			b.stop()
			err = fmt.Errorf("attach to the browser at %s: %w", u.Host, err)
		}
	}()
	ctx, cancel := context.WithTimeoutCause(ctx, controlTimeout, errors.New("it does not answer"))
	defer cancel()
	b.url, err = socketOf(ctx, u)
	if err != nil {
		return nil, err
	}
	if err := b.openControl(ctx); err != nil {
		return nil, err
	}
	events := b.control.Event()
	b.exited = make(chan struct{})
	go func() {
		defer close(b.exited)
		for range events { // the channel closes with the connection
		}
	}()

	b.profile, err = newProfileDir(Confinement{})
	if err != nil || cfg.Personal {
		return b, err
	}
	var info struct{ CommandLine string }
	if err := (client{b.control, ctx, ""}).ask("SystemInfo.getInfo", nil, &info); err != nil {
		return nil, err
	}
	if !strings.Contains(info.CommandLine, shellWebRTCFlag) || !strings.Contains(info.CommandLine, fullWebRTCFlag) {
		return nil, fmt.Errorf("a page could go round the guard by WebRTC; start the browser with %s %s", shellWebRTCFlag, fullWebRTCFlag)
	}
	return b, b.checkAttached(ctx)
}

// socketOf returns the address of the browser's DevTools socket. That changes
// with each start of the browser, which an http address outlasts.
func socketOf(ctx context.Context, u *url.URL) (string, error) {
	if u.Scheme == "ws" && strings.Trim(u.Path, "/") != "" {
		return u.String(), nil
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+u.Host+"/json/version", nil)
	if err != nil {
		return "", err
	}
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return "", fmt.Errorf("%w; start it with --remote-debugging-port=%s", err, u.Port())
	}
	defer resp.Body.Close()
	var version struct{ WebSocketDebuggerURL string }
	_ = json.NewDecoder(io.LimitReader(resp.Body, 1<<16)).Decode(&version) // it then stays empty
	socket, err := url.Parse(version.WebSocketDebuggerURL)
	if err != nil || socket.Scheme != "ws" {
		return "", errors.New("what answers there is not a browser's DevTools")
	}
	socket.Host = u.Host
	return socket.String(), nil
}

// checkAttached has the browser ask a proxy of ours for a page, which one in a container
// with a forwarded port cannot. It also finds out whether it sees our files.
func (b *browser) checkAttached(ctx context.Context) error {
	proxy, err := startTrialProxy(ctx)
	if err != nil {
		return err
	}
	defer proxy.close()
	conn, err := b.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.close()
	if err := conn.isolate(proxy.url); err != nil {
		return err
	}
	tab, err := conn.blankTab().Call(conn)
	if err != nil {
		return err
	}
	session, err := proto.TargetAttachToTarget{TargetID: tab.TargetID, Flatten: true}.Call(conn)
	if err != nil {
		return err
	}
	page := client{conn, ctx, session.SessionID}
	if err := page.send(proto.PageNavigate{URL: proxy.url}); err != nil || !proxy.used.Load() {
		return cmp.Or(err, errors.New("its requests do not reach the guard's proxy on 127.0.0.1; "+
			"it must share this process's network, and no policy may set its proxy"))
	}

	probe := filepath.Join(b.profile.Name(), "probe.txt")
	if err := os.WriteFile(probe, []byte("probe"), 0o600); err != nil {
		return err
	}
	read, err := proto.PageNavigate{URL: (&url.URL{Scheme: "file", Path: filepath.ToSlash(probe)}).String()}.Call(page)
	b.cannotSeeFiles = err != nil || read.ErrorText != ""
	return nil
}
