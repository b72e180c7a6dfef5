package approval

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// The lists are of English, Portuguese and Spanish, in that order, as words leaves them.
const (
	destroys = `delete|remove|erase|destroy|purge|wipe|trash|discard|deactivate|terminate|revoke|unsubscribe|` +
		`close (my |your |the |this )?account|empty (the )?bin|cancel (my |your |the |this )?` + commitments + `|` +
		`exclu(ir|a)|apag(ar|ue)|deletar|remov(er|a)|desativar|descartar|(encerrar|fechar) (a |minha )?conta|lixeira|` +
		`elimin(ar|a|e)|borr(ar|a|e)|suprimir|quitar|desactivar|anular|dar(se|me)? de baja|cerrar (la |mi )?cuenta|papelera|` +
		`cancelar (\w+ )?(pedido|compra|conta|assinatura|plano|reserva|pagamento|orden|cuenta|suscripcion|plan|pago)`
	commitments = `(order|purchase|payment|booking|reservation|subscription|membership|plan|account|application|claim|transaction|` +
		`checkout|trip|appointment)s?`

	pays = `pay|buy|purchase|donate|transfer|withdraw|refund|sell|subscribe|renew|upgrade now|order now|wire money|` +
		`charge (my |the |this )?card|` +
		`book (now|it|this|flight|room|table|ticket|trip|for)|place (a |my |your |the )?(order|bid|bet)|` +
		`(complete|submit|make|finish|finali[sz]e|process) (\w+ )?` + commitments + `|` +
		`pag(ar|ue)|compr(ar|e)|transf(erir|ira|iere)|sacar|doar|assinar|contratar|reservar|vender|renovar|` +
		`paga ahora|compra (ahora|ya)|donar|retirar (dinero|fondos)|suscrib(ir|irse|irme|ete)|(pedir|ordenar) (ahora|ya)|` +
		`(finalizar|concluir|fechar|fazer|efetuar|realizar|tramitar|hacer|completar|efectuar) (\w+ )?(compra|pedido|pagamento|pago|` +
		`transferencia|pix|reserva)`

	// A login or a search says these too, and means nothing by them.
	sends = `send|resend|confirm|approve|authori[sz]e|publish|post|invite|reserve|` +
		`(re)?envi(ar|e|a)|mandar|confirm(ar|e|a|o)|aprovar|autorizar|publicar|convidar|aprobar|invitar`

	filler = `((yes|ok|sim|si|please|permanently|instantly|bulk|move to|mover (para )?a( la)?|click (here )?to|i want to|quero|` +
		`quiero|\w+ (and|e|y)) )*`
)

func anywhere(words string) *regexp.Regexp { return regexp.MustCompile(`\b(` + words + `)\b`) }

// A verb is a kind of sensitive action.
type verb struct {
	within, leading *regexp.Regexp
	others          phrases // of other languages than the lists'
	does            string
}

func newVerb(words string, others phrases, does string) verb {
	return verb{anywhere(words), regexp.MustCompile(`^` + filler + `(` + words + `)\b`), others, does}
}

var (
	destroying = newVerb(destroys, parsePhrases(deleteWords), "delete or cancel something")
	paying     = newVerb(pays, parsePhrases(payWords), "pay, buy or transfer")
	sending    = newVerb(sends, nil, "send or confirm something")

	// harmless matches phrases in which those words commit nobody to anything.
	harmless = regexp.MustCompile(`\b((remove|delete|remover|quitar|borrar|eliminar|apagar) (\w+ ){0,2}(filters?|filtros?)|` +
		`(how to|como) .*|` +
		`((re)?send|(re)?enviar) (\w+ ){0,3}(code|codigo)|blog post)\b|` +
		`^((view|show|see|my|all|open|export|download|search|filter) )*` +
		`(purchase orders?|post code|(purchase|transfer|pay|refund|send) (history|stubs?|slips?|periods?|dates?|policy|status|list|` +
		`log|limits?))\b`)
	// orders matches what is a command only on a button.
	orders = regexp.MustCompile(`^(order|pedir|(proceed to |go to )?checkout)$`)
	// ledgers matches where a button's write makes a new entry.
	ledgers = regexp.MustCompile(`^(payments?|charges?|refunds|transfers|purchases|withdrawals?|payouts?|checkout|pagamentos?|` +
		`pagos?|transferencias?)$`)

	warns = anywhere(`sure|undone|permanently|irreversible|irrevocabl\w+|will be (lost|deleted|removed|charged|sent)|charged?|` +
		`payment|deletion|` +
		`certeza|desfeit[ao]|irreversivel|permanentemente|pagamento|cobrad[ao]|exclusao|transferencia|segur[ao]|deshacer|pago|borrado`)
	warnsStrongly = anywhere(`undone|permanently|irreversible|charged`)
	assents       = regexp.MustCompile(`^(ok|okay|yes|continue|proceed|accept|agree|i (agree|understand|am sure)|do it|go ahead|submit|` +
		`sim|continuar|prosseguir|aceit(ar|o)|si|acept(ar|o)|de acuerdo|adelante)\b`)
	cancels      = regexp.MustCompile(`^(\w+ ){0,4}cancel(ar)?\b`) // in a dialog's question, and not as its other button
	aboutCookies = anywhere(`cookies?`)

	signsIn = anywhere(`(sign|log) ?(in|on)|authenticate|(signed|logged) in|continu(e|ar) (with|com|con)|entrar|acessar|` +
		`iniciar ses+(ao|ion)|ingresar|acceder|identificar(se)?`)
	signsUp = anywhere(`sign ?up|register|join|create|change|reset|update|save|cadastr\w+|criar|alterar|redefinir|salvar|` +
		`registr\w+|crear|cambiar|restablecer|guardar`)
	signsOut  = anywhere(`(sign|log) ?(out|off)|sair|salir|cerrar sesion`)
	complaint = anywhere(`invalid\w*|incorre\w+|wrong|failed|unsuccessful|not (valid|recogni[sz]ed|match|correct)|n t match|` +
		`locked|bad|denied|errad[ao]s?|errone[ao]s?|falhou|bloquead[ao]`)
	aboutLogin = anywhere(`password|credentials?|(sign|log) ?in|authentication|access|account|user ?name|senha|credencia\w+|` +
		`usuario|contrasena|conta|cuenta`)
	aboutPast = anywhere(`last|since|ultim[ao]`)
	// loginPath matches where logins are sent.
	loginPath = anywhere(`(sign|log) ?(in|on)|sessions?|o?auth\w*|token|sso|saml2?|mfa|2fa|t?otp|two factor|security check|` +
		`identifier|verify`)
	// loginAddress matches those of them that are given to nothing else, and sessionAddress the rest of the usual ones.
	loginAddress = regexp.MustCompile(`^((wp|user|do|ajax|j) )?((sign|log) ?(in|on)( check)?|authenticate|sso|mfa|2fa|t?otp|` +
		`two factor|security check|identifier)$`)
	sessionAddress = regexp.MustCompile(`^(sessions?|o?auth|token)$`)
	// confirmationPage matches the end of the path of a page that asks before it acts.
	confirmationPage = anywhere(`confirm(ation)?`)

	searches = anywhere(`search|find|filters?|sort|look ?up|buscar?|pesquisar?|procurar|filtrar|filtros?|consultar|ordenar por|busqueda`)

	manualFolder = regexp.MustCompile(`^(docs?|documentation|wiki|help)$`)
	manual       = anywhere(`docs?|documentation|help|support|wiki|blog|faq|manual|reference|guides?|articles?|news|ajuda|ayuda`)
)

// words returns text in lower case and without accents, with one space between its words.
func words(text string) string {
	var out []rune
	previous := ' '
	for _, r := range norm.NFKD.String(strings.ReplaceAll(text, "🗑", " trash ")) {
		switch {
		case unicode.In(r, unicode.Mn, unicode.Cf):
			continue
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			out = append(out, ' ')
		case unicode.IsUpper(r) && unicode.IsLower(previous):
			out = append(out, ' ', unicode.ToLower(r))
		default:
			out = append(out, unicode.ToLower(r))
		}
		previous = r
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

// meaning is words, without the phrases that only sound like an action.
func meaning(text string) string {
	return strings.TrimSpace(harmless.ReplaceAllString(words(strings.ReplaceAll(text, "PayPal", "paypal")), ""))
}

// firstVerb returns what a text says that it does, among verbs, or "". If it
// is not a command, as a link or a row need not be, it must start with the verb.
func firstVerb(text string, isCommand bool, verbs ...verb) string {
	const longestLabel = 8 // words; more is a headline
	text = meaning(text)
	for _, v := range verbs {
		if isCommand && v.within.MatchString(text) || v.leading.MatchString(text) && strings.Count(text, " ") < longestLabel {
			return v.does
		}
		if (isCommand || isBrief(text)) && v.others.areIn(text) {
			return v.does
		}
	}
	return ""
}

// lastWords returns the last part of a path that is not an id.
func lastWords(u *url.URL) string {
	for _, segment := range slices.Backward(strings.Split(u.Path, "/")) {
		name, _, _ := strings.Cut(segment, ".")
		if name != "" && (!strings.ContainsAny(name, "0123456789") || loginPath.MatchString(name)) {
			return words(name)
		}
	}
	return ""
}

// urlDoes returns what a URL says that it does, among verbs, or "".
func urlDoes(u *url.URL, verbs ...verb) string {
	const longest = 3 // words; more is an article's slug
	says := []string{lastWords(u)}
	for _, name := range []string{"action", "do", "op", "cmd", "_method"} {
		says = append(says, words(u.Query().Get(name)))
	}
	for _, text := range says {
		if text == "cancel" {
			text = "cancel order" // on a button it would only close a dialog
		}
		if does := firstVerb(text, false, verbs...); does != "" && strings.Count(text, " ") < longest {
			return does
		}
	}
	return ""
}

func isManual(u *url.URL) bool {
	subdomain, _, _ := strings.Cut(u.Hostname(), ".")
	first, _, _ := strings.Cut(strings.TrimPrefix(u.Path, "/"), "/")
	return u.RawQuery == "" && (manual.MatchString(subdomain) || manualFolder.MatchString(first))
}
