// Findbrowser prints the path of the browser that Trawl would use, and fails if
// there is none.
package main

import (
	"fmt"
	"os"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

func main() {
	path, err := browserfleet.Find(false)
	if err != nil {
		os.Exit(1)
	}
	fmt.Println(path)
}
