package relevance

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWhatMatches(t *testing.T) {
	t.Parallel()
	for query, c := range map[string]struct{ yes, no []string }{
		"CAFÉ":        {[]string{"cafe", "Cafe\u0301s", "ＣＡＦＥ", "cafeteria"}, []string{"decaf", ""}},
		"straße łódź": {[]string{"STRASSE", "Lodz"}, nil},
		"policies":    {[]string{"Policy"}, []string{"police"}},
		"cookies":     {[]string{"cookie"}, []string{"cook"}},
		"boxes":       {[]string{"box"}, nil},
		"planes":      {[]string{"plane"}, []string{"plan"}},
		"go":          {[]string{"Go!"}, []string{"goat", "goes"}},
		"the price":   {[]string{"prices"}, []string{"the end"}},
		"how to":      {[]string{"How to"}, nil},
		"料金":          {[]string{"ご利用料金について"}, []string{"料理と金"}},
		"東京観光案内":      {[]string{"東京の観光案内"}, []string{"東京駅"}},
		"api":         {[]string{"使用API文档"}, nil},
		"ガス":          {[]string{"ｶﾞｽ料金"}, []string{"カス"}},
		"가격":          {[]string{"가격은"}, []string{"가게"}},
		" ?! ":        {nil, []string{"?!", "a"}},
	} {
		for want, titles := range map[bool][]string{true: c.yes, false: c.no} {
			for _, title := range titles {
				if score := New(query).Score("", title, ""); (score > 0) != want {
					t.Errorf("%q scores %v on %q", query, score, title)
				}
			}
		}
	}
}

func TestURLs(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]bool{
		"https://cafe.example/about.html":    false,
		"https://example.com/le_caf%C3%A9/":  true,
		"https://example.com/?topic=a+cafes": true,
		"https://example.com/#/cafe":         true,
	} {
		if score := New("cafe html").Score(url, "", ""); (score > 0) != want {
			t.Errorf("%s scores %v", url, score)
		}
	}
}

func TestRanking(t *testing.T) {
	t.Parallel()
	query, above := New("rate limit"), 1.0
	for _, page := range [][3]string{
		{"/rate-limit", "Rate limit", "Rate limit"},
		{"/", "Rate limit", ""},
		{"/", "Rate limit and other things", ""},
		{"/", "Rates, limits", ""},
		{"/rate-limit", "", "Rate limit"},
		{"/rate-limit", "", ""},
		{"/", "Rated limitless", "Rated limitless"},
		{"/rated/limitless", "", ""},
		{"/rate", "Rate", "Rate"},
		{"/", "Other", ""},
	} {
		score := query.Score("https://example.com"+page[0], page[1], page[2])
		if score >= above {
			t.Errorf("%q scores %v, and the page above it %v", page, score, above)
		}
		above = score
	}
}

func TestAnotherTermAlwaysRanksHigher(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 1))
	terms := strings.Fields("alpha beta gamma delta 東京")
	query := New(strings.Join(terms, " "))
	score := func(count int) float64 {
		var texts [3]string
		for _, i := range rng.Perm(len(terms))[:count] {
			texts[rng.IntN(3)] += " " + terms[i] + []string{"", "s", "ish"}[rng.IntN(3)]
		}
		return query.Score("/"+texts[0], texts[1], texts[2])
	}
	for range 1000 {
		if count := rng.IntN(len(terms)); score(count) >= score(count+1) {
			t.Fatalf("%d terms rank as high as %d", count, count+1)
		}
	}
}

func FuzzScore(f *testing.F) {
	f.Add("cafés 東京", "https://example.com/a?b=c", "Café")
	f.Fuzz(func(t *testing.T, search, url, title string) {
		query := New(search)
		if score := query.Score(url, title, title); !(score >= 0 && score < 1) {
			t.Errorf("the score is %v", score)
		}
		if len(query.terms) > 0 && query.Score(url, search, "") == 0 {
			t.Errorf("%q does not match itself", search)
		}
	})
}
