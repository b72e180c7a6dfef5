package weburl_test

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestLookAlike(t *testing.T) {
	t.Parallel()
	for paths, want := range map[[2]string]bool{
		{"/tides", "/Tides.html"}: true, {"/tides/", "/tides/index.php"}: true, {"/tides", "/tides?from=home"}: true,
		{"/", "/index.html"}: true, {"/#/guide", "/#/guide?id=setup"}: true,
		{"/item?id=1", "/item?id=2"}: false, {"/v1.2", "/v1.3"}: false, {"/a/", "/b/"}: false, {"/#/a", "/#/b"}: false,
	} {
		a, b := testkit.Must(weburl.Parse("https://example.com"+paths[0])), testkit.Must(weburl.Parse("http://www.example.com"+paths[1]))
		testkit.Equal(t, paths[0]+" and "+paths[1], weburl.LookAlike(a, b), want)
	}
}
