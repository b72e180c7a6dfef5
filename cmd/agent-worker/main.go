// Agent-worker runs the tasks that need a model or a browser.
package main

import "github.com/trawlfleet/trawl/internal/frontend/cli"

func main() { cli.Main(cli.AgentWorker) }
