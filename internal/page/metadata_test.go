package page

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestMetadata(t *testing.T) {
	t.Parallel()
	got := parseHTML(t, `<html lang="en-GB"><title>Tides</title>
		<meta name="Description" content=" When the
			water turns "><meta name="keywords" content="sea, moon,,"><meta name="robots" content="noindex">
		<link rel="canonical" href="/tides"><link rel="shortcut icon" href="i.png">
		<meta property="og:title" content="First"><meta property="og:title" content="Second"><meta property="og:image" content="/o.png">
		<meta property="article:modified_time" content="2024-02-02"><meta name="twitter:card" content="summary">
		<script type="application/ld+json">{"@graph": [{"@type": "WebSite", "author": "Site"},
			{"author": [{"name": "Ann"}, "Bo"], "datePublished": "2024-01-01"}]}</script>`).Metadata()
	want := map[string]any{
		"title": "Tides", "description": "When the water turns", "language": "en-GB", "robots": "noindex", "content_type": "text/html",
		"canonical": "https://example.com/tides", "favicon": "https://example.com/dir/i.png", "keywords": []string{"sea", "moon"},
		"author": "Ann, Bo", "published": "2024-01-01", "modified": "2024-02-02",
		"opengraph": map[string]string{"title": "First", "image": "https://example.com/o.png", "article:modified_time": "2024-02-02"},
		"twitter":   map[string]string{"card": "summary"},
		"json_ld": []any{map[string]any{"@graph": []any{
			map[string]any{"@type": "WebSite", "author": "Site"},
			map[string]any{"author": []any{map[string]any{"name": "Ann"}, "Bo"}, "datePublished": "2024-01-01"},
		}}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(map[string]any{"content_type": "text/html"}, parseHTML(t, "a").Metadata()); diff != "" {
		t.Error(diff)
	}
}

func TestMetadataIsBounded(t *testing.T) {
	t.Parallel()
	var document strings.Builder
	long := strings.Repeat("x", 10_000)
	for i := range 200 {
		fmt.Fprintf(&document, `<meta property="og:%d" content="%s"><script type="application/ld+json">{"a":"%[2]s"}</script>`, i, long)
	}
	if encoded, err := json.Marshal(parseHTML(t, document.String()).Metadata()); err != nil || len(encoded) > 400<<10 {
		t.Errorf("got %d bytes and %v", len(encoded), err)
	}
}

func linkedJSON(t *testing.T, script string) string {
	t.Helper()
	var d linkedData
	d.read(script)
	encoded, err := json.Marshal(d.items)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func TestBrokenJSONLD(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`[{"a":12345678901234567890}, 1, {}]`:                       `[{"a":12345678901234567890},{}]`,
		`{"a":[1,2,],};{"b":"http://x/*y*/"}`:                       `[{"a":[1,2]},{"b":"http://x/*y*/"}]`,
		"//<![CDATA[\n{\"a\":1 /* one */}\n//]]>":                   `[{"a":1}]`,
		`<!-- <![CDATA[{"a":1}]]> -->`:                              `[{"a":1}]`,
		"{\"a\":\"b\nc\\'d\\e\"}":                                   `[{"a":"b\nc'd\\e"}]`,
		`{"a":"a 12" pipe"}`:                                        `[{"a":"a 12\" pipe"}]`,
		`{&quot;a&quot;:1}`:                                         `[{"a":1}]`,
		`{"a":`:                                                     `null`,
		strings.Repeat(`{"a":`, 99) + "1" + strings.Repeat("}", 99): `null`,
	} {
		if got := linkedJSON(t, script); got != want {
			t.Errorf("%.60s: got %s, want %s", script, got, want)
		}
	}
}

func FuzzRepairLeavesGoodJSONAlone(f *testing.F) {
	f.Add(`{"a": ["b\"//", 1.5e3, null], "c": {"d": ",]"}}`)
	f.Fuzz(func(t *testing.T, script string) {
		repaired := repairJSON(script)
		var want, got map[string]any
		if json.Unmarshal([]byte(script), &want) != nil || want == nil || len(script) > 2*maxLinkedDepth {
			return
		}
		if err := json.Unmarshal(repaired, &got); err != nil || !cmp.Equal(want, got) {
			t.Errorf("became %s", repaired)
		}
	})
}
