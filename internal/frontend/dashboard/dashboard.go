// Package dashboard owns the dashboard's files. They hold no data: their scripts get all of it from the HTTP API.
package dashboard

import (
	"embed"
	"io"
	"io/fs"
	"net/http"

	"github.com/trawlfleet/trawl/internal/browser/takeover"
)

//go:embed static
var static embed.FS

// Register adds the routes of the files, which need no token.
func Register(mux *http.ServeMux) {
	files, _ := fs.Sub(static, "static") // it fails only for a bad name
	entries, _ := fs.ReadDir(files, ".")
	server := http.FileServerFS(files)
	mux.Handle("GET /{$}", server)
	for _, entry := range entries {
		mux.Handle("GET /"+entry.Name(), server)
	}

	// The live view is the page of the window in which a person takes over an embedded run.
	html := takeover.HTML + `<link rel="stylesheet" href="viewer.css"><script type="module" src="bridge.js"></script>`
	viewerFiles := map[string][2]string{
		"viewer.html": {"text/html", html},
		"viewer.css":  {"text/css", takeover.CSS},
		"viewer.js":   {"text/javascript", takeover.JS},
	}
	for name, file := range viewerFiles {
		mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", file[0]+"; charset=utf-8")
			_, _ = io.WriteString(w, file[1])
		})
	}
}
