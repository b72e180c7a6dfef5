package weburl

import (
	"errors"
	"testing"
)

func TestWhatWasNotMeantAsOneURLIsRefused(t *testing.T) {
	t.Parallel()
	for want, inputs := range map[error][]string{
		ErrNotURL: {
			"n/a", "N/A", "k.A./leer", "1/2/2024", "docs/index.html", "me@example.com", "tbd?",
			"http//example.com/", "https//example.com", "https;//example.com", "htp//example.com", "www//example.com",
			"http:/example.com", "https:example.com", "https:///example.com", `https:\\example.com`,
			"http://http://example.com/", "https://https//example.com/",
			"https://example..com/", "https://*.example.com/", "https://example.com,", "https://-/", "example.com,example.org",
		},
		ErrSeveral: {
			"https://a.example/1 https://b.example/2", "https://a.example/1\nhttps://b.example/2", "https://a.example/1\t2",
			"https://a.example/1,https://b.example/2", "https://a.example/1;HTTP://b.example/2", "https://a.example/1|www.b.example",
			"https://a.example/?p=1,https://b.example/", "https://a.example/?p=1 https://b.example/", "https://a.example/1\u00a0https://b.example/",
			"https://a.example/1https://b.example/2", "https://a.examplehttps://b.example",
			"a.example/1 b.de/2", "https://a.example/1, b.com", "localhost:81/1 localhost:81/2",
		},
	} {
		for _, raw := range inputs {
			if u, err := ParseTyped(raw); !errors.Is(err, want) {
				t.Errorf("ParseTyped(%q) = %v, %v; want %v", raw, u, err, want)
			}
		}
	}
}

func TestALoneWordIsAHostButNoStart(t *testing.T) {
	t.Parallel()
	for _, raw := range []string{"none", "NULL", "wiki/", "404", "12.5", "urls.txt", "n.a."} {
		if _, err := ParseTyped(raw); err != nil {
			t.Errorf("ParseTyped(%q): %v", raw, err)
		}
		if u, err := ParseStart(raw); !errors.Is(err, ErrNotURL) {
			t.Errorf("ParseStart(%q) = %v, %v; want %v", raw, u, err, ErrNotURL)
		}
	}
}

func TestOddURLsAreStillStarts(t *testing.T) {
	t.Parallel()
	for raw, want := range map[string]string{
		"http://wiki/a":                                    "",
		"http://my_app:81/":                                "",
		"https://example.com./":                            "",
		"https://a.example/2020/https://b.de/":             "",
		"https://a.example/x%2Fhttps://b.de/":              "",
		"https://a.example/?u=https://b.de/,https://c.de/": "",
		"https://a.example/w_1,h_2;v=3":                    "",
		"wiki:8080/a":                                      "http://wiki:8080/a",
		"LOCALHOST":                                        "http://localhost/",
		"nas.home/a":                                       "https://nas.home/a",
		"пример.рф":                                        "https://xn--e1afmkfd.xn--p1ai/",
		"example.com/read me.md":                           "https://example.com/read%20me.md",
		"example.com/?q=about example.org":                 "https://example.com/?q=about%20example.org",
	} {
		if want == "" {
			want = raw
		}
		if u, err := ParseStart(raw); err != nil || u.String() != want {
			t.Errorf("ParseStart(%q) = %v, %v; want %s", raw, u, err, want)
		}
	}
}
