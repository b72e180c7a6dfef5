// Trawl runs jobs on a fleet, or on one that it starts in its own process.
package main

import "github.com/trawlfleet/trawl/internal/frontend/cli"

func main() { cli.Main(cli.Trawl) }
