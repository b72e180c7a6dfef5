// Demo serves the bundled site on loopback, and runs bin/trawl on it. Run it
// with `make demo`, or with -serve ADDRESS to keep just the site up.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit/demosite"
)

func main() {
	serve := flag.String("serve", "", "only serve the site, at this `address`")
	flag.Parse()
	if err := run(*serve); err != nil {
		log.Fatal(err)
	}
}

func run(address string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(address, "127.0.0.1:0"))
	if err != nil {
		return err
	}
	server := &http.Server{Handler: demosite.New(), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	site := "http://" + listener.Addr().String()
	fmt.Println("The demo site is at", site)
	if address != "" {
		<-ctx.Done()
		return nil
	}

	dataDir, err := os.MkdirTemp("", "trawl-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dataDir)
	env := append(os.Environ(), "NATS_URL=", "TRAWL_DATA_DIR="+dataDir, "TRAWL_RATE=20")
	return tour(ctx, site, filepath.Join(dataDir, "downloads"), env)
}

func tour(ctx context.Context, site, downloads string, env []string) error {
	trawl := func(title string, args ...string) error {
		fmt.Printf("\n# %s\n$ trawl %s\n", title, quote(args))
		cmd := exec.CommandContext(ctx, "bin/trawl", args...)
		cmd.Env, cmd.Stdout, cmd.Stderr = env, os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("trawl %s: %w", args[0], err)
		}
		return nil
	}

	steps := [][]string{
		{"Map the shop", "map", site + "/shop/"},
		{"Read a page as Markdown, over plain HTTP", "scrape", site + "/shop/p/storm-lantern"},
		{"Read a page that is empty until JavaScript runs; only now does a browser start", "scrape", site + "/shop/deals"},
	}
	extraction := []string{
		"crawl", site + "/shop/", "--prompt", "The one product that this page is about", "--schema", "examples/product.schema.json",
	}
	hasModel := os.Getenv("LLM_API_KEY")+os.Getenv("OPENAI_API_KEY")+os.Getenv("LLM_BASE_URL") != ""
	export := func(title, month string) []string {
		return []string{title, "agent", site + "/portal/", demosite.ExportTask, "--vars", "month=" + month,
			"--verify", "files=1", "--allow-private", "localhost", "--files", downloads}
	}
	if hasModel {
		steps = append(steps,
			append([]string{"Extract typed data from every product page, and learn a recipe on the way"}, extraction...),
			export("Send an agent into the supplier portal", "March"),
		)
	} else {
		steps = append(steps,
			[]string{"Import a recipe, like one that a model's answers would teach", "recipes", "import", "examples/shop.recipes.json"},
			append([]string{"Extract typed data by that recipe, with no model; the pages that it cannot read say so"}, extraction...),
			[]string{"Import the flow that an agent left when it exported March's orders", "flows", "import", "examples/portal.flow.json"},
		)
	}
	steps = append(steps, export("Replay the flow for another month", "April"))
	for _, step := range steps {
		if err := trawl(step[0], step[1:]...); err != nil {
			return err
		}
	}
	if !hasModel {
		fmt.Println("\nNo model is configured, so nothing was learned, and the agent only replayed.")
		fmt.Println("Set LLM_API_KEY, or LLM_BASE_URL for a local server (docs/models.md), and run `make demo` again.")
	}
	return nil
}

// quote writes args as one would in a shell. None of ours holds a quote.
func quote(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = arg
		if strings.Contains(arg, " ") {
			quoted[i] = "'" + arg + "'"
		}
	}
	return strings.Join(quoted, " ")
}
