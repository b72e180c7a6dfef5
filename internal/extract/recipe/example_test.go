package recipe_test

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/testkit"
)

// A worker that has the book to itself. In a fleet, Claim and Teach are each
// made on a fresh copy, which is then stored by compare-and-swap.
func Example() {
	book := testkit.Must(recipe.New("shop.example", "", json.RawMessage(`{"properties":{"price":{"type":"number"}}}`)))
	for price := 11; price <= 14; price++ {
		task := fmt.Sprint("/p/", price)
		p := parse(task, fmt.Sprintf("<p>Price: <b>R$ %d,00</b>", price))

		d := book.Plan(p, recipe.Options{Task: task, Audit: new(0.0)})
		switch {
		case d.Action == recipe.Apply || d.Action == recipe.Skip:
			fmt.Println(d.Recipe, string(d.Data), d.Evidence["/price"].Text)
		case d.Action == recipe.Learn && !book.Claim(d, task, time.Now()):
			fmt.Println("wait, and plan again")
		default:
			data := fmt.Appendf(nil, `{"price":%d}`, price) // as the model reads it
			fmt.Println("model", string(data))
			if d.Teach {
				testkit.Must(book.Teach(p, recipe.Lesson{Task: task, Data: data}, time.Now()))
			}
		}
	}
	// Output:
	// model {"price":11}
	// model {"price":12}
	// model {"price":13}
	// shop.example/p@1 {"price":14} R$ 14,00
}
