package evidence_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/evidence"
	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func locate(media, body, schema, data string) (evidence.Report, error) {
	p, err := page.Parse(&page.Source{URL: "https://shop.example/p/1", Header: http.Header{"Content-Type": {media + "; charset=utf-8"}}, Body: []byte(body)})
	if err != nil {
		return evidence.Report{}, err
	}
	value, err := shape.Decode(json.RawMessage(data))
	if err != nil {
		return evidence.Report{}, err
	}
	compiled := testkit.Must(dataschema.Compile(json.RawMessage(schema)))
	return evidence.NewFinder(dom.New(p)).Report(shape.Of(compiled.JSON()), value), nil
}

func TestAValueIsFoundHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ html, value, text, selector string }{
		{`<b>a</b><b itemprop=price>R$ 1.299,90</b>`, `1299.9`, "R$ 1.299,90", "b[itemprop=price]"},
		{`<p>$<b>1,299</b><i>.90</i>`, `1299.90`, "1,299.90", "p"},
		{`<p>$12<sup>99</sup>`, `12.99`, "$12.99", "p"},
		{`<p>1.299,90`, `"1299.90"`, "1.299,90", "p"},
		{`<p>8.1k views`, `8100`, "8.1k views", "p"},
		{`<p>$1.6 million`, `1600000`, "$1.6 million", "p"},
		{`<p>$1.6 million`, `1.6`, "$1.6 million", "p"},
		{`<p>1.234M`, `1234000`, "1.234M", "p"},
		{`<p>R$ 2,5 milhões`, `2500000`, "R$ 2,5 milhões", "p"},
		{`<p>-0,3 mil millones`, `-3e8`, "-0,3 mil millones", "p"},
		{`<p>1,500`, `1.5e3`, "1,500", "p"},
		{`<title>Dune</title><p>All about Dune and its many worlds of sand<h1> DUNE </h1>`, `"Dune"`, "DUNE", "h1"},
		{`<p>Frank <b>Her</b>bert`, `"Frank Herbert"`, "Frank Herbert", "p"},
		{`<p><b>Brand</b><i>Acme</i>`, `"Acme"`, "Acme", "i"},
		{`<del>$9</del><b>$9</b>`, `9`, "$9", "b"},
		{`<p>25 de maio de 2010`, `"2010-05-25"`, "25 de maio de 2010", "p"},
		{`<p>May 25, 2010 3:30 pm`, `"2010-05-25T15:30:00Z"`, "May 25, 2010 3:30 pm", "p"},
		{`<img src="../i/a.png">`, `"https://shop.example/i/a.png"`, "../i/a.png", "img"},
		{`<img srcset="a.png 1x, b.png 2x">`, `"/p/b.png"`, "a.png 1x, b.png 2x", "img"},
		{`<meta name=author content="Ann Leckie">`, `"ann leckie"`, "Ann Leckie", "meta"},
		{`<script type=application/ld+json>{"offers":[{"price":"7.50",}]}</script>`, `7.5`, "7.50", "script"},
		{`<script type=application/json>{"a":"Q &amp; A"}</script>`, `"Q & A"`, "Q & A", "script"},
	} {
		report := testkit.Must(locate("text/html", c.html, `{}`, c.value))
		testkit.Equal(t, c.html, report, evidence.Report{Evidence: map[string]tasks.Evidence{"": {Text: c.text, Selector: c.selector}}})
	}
}

func TestAnInventedValueIsUngrounded(t *testing.T) {
	t.Parallel()
	const html = `<p class="col-12" style="width:12px">© 2012, 5 m, 7 kg, $112.50, 3/4/2020 <a href="/p/12">Cannon</a><script>var a=12</script><img alt=one title=two>`
	for _, value := range []string{`12`, `"12"`, `112`, `4`, `5000000`, `7000`, `-112.5`, `"Canon"`, `"2020-04-04"`, `"https://shop.example/p/13"`, `"one two"`} {
		testkit.Equal(t, value, testkit.Must(locate("text/html", html, `{}`, value)), evidence.Report{Ungrounded: []string{""}})
	}
}

func TestNullsAndVerdictsNeedNoEvidence(t *testing.T) {
	t.Parallel()
	const schema = `{"properties":{"mood":{"enum":["glad","sad"]},"size":{"enum":["XL"]}}}`
	report := testkit.Must(locate("text/html", `<b>XL</b>`, schema, `{"mood":"glad","size":"XL","a":null,"b":true,"c":"","d/e":["gone"]}`))
	testkit.Equal(t, "report", report, evidence.Report{Evidence: map[string]tasks.Evidence{"/size": {Text: "XL", Selector: "b"}}, Ungrounded: []string{"/d~1e/0"}})
}

func TestEachRecordHasItsOwnEvidence(t *testing.T) {
	t.Parallel()
	report := testkit.Must(locate("text/html", `<li><b>Fig</b> <i>$2</i><li><b>Yam</b> <i>$2</i>`, `{}`, `[{"name":"Fig","price":2},{"name":"Yam","price":2}]`))
	testkit.Contains(t, report.Evidence["/0/price"].Selector, "li:nth-of-type(1)")
	testkit.Contains(t, report.Evidence["/1/price"].Selector, "li:nth-of-type(2)")
}

func TestPagesThatAreNotHTML(t *testing.T) {
	t.Parallel()
	for media, body := range map[string]string{"text/plain": "Caf\u00e9\n\ntotal: 1,5", "application/json": `{"name":"Caf\u00e9","total":15e-1}`} {
		report := testkit.Must(locate(media, body, `{}`, `["Café",1.5,"tea"]`))
		testkit.Equal(t, media, []any{report.Evidence["/0"], report.Ungrounded}, []any{tasks.Evidence{Text: "Café"}, []string{"/2"}})
	}
}

func FuzzLocate(f *testing.F) {
	f.Add(`<p>$12<sup>99</sup> on 3/4/2020 <img srcset="a 1x" alt="x"><script type=application/json>[1]</script>`, `[12.99,"2020-04-03","/p/a","x","\n"]`)
	f.Fuzz(func(t *testing.T, html, data string) {
		report, _ := locate("text/html", html, `{}`, data)
		for _, pointer := range report.Ungrounded {
			if _, both := report.Evidence[pointer]; both {
				t.Errorf("%q is ungrounded, and has evidence", pointer)
			}
		}
	})
}
