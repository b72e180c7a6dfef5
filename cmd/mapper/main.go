// Mapper fetches pages over HTTP, and finds their links.
package main

import "github.com/trawlfleet/trawl/internal/frontend/cli"

func main() { cli.Main(cli.Mapper) }
