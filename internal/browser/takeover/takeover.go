// Package takeover owns the page in which a person works a mirrored browser
// session, in a window of its own or in the dashboard.
//
// The script draws the detail of each event named "screen", and calls the global
// function tell with each input as JSON, or with one of the kind "ready" or "handback".
package takeover

import _ "embed"

// The parts of the page.
var (
	//go:embed viewer.html
	HTML string
	//go:embed viewer.css
	CSS string
	//go:embed viewer.js
	JS string
)
