package fetch

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"go.uber.org/goleak"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newFetcher(t *testing.T) *Fetcher {
	t.Helper()
	f := New(new(net.Dialer).DialContext)
	t.Cleanup(f.Close)
	return f
}

func request(url string) Request {
	return Request{URL: url, Timeout: testkit.Timeout, Admit: func(context.Context, Hop) error { return nil }}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	return testkit.NewSite(t, handler).URL
}

func compress(data []byte, coding string) []byte {
	var out bytes.Buffer
	w := map[string]func() io.WriteCloser{
		"gzip": func() io.WriteCloser { return gzip.NewWriter(&out) },
		"zlib": func() io.WriteCloser { return zlib.NewWriter(&out) },
		"raw":  func() io.WriteCloser { return testkit.Must(flate.NewWriter(&out, 1)) },
		"br":   func() io.WriteCloser { return brotli.NewWriterLevel(&out, 1) },
		"zstd": func() io.WriteCloser {
			return testkit.Must(zstd.NewWriter(&out, zstd.WithEncoderLevel(zstd.SpeedFastest)))
		},
	}[coding]()
	testkit.Must(w.Write(data))
	_ = w.Close()
	return out.Bytes()
}

func getCoded(t *testing.T, coding string, body []byte) (*page.Source, error) {
	t.Helper()
	return newFetcher(t).Get(t.Context(), request(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
		w.Header().Set("Content-Encoding", coding)
		_, _ = w.Write(body)
	})+"/page.xml.gz")) // a name at which colly would gunzip
}

func TestBodiesAreDecodedAndOtherwiseLeftAlone(t *testing.T) {
	t.Parallel()
	text := []byte("<p>caf\xe9")
	for _, c := range []struct {
		coding string
		body   []byte
	}{
		{"gzip", compress(text, "gzip")}, {"deflate", compress(text, "zlib")}, {"deflate", compress(text, "raw")},
		{"BR", compress(text, "br")}, {"zstd", compress(text, "zstd")}, {"gzip, br", compress(compress(text, "gzip"), "br")},
		{"gzip", text}, {"utf-8", text}, {"gzip", append(compress(text, "gzip"), "<!-- cached in 0.1 s -->"...)},
	} {
		src, err := getCoded(t, c.coding, c.body)
		testkit.Check(t, err)
		testkit.Equal(t, c.coding, src.Body, text)
	}
}

func TestABodyThatIsCutShortOrExpandsTooFarIsRefused(t *testing.T) {
	t.Parallel()
	huge := bytes.Repeat([]byte("<p>word "), page.MaxBytes/8+1)
	for _, coding := range []string{"gzip", "br", "zstd"} {
		bomb := compress(huge, coding)
		if _, err := getCoded(t, coding, bomb); !errors.Is(err, page.ErrTooLarge) {
			t.Errorf("%s: got %v, want ErrTooLarge", coding, err)
		}
		_, err := getCoded(t, coding, bomb[:len(bomb)/100])
		if failure, ok := errors.AsType[*Error](err); !ok || failure.Fault != Broken {
			t.Errorf("part of %s: got %v, want a broken exchange", coding, err)
		}
	}
}

func TestAResponseThatDripsIsGivenUp(t *testing.T) {
	t.Parallel()
	req := request(serve(t, func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			fmt.Fprint(w, "<p>drip")
			w.(http.Flusher).Flush()
			time.Sleep(10 * time.Millisecond)
		}
	}))
	req.Timeout = time.Second
	_, err := newFetcher(t).Get(t.Context(), req)
	testkit.Equal(t, "code", tasks.AsError(err).Code, tasks.CodeTimeout)
	testkit.Fails(t, err, "nav_timeout")
}

func TestEachHopGetsItsOwnHeaders(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "-> /next", "/next": "page", "/loop": "-> /loop"})
	req := request(site.URL)
	req.Admit = func(_ context.Context, hop Hop) error {
		if hop.Redirects == 0 {
			hop.Header.Set("X-Key", "secret")
		}
		return nil
	}
	f := newFetcher(t)
	testkit.Equal(t, "URL", testkit.Must(f.Get(t.Context(), req)).URL, site.URL+"/next")
	first, second := site.Hits()[0].Header, site.Hits()[1].Header
	testkit.Equal(t, "keys", []string{first.Get("X-Key"), second.Get("X-Key")}, []string{"secret", ""})
	testkit.Contains(t, second.Get("User-Agent"), "Chrome/"+strings.Split(second.Get("Sec-Ch-Ua"), `"`)[3])

	if _, err := f.Get(t.Context(), request(site.URL+"/loop")); !errors.Is(err, ErrRedirects) {
		t.Errorf("a loop: got %v, want ErrRedirects", err)
	}
}

// pickySite answers only a client whose handshake has Chrome's GREASE values.
func pickySite(t *testing.T, http2, atHandshake bool) (server *httptest.Server, refusals func() int) {
	t.Helper()
	var mu sync.Mutex
	refused := map[string]bool{}
	server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if refused[r.RemoteAddr] {
			w.Header().Set("Connection", "close")
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, "<p>", r.Proto)
	}))
	server.EnableHTTP2, server.Config.ErrorLog = http2, log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if hello.CipherSuites[0]&0x0f0f == 0x0a0a {
			return nil, nil
		}
		mu.Lock()
		defer mu.Unlock()
		refused[hello.Conn.RemoteAddr().String()] = true
		if atHandshake {
			return nil, errors.New("not a browser")
		}
		return nil, nil
	}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, func() int {
		mu.Lock()
		defer mu.Unlock()
		return len(refused)
	}
}

func TestChromesHandshakeFollowsARefusalAndIsRemembered(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		http2, atHandshake bool
		want               string
	}{{true, false, "<p>HTTP/2.0"}, {false, false, "<p>HTTP/1.1"}, {true, true, "<p>HTTP/2.0"}} {
		server, refusals := pickySite(t, c.http2, c.atHandshake)
		f := newFetcher(t)
		f.plain.TLSClientConfig.RootCAs = server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
		for range 3 {
			src := testkit.Must(f.Get(t.Context(), request(server.URL)))
			testkit.Equal(t, "answer", []any{src.Status, string(src.Body)}, []any{http.StatusOK, c.want})
		}
		testkit.Equal(t, "refused connections", refusals(), 1)
	}
}

func TestABadCertificateIsNotTriedAnotherWay(t *testing.T) {
	t.Parallel()
	server, _ := pickySite(t, true, false)
	_, err := newFetcher(t).Get(t.Context(), request(server.URL))
	if failure, ok := errors.AsType[*Error](err); !ok || failure.Fault != Hopeless {
		t.Errorf("got %v, want a hopeless failure", err)
	}
}
