// Package companies generates companies' web sites, whose contact details are known, for jobs per site. It has
// a stand-in for the model that reads them, and scores the table that a job gives back.
package companies

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
)

// A Fate says what has become of a company's site.
type Fate string

// The fates.
const (
	Up      Fate = "up"
	Moved   Fate = "moved"   // its address redirects to another host
	Parked  Fate = "parked"  // a dealer in domains shows its own details there
	Refused Fate = "refused" // nothing listens there
	Failing Fate = "failing" // it has no robots.txt, and answers 500 for every page
)

// Details are a company's own. One that its site does not have is empty.
type Details struct{ Email, Phone, Address string }

// A Company has a site of [PagesPerSite] pages.
type Company struct {
	Name string
	URL  string // the address that a list has for it
	Fate Fate
	Details

	number   int
	language language
	layout   layout
}

// IsReachable reports whether the company's own site can be read.
func (c *Company) IsReachable() bool { return c.Fate == Up || c.Fate == Moved }

// A Web serves the sites, each on a loopback address of its own.
type Web struct {
	Companies []*Company
	// Rows lists the companies in a shuffled order, with every tenth twice.
	Rows []*Company

	servers  []*httptest.Server
	requests atomic.Int64
}

// Serve starts n sites. The same n gives the same companies. The Web must be closed.
func Serve(ctx context.Context, n int) (*Web, error) {
	w := &Web{}
	for i := range n {
		c := newCompany(i)
		if err := w.host(ctx, c); err != nil {
			w.Close()
			return nil, err
		}
		w.Companies = append(w.Companies, c)
		w.Rows = append(w.Rows, c)
		if i%10 == 1 {
			w.Rows = append(w.Rows, c)
		}
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(w.Rows), func(i, j int) { w.Rows[i], w.Rows[j] = w.Rows[j], w.Rows[i] })
	return w, nil
}

func newCompany(i int) *Company {
	// The three cycles have no common divisor, so every language meets every layout and fate.
	fates := []Fate{Up, Up, Up, Moved, Up, Up, Parked, Up, Up, Refused, Up, Moved, Up, Up, Up, Up, Failing, Up, Up}
	lang, where := languages()[i%len(languages())], layouts()[i%len(layouts())]
	c := &Company{Name: fmt.Sprintf("Ventura %03d", i), Fate: fates[i%len(fates)], number: i, language: lang, layout: where}
	c.Details = detailsOf(lang, fmt.Sprint("ventura-", i), i)
	if where.email == nowhere {
		c.Email = ""
	}
	if where.phone == nowhere {
		c.Phone = ""
	}
	return c
}

func detailsOf(lang language, domain string, number int) Details {
	return Details{
		Email:   "office@" + domain + ".example",
		Phone:   fmt.Sprintf("%s 555 %04d", lang.dialCode, number),
		Address: fmt.Sprintf(lang.street, number+1) + ", " + lang.town,
	}
}

// host gives a company its address, and serves there what its fate calls for.
func (w *Web) host(ctx context.Context, c *Company) error {
	handler := c.site()
	switch c.Fate {
	case Moved:
		moved, err := w.listen(ctx, handler)
		if err != nil {
			return err
		}
		handler = http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			http.Redirect(out, r, moved.URL+r.URL.RequestURI(), http.StatusMovedPermanently)
		})
	case Parked:
		handler = c.parkedSite()
	case Failing:
		handler = http.HandlerFunc(fail)
	default:
	}
	server, err := w.listen(ctx, handler)
	if err != nil {
		return err
	}
	c.URL = server.URL
	if c.Fate == Refused {
		server.Close()
	}
	return nil
}

func fail(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/robots.txt" {
		http.NotFound(w, r)
		return
	}
	w.WriteHeader(http.StatusInternalServerError)
}

func (w *Web) listen(ctx context.Context, handler http.Handler) (*httptest.Server, error) {
	const hostsPerNetwork = 250
	n := len(w.servers)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.251.%d.%d:0", n/hostsPerNetwork, 1+n%hostsPerNetwork))
	if err != nil {
		return nil, errors.Join(err, errors.New("the sites need all of 127.0.0.0/8 to be loopback, as on Linux"))
	}
	counted := http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/robots.txt" {
			w.requests.Add(1)
		}
		handler.ServeHTTP(out, r)
	})
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: counted}}
	server.Start()
	w.servers = append(w.servers, server)
	return server, nil
}

// Close stops the sites.
func (w *Web) Close() {
	for _, server := range w.servers {
		server.Close()
	}
}

// Requests counts the requests for pages so far, with redirects and failed tries.
func (w *Web) Requests() int { return int(w.requests.Load()) }

// CSV returns the list of Rows, as a user would keep it.
func (w *Web) CSV() string {
	var out strings.Builder
	out.WriteString("id,company,website\n")
	for i, c := range w.Rows {
		fmt.Fprintf(&out, "%s,%s,%s\n", rowID(i), c.Name, c.URL)
	}
	return out.String()
}

func rowID(i int) string { return fmt.Sprintf("%05d", i+1) }
