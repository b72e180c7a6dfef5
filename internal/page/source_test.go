package page

import (
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestCheckStatus(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]tasks.Code{200: "", 204: "", 304: "", 302: tasks.CodeHTTPStatus, 404: tasks.CodeHTTPStatus} {
		if got := codeOf(CheckStatus(status)); got != want {
			t.Errorf("%d: got %q, want %q", status, got, want)
		}
	}
}

func TestSniffGoesByTheTypeWhereTheBodySaysNothing(t *testing.T) {
	t.Parallel()
	for _, contentType := range []string{"", "Text/HTML; charset=x", "text/html, text/html", "text/csv", "application/atom+xml", "application/x-ndjson", pdfType} {
		if err := Sniff(contentType, nil); err != nil {
			t.Errorf("%q: %v", contentType, err)
		}
	}
	for _, contentType := range []string{"image/svg+xml", "text/css", "application/zip", "application/octet-stream", "html"} {
		if got := codeOf(Sniff(contentType, nil)); got != tasks.CodeUnsupportedType {
			t.Errorf("%q: got %q", contentType, got)
		}
	}
}

func TestSniff(t *testing.T) {
	t.Parallel()
	const zip = "PK\x03\x04\x14\x00"
	for _, tt := range []struct {
		contentType, head string
		want              kind
	}{
		{"application/octet-stream", "%PDF-1.7", pdfKind},
		{"application/force-download", "\n%PDF-2.0", pdfKind},
		{"text/html", "%PDF-1.4", pdfKind},
		{pdfType, "<!doctype html>Log in", htmlKind},
		{"text/plain", "BMW makes cars", plainKind},
		{"text/html", "a\x00b", htmlKind},
		{"", "words", plainKind},
		{"", "<main>a</main>", htmlKind},
		{"", "", plainKind},
		{"", "\x00\x01", unsupported},
		{"text/html", zip, unsupported},
		{"application/octet-stream", zip, unsupported},
		{"application/octet-stream", "<html>", unsupported},
		{"video/mp4", "%PDF-1.4", unsupported},
	} {
		_, got := sniff(tt.contentType, []byte(tt.head))
		if err := Sniff(tt.contentType, []byte(tt.head)); got != tt.want || (err != nil) != (tt.want == unsupported) {
			t.Errorf("%q, %q: got kind %d and %v, want kind %d", tt.contentType, tt.head, got, err, tt.want)
		}
	}
}

func TestCharset(t *testing.T) {
	t.Parallel()
	const japan = "\x93\xfa\x96\x7b" // in Shift_JIS
	for _, tt := range []struct{ name, contentType, body, want string }{
		{"mark over header", "text/html; charset=shift_jis", "\xEF\xBB\xBFé", "é"},
		{"UTF-16 mark", "text/html", "\xFF\xFEa\x00\xE9\x00", "aé"},
		{"header over meta", `text/html; Charset="koi8-r"`, "<meta charset=shift_jis>\xC4\xC1", "да"},
		{"unknown label", "text/html; charset=none", "<meta charset=shift_jis>" + japan, "日本"},
		{"meta", "text/html", `<meta http-equiv="content-type" content="text/html; charset=Shift_JIS">` + japan, "日本"},
		{"late meta", "text/html", "<style>" + strings.Repeat(" ", 100_000) + "</style><meta charset=sjis>" + japan, "日本"},
		{"meta in a comment", "text/html", "<!-- <meta charset=sjis> -->caf\xE9", "café"},
		{"meta that says UTF-16", "text/html", "<meta charset=utf-16>é", "é"},
		{"XML declaration", "text/xml", `<?xml version="1.0" encoding="Shift_JIS"?>` + japan, `<?xml version="1.0" encoding="Shift_JIS"?>日本`},
		{"undeclared UTF-8", "text/html", strings.Repeat(" ", 2000) + "é", "é"},
		{"undeclared Latin-1", "text/plain", "\x93caf\xE9\x94", "“café”"},
		{"Latin-1 labelled UTF-8", "text/html; charset=utf-8", "<meta charset=utf-8>\xBBGr\xFC\xDFe, Spa\xDF\xAB", "»Grüße, Spaß«"},
		{"both in one page", "text/html; charset=utf-8", "© d\xE9j\xE0", "© déjà"},
		{"header disproved", "text/html; charset=utf-8", "<meta charset=sjis>" + japan, "日本"},
		{"one stray byte", "text/html; charset=utf-8", "café \xFF 日本", "café \uFFFD 日本"},
	} {
		src := source(tt.contentType, tt.body)
		converted := src.UTF8()
		for _, s := range []*Source{src, converted} {
			if got := parse(t, s).Text(false); got != tt.want {
				t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
			}
		}
		if got := converted.Header.Get("Content-Type"); got != mediaType(tt.contentType)+"; charset=utf-8" {
			t.Errorf("%s: UTF8 has the type %q", tt.name, got)
		}
		if src.Header.Get("Content-Type") != tt.contentType || string(src.Body) != tt.body {
			t.Errorf("%s: UTF8 changed its receiver", tt.name)
		}
	}
}

func TestUTF8(t *testing.T) {
	t.Parallel()
	if pdf := source(pdfType, "%PDF-1.4 \xFF"); pdf.UTF8() != pdf {
		t.Error("a PDF was converted")
	}
	bare := &Source{Body: []byte("<p>caf\xE9")}
	if got := bare.UTF8(); string(got.Body) != "<p>café" || got.Header.Get("Content-Type") != "text/html; charset=utf-8" {
		t.Errorf("without a header, got %q as %v", got.Body, got.Header)
	}
}
