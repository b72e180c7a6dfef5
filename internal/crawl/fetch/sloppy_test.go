package fetch

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestGzipNeedsAllItsDataAndNoTrailer(t *testing.T) {
	t.Parallel()
	const text = "<html><p>Tides</p></html>\n"
	flushed := func(text string) []byte {
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		fmt.Fprint(w, text)
		testkit.Check(t, w.Flush())
		return out.Bytes()
	}
	whole := compress([]byte(text), "gzip")
	for name, body := range map[string][]byte{
		"no trailer": whole[:len(whole)-8], "half a trailer": whole[:len(whole)-4], "never closed": flushed(text),
		"two members": slices.Concat(compress([]byte(text[:9]), "gzip"), compress([]byte(text[9:]), "gzip")),
	} {
		src, err := getCoded(t, "gzip", body)
		testkit.Check(t, err)
		testkit.Equal(t, name, string(src.Body), text)
	}
	for name, body := range map[string][]byte{"within a block": whole[:20], "between blocks": flushed(text[:14]), "within the header": whole[:5]} {
		_, err := getCoded(t, "gzip", body)
		if failure, ok := errors.AsType[*Error](err); !ok || failure.Fault != Broken {
			t.Errorf("cut %s: got %v, want a broken exchange", name, err)
		}
	}
}

func TestALonePercentSignIsSentAsItIsIfTheServerWantsThat(t *testing.T) {
	t.Parallel()
	listener := testkit.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	var serving sync.WaitGroup
	defer serving.Wait()
	defer listener.Close()
	serving.Go(func() { // net/http's server would refuse the request
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			line, _ := bufio.NewReaderSize(conn, 1<<16).ReadString('\n')
			reply := map[string]string{"/": "302 Found\r\nLocation: /50%-off?a=%41", "/50%-off?a=%41": "200 OK"}[strings.Fields(line)[1]]
			if reply == "" {
				reply = "404 Not Found"
			}
			fmt.Fprintf(conn, "HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: 4\r\n\r\nSale", reply)
			conn.Close()
		}
	})
	f, site := newFetcher(t), "http://"+listener.Addr().String()
	src := testkit.Must(f.Get(t.Context(), request(site)))
	testkit.Equal(t, "the page", []any{src.URL, src.Status}, []any{site + "/50%25-off?a=%41", http.StatusOK})
	testkit.Equal(t, "one that is missing either way", testkit.Must(f.Get(t.Context(), request(site+"/9%25"))).Status, http.StatusNotFound)
}

// issue returns a certificate that parent has signed, or that has signed itself if parent is nil.
func issue(template x509.Certificate, parent *tls.Certificate) *tls.Certificate {
	key := testkit.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template.Subject, template.BasicConstraintsValid = pkix.Name{CommonName: rand.Text()}, true
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	if parent == nil {
		parent = &tls.Certificate{Leaf: &template, PrivateKey: key}
	}
	der := testkit.Must(x509.CreateCertificate(rand.Reader, &template, parent.Leaf, key.Public(), parent.PrivateKey))
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: testkit.Must(x509.ParseCertificate(der))}
}

func TestAMissingIntermediateCertificateIsFetched(t *testing.T) {
	t.Parallel()
	trusted, stranger := issue(x509.Certificate{IsCA: true}, nil), issue(x509.Certificate{IsCA: true}, nil)
	for name, c := range map[string]struct {
		root             *tls.Certificate
		fence            error
		opens            bool
		wantIssuerVisits int
	}{
		"under a trusted root":  {trusted, nil, true, 1},
		"under an unknown root": {stranger, nil, false, 2},
		"outside the fence":     {trusted, errors.New("refused"), false, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			intermediate := issue(x509.Certificate{IsCA: true}, c.root)
			authority := testkit.NewSite(t, testkit.Pages{"/ca.der": string(intermediate.Leaf.Raw)})
			leaf := x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IssuingCertificateURL: []string{authority.URL + "/ca.der"}}
			server := httptest.NewUnstartedServer(testkit.Pages{"/": "page"})
			server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
			server.TLS = &tls.Config{Certificates: []tls.Certificate{*issue(leaf, intermediate)}}
			server.StartTLS()
			t.Cleanup(server.Close)

			f, req := newFetcher(t), request(server.URL)
			f.plain.TLSClientConfig.RootCAs = x509.NewCertPool()
			f.plain.TLSClientConfig.RootCAs.AddCert(trusted.Leaf)
			req.Fence = func(context.Context, *url.URL) error { return c.fence }
			for range 2 {
				_, err := f.Get(t.Context(), req)
				testkit.Equal(t, fmt.Sprint("opened, with the error ", err), err == nil, c.opens)
			}
			testkit.Equal(t, "requests for the certificate", len(authority.Hits()), c.wantIssuerVisits)
		})
	}
}
