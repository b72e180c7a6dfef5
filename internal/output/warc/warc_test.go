package warc

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/store/capture"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// raw returns a record as another tool would write it.
func raw(kind, path, block string, fields ...string) string {
	fields = append(fields, fmt.Sprint("Content-Length: ", len(block)))
	return fmt.Sprintf("WARC/1.0\r\nWARC-Type: %s\r\nWARC-Target-URI: <http://a.example%s>\r\n%s\r\n\r\n%s\r\n\r\n",
		kind, path, strings.Join(fields, "\r\n"), block)
}

const ok = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"

func readAll(file string) (captures []*capture.Capture, pages []string, err error) {
	_, err = Read(func() io.Reader { return strings.NewReader(file) }, func(c *capture.Capture, isPage bool) error {
		captures = append(captures, c)
		if isPage {
			pages = append(pages, strings.TrimPrefix(c.URL, "http://a.example"))
		}
		return nil
	})
	return captures, pages, err
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func TestWhatOtherToolsWrite(t *testing.T) {
	t.Parallel()
	const first, second = "WARC-Date: 2020-01-01T00:00:00Z", "WARC-Date: 2020-01-02T00:00:00.5Z"
	for name, c := range map[string]struct{ file, want string }{
		"chunks":              {raw("response", "/", ok+"Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n"), "abc"},
		"chunks, joined":      {raw("response", "/", ok+"Transfer-Encoding: chunked\r\n\r\n<p>abc"), "<p>abc"},
		"chunks, cut":         {raw("response", "/", ok+"Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n"), "ab: its record ends before its last chunk"},
		"a short body":        {raw("response", "/", ok+"Content-Length: 9\r\n\r\nabc"), "abc: its record has 3 of its 9 bytes"},
		"HTTP/2, bare LF":     {raw("response", "/", "HTTP/2 200\ncontent-type: text/html\nno field\n\nabc"), "abc"},
		"an interim response": {raw("response", "/", "HTTP/1.1 103 Early Hints\r\n\r\n"+ok+"\r\nabc"), "abc"},
		"a resource":          {raw("resource", "/", "abc", "Content-Type: text/html"), "abc"},
		"the latest":          {raw("response", "/", ok+"\r\nnew", second) + raw("response", "/", ok+"\r\nold", first), "new"},
		"a later failure":     {raw("response", "/", ok+"\r\nabc", first) + raw("response", "/", "HTTP/1.1 503 Busy\r\n\r\n", second), "abc"},
		"a later 304":         {raw("response", "/", ok+"\r\nabc", first) + raw("response", "/", "HTTP/1.1 304 Same\r\n\r\n", second), "abc"},
		"a later POST": {
			raw("response", "/", ok+"\r\nabc") + raw("response", "/", ok+"\r\nThanks", "WARC-Record-ID: <r>") +
				raw("request", "/", "POST / HTTP/1.1\r\n\r\n", "WARC-Concurrent-To: <r>"), "abc",
		},
		"a revisit of another URL": {
			raw("response", "/b", ok+"\r\nabc", "WARC-Record-ID: <r>", "WARC-Payload-Digest: sha1:A") +
				raw("revisit", "/", ok+"Content-Length: 3\r\n\r\n", "WARC-Payload-Digest: sha1:A", "WARC-Truncated: length"), "abc",
		},
		"a revisit of another version": {
			raw("response", "/", ok+"\r\nold", first, "WARC-Payload-Digest: sha1:A") + raw("revisit", "/", "", second, "WARC-Payload-Digest: sha1:B"),
			": its record is a revisit, and the file lacks the record that it refers to; join the earlier file and this one, as with cat",
		},
	} {
		for _, file := range []string{c.file, gzipped(c.file)} {
			captures, pages, err := readAll(file)
			testkit.Check(t, err)
			last := captures[len(captures)-1]
			testkit.Equal(t, name, strings.TrimSuffix(string(last.Body)+": "+last.Lacks, ": "), c.want)
			testkit.Equal(t, name+": the last page", pages[len(pages)-1], "/")
		}
	}
}

func TestOnlyPagesAreListedAndNoCookieIsTaken(t *testing.T) {
	t.Parallel()
	typed := func(path, mediaType, body string) string {
		return raw("response", path, "HTTP/1.1 200 OK\r\nSet-Cookie: a=b\r\nContent-Type: "+mediaType+"\r\n\r\n"+body)
	}
	captures, pages, err := readAll(typed("/", "text/html", "<p>") + typed("/a.pdf", "application/pdf", "%PDF-1.4") +
		typed("/robots.txt", "text/plain", "") + typed("/map", "text/xml", "<urlset>") + typed("/s", "text/css", "p{}") +
		typed("/a.js", "text/plain", "a()") + typed("/i", "image/png", "\x89PNG") + raw("response", "/gone", "HTTP/1.1 404 No\r\n\r\n"))
	testkit.Check(t, err)
	testkit.Equal(t, "pages", pages, []string{"/", "/a.pdf"})
	testkit.Equal(t, "headers", captures[0].Header, http.Header{"Content-Type": {"text/html"}})
}

func TestAFileThatIsCutOrDamagedGivesNothing(t *testing.T) {
	t.Parallel()
	one := raw("response", "/", ok+"\r\nabc\r\ndef")
	for _, record := range []string{one, gzipped(one)} {
		file := record + record
		for size := len(record) + 1; size < len(file)-len("\r\n\r\n"); size++ {
			captures, _, err := readAll(file[:size])
			testkit.Fails(t, err, "cut short at record")
			testkit.Equal(t, "captures", len(captures), 0)
		}
	}
	for want, file := range map[string]string{
		"empty": "", "no WARC file": "PK\x03\x04", "no response": raw("warcinfo", "", "a: b"),
		"saved or sent as text": strings.ReplaceAll(one+one+one, "\r\n", "\n"),
	} {
		_, _, err := readAll(file)
		testkit.Fails(t, err, want)
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	var file bytes.Buffer
	w := testkit.Must(NewWriter(&file, &tasks.Summary{Job: "a"}))
	var want []*capture.Capture
	for i := range 100 {
		c := &capture.Capture{
			URL: fmt.Sprint("http://a.example/", i), Time: time.UnixMicro(random.Int64N(1 << 50)).UTC(), Status: http.StatusOK,
			Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte{},
		}
		for range random.IntN(20) {
			c.Body = append(c.Body, []string{"\r\n", "WARC/1.1\r\n", "\x00\xff", "text"}[random.IntN(4)]...)
		}
		if random.IntN(2) == 0 {
			c.Rendering = &capture.Rendering{FinalURL: c.URL + "/end", Partial: &tasks.Partial{Reason: tasks.PartialTimeout, Message: "it grew"}}
		} else {
			c.IsVetted = random.IntN(2) == 0
			c.Header.Set("Content-Length", fmt.Sprint(len(c.Body)))
		}
		testkit.Check(t, w.Write(c, i == 7))
		want = append(want, c)
	}
	got, pages, err := readAll(file.String())
	testkit.Check(t, err)
	testkit.Equal(t, "captures", got, want)
	testkit.Equal(t, "pages", pages, []string{"/7"})
}

// records collects what is written, call by call.
type records []string

func (r *records) Write(record []byte) (int, error) {
	*r = append(*r, string(record))
	return len(record), nil
}

func TestAFileTellsWhetherItLacksPages(t *testing.T) {
	t.Parallel()
	fileOf := func(day int, gap string) (file records) {
		w := testkit.Must(NewWriter(&file, &tasks.Summary{Job: "a", Submitted: time.Date(2027, time.May, day, 0, 0, 0, 0, time.UTC)}))
		for i := range 3 {
			testkit.Check(t, w.Write(&capture.Capture{URL: fmt.Sprint("http://a.example/", i), Status: http.StatusOK}, true))
		}
		testkit.Check(t, w.End(gap))
		return file
	}
	const cut, down = "the file is cut short, or is only a part of one", "the site was down"
	whole := fileOf(2, "")
	for name, c := range map[string]struct {
		file []string
		want string
	}{
		"whole":                   {whole, ""},
		"another tool's":          {[]string{raw("response", "/", ok+"\r\nabc")}, ""},
		"without its end":         {whole[:3], cut},
		"without its start":       {whole[2:], cut},
		"an incomplete job's":     {fileOf(2, down), down},
		"with an earlier one":     {slices.Concat(whole, fileOf(1, down)), ""},
		"with a later one":        {slices.Concat(fileOf(3, down), whole), down},
		"with its own first part": {slices.Concat(whole, fileOf(2, down)), ""},
	} {
		open := func() io.Reader { return strings.NewReader(strings.Join(c.file, "")) }
		testkit.Equal(t, name, testkit.Must(Read(open, func(*capture.Capture, bool) error { return nil })), c.want)
	}
}
