package browserfleet_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/guard"
)

func Example() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<html><p>The lamp is off.</p>
			<button onclick="document.querySelector('p').textContent = 'The lamp is on.'">Switch</button>`)
	}))
	defer site.Close()

	// Every request of a session goes through its proxy.
	ctx := context.Background()
	fence, err := guard.New(guard.Config{AllowPrivate: []string{"127.0.0.1"}})
	if err != nil {
		log.Panic(err)
	}
	proxy, err := fence.StartProxy(ctx, nil)
	if err != nil {
		log.Panic(err)
	}
	defer proxy.Close()

	pool := browserfleet.NewPool(browserfleet.Config{Bin: os.Getenv("TRAWL_BROWSER_BIN")}) // "" finds one
	defer pool.Close()
	session, err := pool.Acquire(ctx, browserfleet.SessionOptions{Proxy: proxy.URL(), Interactive: true, Timeout: time.Minute})
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()

	if err := session.Navigate(ctx, site.URL); err != nil {
		log.Panic(err)
	}
	page, err := session.Snapshot(ctx)
	if err != nil {
		log.Panic(err)
	}
	if err := session.Click(ctx, page.Elements()[0].Ref); err != nil {
		log.Panic(err)
	}
	page, err = session.Snapshot(ctx)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(page.View().Text)
	// Output:
	// The lamp is on.
	// button "Switch" [ref=e1]
}
