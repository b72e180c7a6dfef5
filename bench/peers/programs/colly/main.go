// Colly lists a site's pages and their titles in the way that colly's own examples do.
package main

import (
	"encoding/json"
	"fmt"
	"log"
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
	if err := c.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: concurrency}); err != nil {
		return err
	}
	c.OnHTML("head > title", func(e *colly.HTMLElement) {
		line, _ := json.Marshal([]string{e.Request.URL.String(), e.Text}) // strings always encode
		fmt.Printf("%s\n", line)
	})
	c.OnHTML("a[href]", func(e *colly.HTMLElement) {
		if link := e.Request.AbsoluteURL(e.Attr("href")); link != "" {
			_ = c.Visit(dropFragment(link)) // most have been visited
		}
	})
	defer c.Wait()
	return c.Visit(start)
}

func dropFragment(link string) string {
	link, _, _ = strings.Cut(link, "#")
	return link
}
