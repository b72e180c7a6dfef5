package table

import (
	"strings"
	"testing"
)

// expand keeps the examples short: $A and $B stand for two URLs.
func expand(text string) string {
	return strings.NewReplacer("$A", "https://example.com/a", "$B", "https://example.org/b").Replace(text)
}

// rowsOf returns the rows of a file as JSON, with a space between them.
func rowsOf(file string, options Options) (string, error) {
	table, err := Read(strings.NewReader(file), options)
	if err != nil {
		return "", err
	}
	defer table.Close()
	var rows []string
	for row, err := range table.Rows() {
		if err != nil {
			return "", err
		}
		rows = append(rows, string(row.JSON()))
	}
	return strings.Join(rows, " "), nil
}

func TestRead(t *testing.T) {
	t.Parallel()
	const orders = `{"item":"Lamp","zip":"01067"} {"item":"Café","zip":"+49"}`
	for name, c := range map[string]struct{ file, want string }{
		"clean":         {"item,zip\nLamp,01067\nCafé,+49\n", orders},
		"Excel":         {"\uFEFFsep=;\r\nOrders;\r\n;\r\nitem;zip;\r\nLamp;01067;\r\n;;\r\nCafé;+49;\r\n", orders},
		"Windows-1252":  {"item\tzip\rLamp\t01067\rCaf\xe9\t+49", orders},
		"padded":        {"item , zip\nLamp , \"01067\"\nCafé , +49", orders},
		"titles":        {"Orders, March\nExported:;2024-03-01\n\nitem;zip\nLamp;01067\nCafé;+49", orders},
		"comments":      {"# mine\nitem,zip\nLamp,01067\n# \"later\nCafé,+49", orders},
		"joined":        {"item,zip\nLamp,01067\n\uFEFFitem,zip\nCafé,+49", orders},
		"JSON":          {"[\n{\"item\":\"Lamp\",\"zip\":\"01067\"},\n{\"zip\":\"+49\",\"item\":\"Café\"}]", orders},
		"wrapped":       {`{"count":2,"rows":[{"item":"Lamp","zip":"01067"},{"item":"Café","zip":"+49"}]}`, orders},
		"JSON's types":  {"{\"b\":1.50}\n{\"a\":[1, 2],\"b\":null}", `{"b":1.50,"a":""} {"b":null,"a":[1,2]}`},
		"text is kept":  {"a,b\n x ,\"1\n\"\"2\"\"\"\n12\" disc,\"Best\" <shop>", `{"a":" x ","b":"1\n\"2\""} {"a":"12\" disc","b":"\"Best\" <shop>"}`},
		"names":         {",a,a,a_2\n1,2,3,4", `{"column_1":"1","a":"2","a_3":"3","a_2":"4"}`},
		"no header":     {"Dune,$A", `{"column_1":"Dune","column_2":"$A"}`},
		"dotted names":  {"contact.email,n\nx,1", `{"contact.email":"x","n":"1"}`},
		"one column":    {"name\nAcme, Inc\nBeta\nGamma", `{"name":"Acme, Inc"} {"name":"Beta"} {"name":"Gamma"}`},
		"# in data":     {"# of items,name\n1,a\n# 2,b", `{"# of items":"1","name":"a"} {"# of items":"# 2","name":"b"}`},
		"column groups": {"Who,,Where,\na,b,c,d\n1,2,3,4", `{"a":"1","b":"2","c":"3","d":"4"}`},
		"sparse":        {"a,b,c\nx\ny,,\nz,1", `{"a":"x","b":"","c":""} {"a":"y","b":"","c":""} {"a":"z","b":"1","c":""}`},
	} {
		if got, err := rowsOf(expand(c.file), Options{}); got != expand(c.want) || err != nil {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestReadErrors(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"":                          "no rows",
		"a,b\n":                     "no rows",
		"a,b\n1,2\n1,2,3":           "line 3: it has 3 cells",
		"a,b\n\n\"1,2\n3,4":         "line 3: a quote opens",
		"a,b\n\"1,2\n3,\"4\"":       "line 2: a quote opens",
		"a,b\n\xec\xe8\xf0,1":       "line 2: \"ìèð\" is in an unknown encoding",
		"\xD0\xCF\x11\xE0":          "save it as .xlsx",
		"{\"a\":1}\n\n{\"a\":":      "line 3: it is not valid JSON",
		"[{\"a\":1},\n2]":           "line 2: a value is not a row",
		"[{\"a\":1}":                "not valid JSON",
		"{\"a\":1}]":                "not valid JSON",
		"{\"a\":1,\"a\":2}":         "twice",
		"a,b\n\"" + longText():      "line 2: the row is longer than the limit",
		wideRow("a") + wideRow("1"): "more columns than the limit",
	} {
		if got, err := rowsOf(file, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %.60q, %v; want %q", file, got, err, want)
		}
	}
}

func longText() string { return strings.Repeat("a", 2*maxRowBytes) }

func wideRow(cell string) string { return strings.Repeat(cell+",", MaxColumns) + cell + "\n" }
