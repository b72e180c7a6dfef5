package weburl_test

import (
	"net/url"
	"testing"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

func TestLogsOut(t *testing.T) {
	t.Parallel()
	for link, want := range map[[2]string]bool{
		{"/logout"}: true, {"/users/sign_out"}: true, {"/Account/LogOff"}: true, {"/logout.php?sesskey=1"}: true, {"/accounts/logout/"}: true,
		{"/wp-login.php?action=logout&_wpnonce=1"}: true, {"/index.php?route=account/logout"}: true, {"/?logout"}: true, {"/#/sign-out"}: true,
		{"/w/index.php?title=Special:UserLogout"}: true, {"/doLogout.do;jsessionid=1"}: true, {"/connect/endsession"}: true,
		{"/conta/sair"}: true, {"/cerrar-sesi%C3%B3n"}: true, {"/index.php?task=user.logout"}: true,
		{"/x", "Log out"}: true, {"/x", "⏻ Sign Out (ann)"}: true, {"/x", "Sign out of Acme"}: true, {"/x", "Sair"}: true, {"/x", "Cerrar sesión"}: true,

		{"/login"}: false, {"/blog/how-to-log-out", "How to log out"}: false, {"/catalog-outdoor"}: false, {"/dialogout"}: false,
		{"/search?q=logout"}: false, {"/x", "Log output"}: false, {"/x", "Sair de férias"}: false, {"/x", "Sign outdoor lights"}: false,
		{"/x", "Logout is slow when the session store is far away"}: false,
	} {
		u, err := url.Parse("https://example.com" + link[0])
		if err != nil {
			t.Fatal(err)
		}
		if got := weburl.LogsOut(u, link[1]); got != want {
			t.Errorf("%q: got %v", link, got)
		}
	}
}
