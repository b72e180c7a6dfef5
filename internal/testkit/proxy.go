package testkit

import (
	"bufio"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"testing"
)

// The one account of a Proxy. In a URL the password must be escaped.
const proxyUser, proxyPassword = "user", "p@ss"

// A Proxy tunnels to loopback addresses for clients that know its password.
type Proxy struct {
	// URL has the user name and the password, and Address is the host and port alone.
	URL, Address string

	asked syncList[string]
}

// NewProxy starts a proxy whose scheme is http or socks5.
func NewProxy(t *testing.T, scheme string) *Proxy {
	t.Helper()
	listener := Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	p := &Proxy{Address: listener.Addr().String()}
	p.URL = scheme + "://user:p%40ss@" + p.Address
	greet := map[string]func(*bufio.Reader, io.Writer) string{"http": greetHTTP, "socks5": greetSOCKS}[scheme]
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client, greet)
		}
	}()
	return p
}

// Asked returns the addresses that the proxy was asked for, sorted and each once.
func (p *Proxy) Asked() []string {
	return slices.Compact(slices.Sorted(slices.Values(p.asked.all())))
}

func (p *Proxy) serve(client net.Conn, greet func(*bufio.Reader, io.Writer) (address string)) {
	defer client.Close()
	in := bufio.NewReader(client)
	address := greet(in, client)
	if address == "" {
		return
	}
	p.asked.add(address)
	target, err := netip.ParseAddrPort(address)
	if err != nil || !target.Addr().IsLoopback() {
		return
	}
	site, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(target))
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(site, in)
		_ = site.Close()
	}()
	_, _ = io.Copy(client, site)
}

func greetHTTP(in *bufio.Reader, out io.Writer) string {
	req, err := http.ReadRequest(in)
	want := "Basic " + base64.StdEncoding.EncodeToString([]byte(proxyUser+":"+proxyPassword))
	if err != nil || req.Header.Get("Proxy-Authorization") != want {
		fmt.Fprint(out, "HTTP/1.1 407 Who are you\r\n\r\n")
		return ""
	}
	fmt.Fprint(out, "HTTP/1.1 200 OK\r\n\r\n")
	return req.Host
}

// greetSOCKS speaks RFC 1928 and RFC 1929, for IPv4 and for names.
func greetSOCKS(in *bufio.Reader, out io.Writer) string {
	read := func(n byte) []byte {
		data := make([]byte, n)
		_, _ = io.ReadFull(in, data)
		return data
	}
	read(read(2)[1])
	fmt.Fprint(out, "\x05\x02")
	if user := read(read(2)[1]); string(read(read(1)[0])) != proxyPassword || string(user) != proxyUser {
		fmt.Fprint(out, "\x01\x01")
		return ""
	}
	fmt.Fprint(out, "\x01\x00")
	var host string
	switch read(4)[3] {
	case 1:
		host = net.IP(read(4)).String()
	case 3:
		host = string(read(read(1)[0]))
	default:
		return "neither an IPv4 address nor a name"
	}
	port := binary.BigEndian.Uint16(read(2))
	fmt.Fprint(out, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
	return fmt.Sprint(host, ":", port)
}
