package testkit

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// NeedTesseract skips a test, or in CI fails it, unless Tesseract is installed with English and any
// further languages, which go by Tesseract's names. `make test` installs "deu". Under -short it skips the test.
func NeedTesseract(t *testing.T, languages ...string) {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs Tesseract")
	}
	listing, err := exec.CommandContext(t.Context(), "tesseract", "--list-langs").Output()
	if err != nil {
		Missing(t, err)
	}
	installed := strings.Fields(string(listing))
	for _, language := range append([]string{"eng"}, languages...) {
		if !slices.Contains(installed, language) {
			Missing(t, fmt.Errorf("tesseract has no data for the language %s", language))
		}
	}
}
