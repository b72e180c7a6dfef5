package fetch

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"time"

	utls "github.com/refraction-networking/utls"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// Some servers leave out an intermediate certificate, and browsers fetch it from where the server's
// own says. Once the whole chain has been verified, the host gets transports that trust its issuer.

// Limits on completing a chain.
const (
	maxMissingIssuers   = 3
	maxCertificateBytes = 64 << 10
	issuerTimeout       = 10 * time.Second
	maxCompletedHosts   = 1000
)

// unverifiedChain returns the certificates that a server sent, if err says that they lead to no known authority.
func unverifiedChain(err error) []*x509.Certificate {
	if !errors.As(err, new(x509.UnknownAuthorityError)) {
		return nil
	}
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return failure.UnverifiedCertificates
	}
	if failure, ok := errors.AsType[*utls.CertificateVerificationError](err); ok {
		return failure.UnverifiedCertificates
	}
	return nil
}

// completeChain reports whether a request to host that has failed with err is worth another try.
func (f *Fetcher) completeChain(ctx context.Context, req Request, host string, err error) bool {
	sent := unverifiedChain(err)
	if len(sent) == 0 || req.Fence == nil {
		return false
	}
	opts := x509.VerifyOptions{DNSName: host, Roots: f.plain.TLSClientConfig.RootCAs, Intermediates: x509.NewCertPool()}
	for _, cert := range sent[1:] {
		opts.Intermediates.AddCert(cert)
	}
	last := sent[len(sent)-1]
	for fetched := 0; ; fetched++ {
		if chains, err := sent[0].Verify(opts); err == nil {
			f.trustIssuer(host, chains[0][min(1, len(chains[0])-1)])
			return true
		}
		if fetched == maxMissingIssuers {
			return false
		}
		last, err = f.fetchIssuer(ctx, req, last)
		if err != nil {
			return false
		}
		opts.Intermediates.AddCert(last)
	}
}

func (f *Fetcher) trustIssuer(host string, issuer *x509.Certificate) {
	plain := f.plain.Clone()
	plain.TLSNextProto = nil // or its HTTP/2 connections would join those of the original
	plain.TLSClientConfig.RootCAs = x509.NewCertPool()
	plain.TLSClientConfig.RootCAs.AddCert(issuer)
	f.completed.Remove(host) // which closes the connections of an earlier issuer
	f.completed.Add(host, transports{plain, newChromeTransport(plain)})
}

// fetchIssuer gets the certificate that has signed cert, in DER or PEM. It follows no redirect.
func (f *Fetcher) fetchIssuer(ctx context.Context, req Request, cert *x509.Certificate) (*x509.Certificate, error) {
	if len(cert.IssuingCertificateURL) == 0 {
		return nil, errors.New("the certificate does not say where its issuer's is")
	}
	u, err := weburl.Parse(cert.IssuingCertificateURL[0])
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, issuerTimeout)
	defer cancel()
	if err := req.Fence(ctx, u); err != nil {
		return nil, err
	}
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	resp, err := f.plain.RoundTrip(get)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxCertificateBytes))
	if err != nil {
		return nil, err
	}
	if block, _ := pem.Decode(data); block != nil {
		data = block.Bytes
	}
	return x509.ParseCertificate(data)
}
