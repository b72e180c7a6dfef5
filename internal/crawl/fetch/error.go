package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"time"

	utls "github.com/refraction-networking/utls"

	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Fault says how a request failed, and so whether it is worth repeating.
type Fault int

// The faults.
const (
	Broken      Fault = iota // the exchange was cut short
	Silent                   // no answer began in time
	Unreachable              // no connection could be made
	Hopeless                 // no such name, a bad certificate, or a proxy's refusal
	Malformed                // net/http refuses the answer's syntax, which a browser may not
)

// An Error is a failure of the network, as opposed to a limit or a refusal of ours.
type Error struct {
	Fault Fault
	Err   error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

func timedOut(timeout time.Duration) error {
	return tasks.Errorf(tasks.CodeTimeout, "the site did not answer within %s; raise nav_timeout to wait longer", timeout)
}

func markFailures(dial DialFunc) DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, DialFailure(err)
		}
		return conn, nil
	}
}

// DialFailure returns a dialer's error as an [*Error], unless it is the guard's refusal.
func DialFailure(err error) error {
	if _, refused := errors.AsType[*guard.Refusal](err); refused {
		return err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) { // the browser's proxy reports this too
		return &Error{Broken, err}
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound || errors.Is(err, guard.ErrProxyRefused) {
		return &Error{Hopeless, err}
	}
	return &Error{Unreachable, err}
}

// classify returns the error of an exchange as an [*Error], unless it has a meaning already.
func classify(err error) error {
	switch {
	case errors.As(err, new(*Error)), errors.As(err, new(*guard.Refusal)), errors.As(err, new(*tasks.Error)):
		return err
	case errors.As(err, new(*tls.CertificateVerificationError)), errors.As(err, new(*utls.CertificateVerificationError)):
		return &Error{Hopeless, err}
	case errors.As(err, new(tls.RecordHeaderError)):
		return &Error{Hopeless, errors.New("it does not speak TLS; try http://")}
	case guard.IsMalformedReply(err):
		return &Error{Malformed, err}
	}
	return &Error{Broken, err}
}
