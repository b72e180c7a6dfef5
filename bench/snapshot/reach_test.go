package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/corpora"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// The page itself says which of its controls a person could use, by a way that
// shares nothing with the snapshot's: it scrolls to each, and asks what is under the mouse.
func checkReach(t *testing.T, pages []string) {
	t.Helper()
	pool := browserfleet.NewPool(browserfleet.Config{Bin: testkit.Browser(t), Size: 2, AcquireTimeout: 10 * testkit.Timeout})
	t.Cleanup(pool.Close)
	census := fmt.Sprintf("<script nonce=%q>%s</script>", ownScript, testkit.Must(os.ReadFile("testdata/census.js")))
	for _, path := range pages {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			html := append(testkit.Must(os.ReadFile(path)), census...)
			testkit.Check(t, visit(t.Context(), pool, html, func(s *browserfleet.Session) error {
				page, counted, err := s.Await(t.Context(), testkit.Timeout, func(p *browserfleet.Snapshot) bool { return strings.HasPrefix(p.Title, "census ") })
				if err != nil || !counted {
					return fmt.Errorf("the page did not count its controls: %w", err)
				}
				// The tool read returns every line, and any ref can be clicked without scrolling first.
				found := map[string]bool{}
				for _, e := range page.Elements() {
					found[e.Key] = true
				}
				doc := testkit.Must(s.Document(t.Context(), 1<<25))
				usable := regexp.MustCompile(`<[^<>]* data-testid="(usable-[a-z]+)"`).FindAllStringSubmatch(doc.HTML, -1)
				for _, m := range usable {
					if !found["data-testid="+m[1]] {
						t.Errorf("not in the snapshot: %.300s", m[0])
					}
				}
				t.Logf("%d controls", len(usable))
				if len(usable) == 0 {
					t.Error("the page has no controls")
				}
				return nil
			}))
		})
	}
}

func TestEveryControlOfOurPagesIsReached(t *testing.T) {
	t.Parallel()
	checkReach(t, []string{"testdata/layouts.html", "../../pkg/browserfleet/testdata/form.html"})
}

func TestEveryControlOfSavedPagesIsReached(t *testing.T) {
	t.Parallel()
	checkReach(t, corpora.Files(t, "snapshot-pages", "pages/*.html"))
}
