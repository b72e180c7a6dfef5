package weburl

import (
	"strings"
	"testing"
)

func TestRepeats(t *testing.T) {
	t.Parallel()
	checkPredicate(t, Repeats,
		[]string{
			"/a/b/a/b/a/b", "/x/a/b/c/a/b/c/a/b/c/y", "/a/a/a/a/", "/a/x/a/y/a/z/a", "/#/a/b/a/b/a/b",
			"/page/2/page/2/page/2/page/2", "/?a=1&a=1&a=1&a=1", strings.Repeat("/1", maxDepth+1),
		},
		[]string{"/", "/a/b/a/b", "/django/django/tree/main/django", "/2011/11/11/11", "/tiles/0/0/0/0", "/?a=1&a=2&a=3&a=4"})
}

func TestFamily(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		kind TrapKind
		key  string
		urls []string
	}{
		{Calendar, "/events/*", []string{"/events/2024/05", "/events/2031/12/31", "/events/2024-05-12", "/events/2024/may", "/events/12-05-2024"}},
		{Calendar, "/*/", []string{"/2024/05/", "/2024/05/12/"}},
		{Calendar, "/events/*/list/", []string{"/events/2024-05/list/"}},
		{Calendar, "/calendar/*", []string{"/calendar/2024", "/calendar/2024/5", "/calendar/20240512", "/calendar/2024/05/12", "/calendar/3024-01"}},
		{Calendar, "/c?date=*&room=2", []string{"/c?room=2&date=2024-05-12", "/c?date=12%2F05%2F2024&room=2", "/c?date=1715472000&room=2"}},
		{Calendar, "/c?month=*&year=*", []string{"/c?year=2024&month=5", "/c?month=may&year=1850"}},
		{Calendar, "/c?m=*&y=*", []string{"/c?y=2024&m=5"}},
		{Calendar, "/?m=*", []string{"/?m=202405"}},
		{Calendar, "/#/day/*", []string{"/#/day/2024-05-12"}},
		{Facet, "/shoes", []string{
			"/shoes?color=red&size=9", "/shoes?sort=price&brand=a&page=3", "/shoes?color=red,blue", "/shoes?f[0]=a&f[1]=b",
			"/shoes?filter.v.price.gte=5&sort_by=new", "/shoes?heel=flat&width=wide&sortOrder=asc", "/shoes?brand_id=1&minPrice=2",
		}},
		{Facet, "/list.php?category_id=5", []string{"/list.php?category_id=5&sort=a&color=b"}},
		{None, "", []string{
			"/", "/2024/05/12/some-article", "/2024/05/12/4711", "/2024/05/4711.html", "/news/2024-05-12-launch", "/product/20240512",
			"/product/2024", "/thread/2024/5", "/calendar/event/4711", "/?id=123", "/?id=2024-05-12", "/?page=7", "/?p=2024", "/post?m=1",
			"/viewtopic.php?f=2&t=99&start=20", "/viewtopic.php?f=2&t=99&sk=t&sd=a&sort=asc", "/api?api-version=2024-05-01",
			"/index.php?option=com_content&view=article&id=5&Itemid=3", "/index.php?title=Go&action=view",
			"/shoes?sort=price", "/shoes?category=boots&page=2", "/shoes?color=red&utm_source=a&utm_medium=b",
		}},
	} {
		for _, raw := range c.urls {
			key, kind := Family(parse(t, raw))
			key = strings.TrimPrefix(key, "https://example.com")
			if key != c.key || kind != c.kind {
				t.Errorf("Family(%s) = %q, %v; want %q, %v", raw, key, kind, c.key, c.kind)
			}
		}
	}
}

// String names the kind in the messages of failed tests.
func (k TrapKind) String() string {
	switch k {
	case Calendar:
		return "calendar"
	case Facet:
		return "facet"
	default:
		return "none"
	}
}
