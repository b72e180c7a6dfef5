// Dispatcher takes jobs from trawl.submit, releases their tasks, and publishes their summaries.
package main

import "github.com/trawlfleet/trawl/internal/cli"

func main() { cli.Main(cli.Dispatcher) }
