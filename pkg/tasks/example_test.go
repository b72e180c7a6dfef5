package tasks_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

func ExampleJob_Resolve() {
	job := tasks.Job{Kind: tasks.KindCrawl, URL: "example.com/{{section}}/", Vars: tasks.Pairs{"section": "docs"}}
	resolved, err := job.Resolve()
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(resolved.URLs, *resolved.Limit, resolved.Formats)

	job.Search = "pricing"
	_, err = job.Resolve()
	fmt.Println(err)
	// Output:
	// [https://example.com/docs/] 1000 [markdown]
	// search: applies only to a map; remove it, or use kind map
}

func ExampleParseJob() {
	_, err := tasks.ParseJob([]byte(`{"url":"https://example.com","promt":"What is the title?"}`))
	fmt.Println(err)
	// Output: unknown field "promt"; did you mean "prompt"?
}

// A program that has a NATS client needs only this package to read a fleet's feed.
func ExampleResultSubject() {
	fmt.Println("subscribe to", tasks.ResultSubject("books", "*"))

	message := []byte(`{"type":"result","url":"https://shop.example/cart","status":"blocked","error":{"code":"robots"}}`)
	var result tasks.Result
	if err := json.Unmarshal(message, &result); err != nil {
		log.Panic(err)
	}
	if result.Type == tasks.TypeResult && result.Status != tasks.StatusDone {
		fmt.Println(result.URL, result.Error.Code)
	}
	// Output:
	// subscribe to trawl.results.books.*
	// https://shop.example/cart robots
}
