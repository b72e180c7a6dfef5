package proof

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/evidence"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/store/capture"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// proofOf returns the parsed proof of some data, whose evidence is found as a job finds it.
func proofOf(t *testing.T, contentType, source, data string) *html.Node {
	t.Helper()
	src := &page.Source{URL: "https://shop.example/", Header: http.Header{"Content-Type": {contentType}}, Body: []byte(source)}
	p := testkit.Must(page.Parse(src))
	r := &tasks.Result{URL: src.URL, Title: p.Title, Data: json.RawMessage(data)}
	r.Evidence = evidence.NewFinder(dom.New(p)).Report(nil, testkit.Must(shape.Decode(r.Data))).Evidence
	var file strings.Builder
	testkit.Check(t, Write(&file, r, func(string) (*page.Page, *capture.Capture, error) { return p, &capture.Capture{}, nil }))
	return testkit.Must(html.Parse(strings.NewReader(file.String())))
}

func marksIn(root *html.Node) (marks []string) {
	for n := range htmltree.Elements(root) {
		if n.Data == "mark" {
			marks = append(marks, htmltree.Attr(n, "id")+"="+htmltree.Text(n, nil))
		}
	}
	return marks
}

func TestEachValueIsMarkedWhereItStands(t *testing.T) {
	t.Parallel()
	const source = `<meta itemprop="sku" content="X-77"><ul><li><b>Brass <i>lamp</i></b> <span>$5</span><li><b>Rope</b> <span>$5</span></ul>`
	root := proofOf(t, "text/html", source, `{"items":[{"name":"Brass lamp","price":5},{"name":"Rope","price":5}],"sku":"X-77"}`)
	testkit.Equal(t, "marks", marksIn(root),
		[]string{"/sku=X-77", "/items/0/name=Brass", "=lamp", "/items/0/price=$5", "/items/1/name=Rope", "/items/1/price=$5"})
	root = proofOf(t, "text/plain", "Name:\n<b>Rope\n", `{"name":"Rope"}`)
	testkit.Equal(t, "marks in plain text", marksIn(root), []string{"/name=<b>Rope"})
}

func TestNothingOfAPageCanLoadOrRun(t *testing.T) {
	t.Parallel()
	const source = `<title>&lt;/title>&lt;script>a()&lt;/script></title><base href="//x.example/"><meta http-equiv="refresh" content="9;url=//x.example">
		<link rel="stylesheet" href="//x.example/a.css"><style>@import "//x.example/b.css"; p { background: url(//x.example/c) }</style>
		<body onload="a()" background="//x.example/d"><script>a()</script><p style="background:url(//x.example/e)">&lt;img src=x onerror=a()>
		<img src="//x.example/f" alt='"><script>a()</script>'><a href="javascript:a()" ping="//x.example">Link</a>
		<form action="//x.example"><input autofocus onfocus="a()"><button formaction="//x.example">Go</button></form>
		<iframe srcdoc="<script>a()</script>"></iframe><object data="//x.example"></object><embed src="//x.example"><video poster="//x.example"></video>
		<svg><script>a()</script><image href="//x.example"/><style>&lt;img src=x></style></svg><math><mtext><table><mglyph><style><img src=x></math>
		<noscript><p title="</noscript><img src=x>"></noscript><table><td colspan='2" onclick="a()'>Cell</table><xmp></main><script>a()</script></xmp>`
	root := proofOf(t, "text/html", source, `{"\"><script>":"<img src=x onerror=a()>"}`)
	testkit.Equal(t, "marks", marksIn(root), []string{`/"><script>=<img src=x onerror=a()>`})
	tags := strings.Fields("html head meta title style body main p div span mark a table tbody tr th td pre")
	attributes := strings.Fields("charset http-equiv content name class dir id data-number title")
	for n := range htmltree.Elements(root) {
		isInHead := n.Parent.Data == "head"
		if !slices.Contains(tags, n.Data) || isInHead != slices.Contains([]string{"meta", "title", "style"}, n.Data) {
			t.Errorf("it has a %s in a %s", n.Data, n.Parent.Data)
		}
		for _, a := range n.Attr {
			if !slices.Contains(attributes, a.Key) && (a.Key != "href" || !strings.HasPrefix(a.Val, "#")) {
				t.Errorf("it has %s=%q", a.Key, a.Val)
			}
		}
		if htmltree.HasAttr(n, "http-equiv") {
			testkit.Equal(t, "the policy", htmltree.Attr(n, "content"), Policy)
		}
		if n.Data == "style" {
			testkit.Lacks(t, htmltree.RawText(n), "url(", "@import")
		}
	}
}

func TestAKeyInThePagesURLIsNotShown(t *testing.T) {
	t.Parallel()
	const address = "https://shop.example/?page=2&api_key=k3y"
	src := &page.Source{URL: address, Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte("<p>Lamp")}
	load := func(string) (*page.Page, *capture.Capture, error) {
		return testkit.Must(page.Parse(src)), &capture.Capture{}, nil
	}
	var file strings.Builder
	testkit.Check(t, Write(&file, &tasks.Result{URL: src.URL}, load))
	testkit.Contains(t, file.String(), "?page=2&amp;api_key=***")
	testkit.Lacks(t, file.String(), "k3y")
}
