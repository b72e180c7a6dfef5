package guard_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/trawlfleet/trawl/pkg/guard"
)

func Example() {
	internal := httptest.NewServer(http.NotFoundHandler())
	defer internal.Close()

	g, err := guard.New(guard.Config{}) // which admits only the public web
	if err != nil {
		log.Panic(err)
	}
	client := &http.Client{Transport: &http.Transport{DialContext: g.DialContext}}
	req, err := http.NewRequestWithContext(context.Background(), http.MethodGet, internal.URL, nil)
	if err != nil {
		log.Panic(err)
	}
	resp, err := client.Do(req)
	if err == nil {
		resp.Body.Close()
	}
	if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
		fmt.Println(refusal.Host, "is refused for its", refusal.Rule)
	}
	// Output: 127.0.0.1 is refused for its address
}

func ExampleLists_Admits() {
	lists := guard.Lists{Allow: []string{"shop.example"}, Block: []string{"ads.shop.example"}}
	for _, host := range []string{"www.shop.example", "ads.shop.example", "other.example"} {
		fmt.Println(host, lists.Admits(host))
	}
	// Output:
	// www.shop.example true
	// ads.shop.example false
	// other.example false
}
