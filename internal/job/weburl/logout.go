package weburl

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	// logoutName matches a whole segment or parameter, so that /blog/how-to-log-out is none.
	logoutName = regexp.MustCompile(`^(do|user|users|account|customer|member|session|auth|sso|saml|slo|oidc|cas|idp|admin|wp|` +
		`j_?spring_?security|perform|force|global|single|ajax)?[-_.]?` +
		`((log|sign)[-_ ]?(me[-_]?)?(out|off)|(end|destroy|close|kill)[-_]?session|sair|deslogar|salir|` +
		`cerrar[-_]?sesi[oó]n|(encerrar|terminar)[-_]?sess[aã]o|` +
		`desconectar|abmelden|ausloggen|(se[-_])?d[eé]connexion|uitloggen|wyloguj)` +
		`[-_]?(user|all|now|action|servlet|handler|everywhere|page|confirm)?(\.[a-z]{2,6})?(;.*)?$`)

	// logoutText allows for an icon before the words, and a user's name after them.
	logoutText = regexp.MustCompile(`^[^\pL\d]*((log|sign)[- ]?(me )?(out|off)|cerrar (la )?sesión|` +
		`(encerrar|terminar|finalizar) (a )?sessão|abmelden|ausloggen|(se )?déconne(xion|cter)|uitloggen|wyloguj)([^\pL\d]+\S*){0,3}$|` +
		`^[^\pL\d]*(sair|salir|desconectar|esci|end session|выйти|выход|退出|退出登录|登出|ログアウト|로그아웃)[^\pL\d]*$`)
)

// LogsOut reports whether following a link with this text, which may be empty, is likely to end a session.
// Its words are only a hint that spares the session. Where they miss, the reply that clears the session's
// cookie stops the job as incomplete, and a link that they drop is counted in the summary.
func LogsOut(u *url.URL, text string) bool {
	const longest = 100
	if len(text) <= longest && logoutText.MatchString(strings.ToLower(text)) {
		return true
	}
	route, _, _ := strings.Cut(u.Fragment, "?")
	names := strings.Split(u.Path+"/"+route, "/")
	for name, values := range u.Query() {
		names = append(names, name)
		if !slices.Contains([]string{"q", "s", "query", "search", "tag"}, name) {
			for _, value := range values {
				names = append(names, value[strings.LastIndexAny(value, "/:.")+1:]) // as in ?route=account/logout
			}
		}
	}
	if host, _, _ := strings.Cut(u.Hostname(), "."); host == "logout" {
		return true
	}
	return slices.ContainsFunc(names, func(name string) bool {
		return len(name) <= longest && logoutName.MatchString(strings.ToLower(name))
	})
}
