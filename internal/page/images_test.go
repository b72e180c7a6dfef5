package page

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestImages(t *testing.T) {
	t.Parallel()
	const document = `<base href="https://cdn.example/i/"><nav><img src="logo.svg"></nav><img src="data:," data-src="pier.jpg" alt=" The
		pier"><img src="logo.svg#dark" alt="Logo"><img src="data:,"><img src="t.gif" width="1"><img src="javascript:f()"><img>`
	testkit.Equal(t, "images", parse(t, source("text/html", document)).Images(), []Image{
		{"https://cdn.example/i/logo.svg", "Logo"}, {"https://cdn.example/i/pier.jpg", "The pier"},
	})
	testkit.Equal(t, "images of plain text", parse(t, source("text/plain", document)).Images(), []Image{})
}

func TestImagesAreBounded(t *testing.T) {
	t.Parallel()
	var document strings.Builder
	for i := range maxImages + 1 {
		fmt.Fprintf(&document, `<img src="%d.png">`, i)
	}
	testkit.Equal(t, "images", len(parse(t, source("text/html", document.String())).Images()), maxImages)
}
