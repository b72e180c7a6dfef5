package weburl

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestKey(t *testing.T) {
	t.Parallel()
	// The URLs of a group are one page, and no two groups are.
	groups := [][]string{
		{"/", "/#top", "/#/", "/#!/", "/#!", "/?", "/?&", "/#/?utm_source=x", "https://me:pw@EXAMPLE.com:443"},
		{"http://example.com/"},
		{"/#/a", "/#!/a", "/#/%61", "/?fbclid=1#/a"},
		{"/#/b"},
		{"/#/?page=2"},
		{"/#/a?x=1&y=2", "/#/a?y=2&x=1"},
		{
			"/item", "/%69tem", "/item?UTM_Source=a&gclid=b&msclkid=c&mc_eid=d", "/item?PHPSESSID=abc",
			"/item;jsessionid=A1.node", "/item?sid=" + strings.Repeat("0f", 16), "/item?ASPSESSIONIDQQ=X",
		},
		{"/item/", "/item;JSESSIONID=1/"},
		{"/Item"},
		{"/item;v=2", "/item;jsessionid=1;v=2"},
		{"/item?sid=42"},
		{"/item?sid=507f1f77bcf86cd799439011"},
		{"/item?session_id=keynote"},
		{"/item?ref=main"},
		{"/item?PHPSESSID=abc;topic=7"},
		{"/?a=1&b=2", "/?b=2&utm_id=1&%61=1"},
		{"/?a=1%26b=2"},
		{"/?a=1&a=2"},
		{"/?a=2&a=1"},
		{"/?q=a b", "/?q=a+b"},
		{"/?q=a%2Bb"},
		{"/?f[]=a/b", "/?f%5b%5D=a%2Fb"},
		{"/é~(x)", "/%c3%a9%7E%28x%29"},
		{"/a/b"},
		{"/a%2Fb", "/a%2fb"},
		{"/a%252Fb"},
	}
	owners := map[string]string{}
	for _, group := range groups {
		want := Key(parse(t, group[0]), false)
		if owner, taken := owners[want]; taken {
			t.Errorf("%s and %s share the key %s", owner, group[0], want)
		}
		owners[want] = group[0]
		for _, raw := range group[1:] {
			if got := Key(parse(t, raw), false); got != want {
				t.Errorf("Key(%s) = %s, want %s", raw, got, want)
			}
		}
	}
	if got, want := Key(parse(t, "/p?a=1#/r?b=2"), true), "https://example.com/p#/r"; got != want {
		t.Errorf("ignoring the query gives %s, want %s", got, want)
	}
}

func TestIsRoute(t *testing.T) {
	t.Parallel()
	checkPredicate(t, IsRoute, []string{"/#/a", "/p#!/a/b", "/#/?page=2"}, []string{"/", "/#", "/#a", "/#/", "/#!/", "/#!a"})
}

func TestKeyIgnoresOrderAndTracking(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(2, 2))
	pieces := strings.Split("a|B|%|%41|%26|%c3|=|+| |é|/|?", "|")
	for range 2000 {
		var params []string
		for _, name := range []string{"a", "b", "c", "d"} {
			params = append(params, name+"="+randomText(rng, pieces, 4))
		}
		want := Key(parse(t, "/?"+strings.Join(params, "&")+"#"), false)
		params = append(params, "utm_term="+randomText(rng, pieces, 4))
		rng.Shuffle(len(params), func(i, j int) { params[i], params[j] = params[j], params[i] })
		if got := Key(parse(t, "/?"+strings.Join(params, "&")+"#top"), false); got != want {
			t.Fatalf("%q gives %s, want %s", params, got, want)
		}
	}
}

func FuzzKey(f *testing.F) {
	for _, seed := range []string{"a;jsessionid=1?b=%2f&a=+#!/r?x", "cal/2024/05?sort=a&color=b", "a/b/a/b/a/b%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		u, err := Parse("https://example.com/" + rest)
		if err != nil {
			return
		}
		before, key := u.String(), Key(u, false)
		if again := parse(t, before); Key(again, false) != key {
			t.Errorf("%s has another key once it is parsed again", u)
		}
		if family, kind := Family(u); (family == "") != (kind == None) {
			t.Errorf("Family(%s) = %q, %v", u, family, kind)
		}
		Repeats(u)
		IsAsset(u)
		if u.String() != before {
			t.Errorf("%s was changed to %s", before, u)
		}
	})
}
