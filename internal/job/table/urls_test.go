package table

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func readURLs(file string) ([]string, error) {
	list, err := ReadURLs(strings.NewReader(file), Options{}, "")
	if err != nil {
		return nil, err
	}
	return list.URLs, nil
}

func TestReadURLs(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ file, want string }{
		"list":                {"\uFEFF# mine\r\n\r\n  $A \r$B # later\n#$A", "$A $B"},
		"no scheme":           {"example.com/a\nshop.example\nlocalhost:3000\n10.0.0.1\n[::1]:81", "$A https://shop.example/ http://localhost:3000/ http://10.0.0.1/ http://[::1]:81/"},
		"titles":              {"Pages to read, March\n\nURL\n$A\n$B", "$A $B"},
		"three titles":        {"a\nb\nc\n$A", "$A"},
		"title alone":         {"My reading\n$A", "$A"},
		"pasted":              {"<$A>\n“$B”\n\u200b$A\u00a0\n$B,", "$A $B $A $B"},
		"repeats":             {"$A\n$A", "$A $A"},
		"vars":                {"$A/{{month}}\n{{site}}/b", "$A/{{month}} {{site}}/b"},
		"commas in some":      {"$A,b\n$B;c\n$A", "$A,b $B;c $A"},
		"commas in all":       {"$A?ids=1,2\n$B/@1.5,2.5", "$A?ids=1,2 $B/@1.5,2.5"},
		"semicolons in all":   {"$A;v=1\n$B;v=2", "$A;v=1 $B;v=2"},
		"commas and a header": {"url\n$A,x\n\"$B,y z\"", "$A,x $B,y%20z"},
		"a URL in a URL":      {"$A?u=$B,$B\n$A", "$A?u=$B,$B $A"},

		"table":            {"name,url\n\"Dune, \"\"1\"\"\n# x\",$A\n,\n# note\n12\" disc, \"$B,c\"", "$A $B,c"},
		"fenced":           {"```csv\nname,url\nDune,$A\n```\n", "$A"},
		"semicolons":       {"Our sites;;\nName;Preis;Link\nA;1,5;$A,x\nB;2,5;$B", "$A,x $B"},
		"sep":              {"sep=;\n$A;x\n$B;y", "$A $B"},
		"tabs":             {"$A\tx\n$B", "$A $B"},
		"pipes":            {"name | url\nA | $A", "$A"},
		"no header":        {"1,$A\n2,$B", "$A $B"},
		"URL first":        {"$A,Dune\n$B,The Road", "$A $B"},
		"domains":          {"example.com,1\nexample.org,2", "https://example.com/ https://example.org/"},
		"foreign header":   {"Seite,Titel\n$A,x\n$B,y", "$A $B"},
		"several columns":  {"image_url,Product Link,mail\n$B,$A,me@example.com", "$A"},
		"numbered":         {"#,final_url,url\n#1 seller,$B,$A\n#ff0,$A,$B", "$A $B"},
		"own output":       {"url,urls,data.url\n$A,[],$B", "$A"},
		"a stray tab":      {"$A,Dune book\t,1\n$B,Emma,2", "$A $B"},
		"a link in a note": {"where,note\n$A,$B\n$B,x\n$A,y", "$A $B $A"},
		"joined":           {"url,n\n$A,1\n\uFEFFurl,n\n$B,2", "$A $B"},
		"Windows-1252":     {"caf\xe9;url\nx;$A\xe9", "$A%C3%A9"},

		"JSONL":       {"# mine\n{\"url\":\"$A\",\"final_url\":\"$B\"}\n\n\"$B\"\n{\"type\":\"summary\"}", "$A $B"},
		"array":       {"[\n\"$A\",\n{\"Link\":\"$B\"}\n]", "$A $B"},
		"job":         {`{"url":"$A","urls":["$B"],"kind":"map"}`, "$A $B"},
		"wrapper":     {`{"pages":[{"n":1,"where":"$A"}]}`, "$A"},
		"JSON string": {`"https:\/\/example.com\/a"`, "$A"},
	} {
		got, err := readURLs(expand(c.file))
		if diff := cmp.Diff(strings.Fields(expand(c.want)), got); diff != "" || err != nil {
			t.Errorf("%s: error %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestReadURLsErrors(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"# nothing\n\n":                    "no URLs",
		"url\nsoon\nn/a\n$A":               `2 of its 3 rows have no URL in the column "url"`,
		"url\n":                            "no URLs",
		"$A\n\x00":                         "line 2: it is not text",
		"htp://example.com\n$A":            "line 1: ",
		"htp//example.com\n$A":             "line 1: ",
		"$A\nhttp://http://example.com":    "line 2: ",
		"name,url\na,\"$A,$B\"":            "more than one URL",
		"[\"$A;$B\"]":                      "more than one URL",
		"$A,$B":                            "both hold URLs",
		"$A $B\n$A":                        "more than one URL",
		"$A\n$A;$B\n$B":                    "more than one URL",
		"$A\n$A\t$B\n$B":                   "line 2: it holds more than one URL",
		"$A\nftp://example.com":            "only http and https",
		"$A Dune":                          "line 1: ",
		"$A\nhttps://example.com,Dune":     "line 2: ",
		"$A,Dune\n$B,Emma":                 "line 1: the ',' may be part of the URL",
		"$A,Dune\n$B,AC/DC\n$A,Emma":       "may be part of the URL",
		"$A,$B\n$B,$A":                     "both hold URLs",
		"name,url\na,$A,b":                 "line 2: it has 3 cells",
		"name,url\na,$A $B":                "more than one URL",
		"$A/\xec\xe8\xf0":                  "unknown encoding",
		"{\"url\":\"$A\"}\n{\"url\":":      "line 2: it is not valid JSON",
		"[\"$A\",\nnull]":                  "line 2: a value",
		"[\"$A\"":                          "not valid JSON",
		"{\"from\":\"$A\",\"to\":\"$B\"}":  "both hold URLs",
		"{\"url\":\"\",\"image\":\"$B\"}":  "line 1: ",
		"$A/" + strings.Repeat("a", 10000): "at most 8192 bytes",
	} {
		if got, err := readURLs(expand(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Read(%.60q) = %.60q, %v; want %q", file, got, err, want)
		}
	}
}

func TestRowsWithoutAURLAreReportedByLine(t *testing.T) {
	t.Parallel()
	for file, line := range map[string]int{
		"$A\n\noops":                                3,
		"url\nsoon\n$A":                             2,
		"$A\nme@example.com":                        2,
		"name,url\n\"a\nb\",$A\nTotal,":             4,
		"name,where\na,n/a\nb,$A":                   2,
		"link,image\n,$B\n$A,$B":                    2,
		"product page,image\nn/a,$B\n$A,$B":         2,
		"[\"$A\",\n{\"a\":1,\"b\":2}]":              2,
		"{\"url\":\"$A\"}\n# x\n{\"image\":\"$B\"}": 3,
	} {
		list, err := ReadURLs(strings.NewReader(expand(file)), Options{}, "")
		if err != nil {
			t.Fatalf("%q: %v", file, err)
		}
		want := fmt.Sprintf("Line %d is skipped (no_url)", line)
		if !slices.Equal(list.URLs, []string{expand("$A")}) || len(list.Notices) != 1 || !strings.HasPrefix(list.Notices[0], want) {
			t.Errorf("%q: got %q; want one URL and %q", file, list, want)
		}
	}
}

func TestTablesSurviveEveryWayOfSaving(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 1))
	fillers := []string{"", "café", "1,5", "a;b", `12" disc`, "two\nlines", "https://cdn.example/a.png", "me@example.com"}
	tails := []string{"", ",b", ";c", "?d=1,2;3", "#/e"}
	encodings := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	}
	for range 300 {
		var text strings.Builder
		text.WriteString([]string{"", "Export of 1 March\n\n", "# note\n"}[rng.IntN(3)])
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rune(",;\t"[rng.IntN(3)]), rng.IntN(2) == 0
		column := rng.IntN(3)
		table := [][]string{slices.Insert([]string{"name", "note"}, column, "URL")}
		var want []string
		for i := range 1 + rng.IntN(5) {
			want = append(want, fmt.Sprintf("https://example.com/%d%s", i, tails[rng.IntN(len(tails))]))
			table = append(table, slices.Insert([]string{fillers[rng.IntN(len(fillers))], fillers[rng.IntN(len(fillers))]}, column, want[i]))
		}
		if err := w.WriteAll(table); err != nil {
			t.Fatal(err)
		}
		file, _ := encodings[rng.IntN(len(encodings))].NewEncoder().String(text.String())
		if got, err := readURLs(file); err != nil || !slices.Equal(got, want) {
			t.Fatalf("Read(%q) = %q, %v; want %q", text.String(), got, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, file := range []string{"$A\n# c\nexample.com", "sep=;\nn;url\n\"a\"\"\";$A", "$A,$B", `[{"url":"$A"},"$B"]`} {
		f.Add(expand(file))
	}
	f.Fuzz(func(t *testing.T, file string) {
		urls, err := readURLs(file)
		if (err == nil) == (len(urls) == 0) {
			t.Fatalf("got %q with the error %v", urls, err)
		}
		for _, url := range urls {
			if !hasScheme(url) && !strings.Contains(url, "{{") {
				t.Errorf("%q is not a URL", url)
			}
		}
	})
}
