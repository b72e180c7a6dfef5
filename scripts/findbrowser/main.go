// Findbrowser prints the path of the browser that Trawl would use, and fails if
// there is none.
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

func main() {
	windowed := flag.Bool("windowed", false, "find one that can open a window")
	flag.Parse()
	path, err := browserfleet.Find(*windowed)
	if err != nil {
		os.Exit(1)
	}
	fmt.Println(path)
}
