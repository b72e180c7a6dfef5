// Colly lists a site's pages and their titles with colly alone, and keeps nothing.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/gocolly/colly/v2"
)

func main() {
	if err := crawl(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func crawl(start string) error {
	concurrency, err := strconv.Atoi(os.Getenv("CONCURRENCY"))
	if err != nil {
		return err
	}
	c := colly.NewCollector(colly.Async(), colly.AllowedDomains("127.0.0.1"))
	c.IgnoreRobotsTxt = false
	c.DisableCookies()
	c.WithTransport(&http.Transport{MaxIdleConnsPerHost: concurrency})
	if err := c.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: concurrency}); err != nil {
		return err
	}
	c.OnHTML("head > title", func(e *colly.HTMLElement) {
		line, _ := json.Marshal([]string{e.Request.URL.String(), e.Text}) // strings always encode
		fmt.Printf("%s\n", line)
	})
	c.OnHTML("body", func(e *colly.HTMLElement) {
		met := map[string]bool{"": true}
		for _, href := range e.ChildAttrs("a[href]", "href") {
			href, _, _ = strings.Cut(href, "#")
			if !met[href] {
				met[href] = true
				_ = e.Request.Visit(href) // most have been visited
			}
		}
	})
	defer c.Wait()
	return c.Visit(start)
}
