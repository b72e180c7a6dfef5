// Quality scores Trawl's main-content text against two public benchmarks:
// Zyte's article extraction benchmark and WCXB.
//
//	TRAWL_CORPORA=DIR go run ./bench/quality
//
// DIR holds the folders articles and wcxb. The exit status is 1 when they are
// absent, or when a score is under its target.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit/corpora"
)

// A benchmark is a set of pages, with the scoring that its authors publish.
type benchmark struct {
	name      string
	target    float64
	load      func(dir string) ([]sample, error)
	tokens    func(text string) []string
	aggregate func([]score) score
}

func main() {
	if err := run(os.Stdout, corpora.Root()); err != nil {
		fmt.Fprintln(os.Stderr, "quality:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, dir string) error {
	var missed []error
	for _, b := range []benchmark{
		{"articles", 0.97, loadArticles, shingles, f1OfMeans},
		{"wcxb", 0.90, loadWCXB, lowerWords, meanOfPages},
	} {
		samples, err := b.load(filepath.Join(dir, b.name))
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the %s corpus is not in %s; set TRAWL_CORPORA to the folder that holds it", b.name, dir)
		} else if err != nil {
			return err
		}
		f1, err := b.report(out, samples)
		if err != nil {
			return err
		}
		if f1 < b.target {
			missed = append(missed, fmt.Errorf("%s scores %.4f, under its target of %.2f", b.name, f1, b.target))
		}
	}
	return errors.Join(missed...)
}

// report prints the scores of all the samples and of their parts, and returns the overall F1.
func (b benchmark) report(out io.Writer, samples []sample) (float64, error) {
	var all []score
	parts := map[string][]score{}
	for _, s := range samples {
		text, err := extract(s)
		if err != nil {
			return 0, err
		}
		result := compare(b.tokens(text), b.tokens(s.want))
		all = append(all, result)
		split := "split: tuning"
		if s.heldOut() {
			split = "split: held out"
		}
		parts[split] = append(parts[split], result)
		if s.kind != "" {
			parts["type: "+s.kind] = append(parts["type: "+s.kind], result)
		}
	}
	printRow := func(name string, scores []score) {
		s := b.aggregate(scores)
		fmt.Fprintf(out, "%-22s %4d pages  F1 %.3f  precision %.3f  recall %.3f\n", name, len(scores), s.f1, s.precision, s.recall)
	}
	printRow(b.name, all)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		printRow("  "+name, parts[name])
	}
	return b.aggregate(all).f1, nil
}

// extract returns the text that a job with default settings gets. The pages were
// saved as UTF-8, whatever they declare.
func extract(s sample) (string, error) {
	document, err := corpora.ReadFile(s.file)
	if err != nil {
		return "", err
	}
	p, err := page.Parse(page.Rendered(cmp.Or(s.url, "https://example.com/"), http.StatusOK, string(document)))
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.file, err)
	}
	return p.Text(true), nil
}
