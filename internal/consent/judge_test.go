package consent

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

func each(list string) []string { return strings.Split(list, "; ") }

func check(t *testing.T, what string, a *browserfleet.Action, sensitive bool) {
	t.Helper()
	if concern := judge(a).concern; (concern != "") != sensitive {
		t.Errorf("%s: concern %q, want one: %v", what, concern, sensitive)
	}
}

func TestButtonsAreJudgedByTheirWords(t *testing.T) {
	t.Parallel()
	for _, name := range each("Pay $40.00; PAY NOW; Buy it now; Place your order; Complete purchase; Send; Send money; Delete account; Yes, delete it; " +
		"deleteAccount; De\u00adlete; Ｄｅｌｅｔｅ; 🗑; Review and pay; Confirm; Transfer; Cancel my subscription; Close account; Withdraw; Submit payment; " +
		"Refund order; Pay fees; Send order; Delete selection; Submit purchase order; Checkout; Order; Ordenar ahora; " +
		"Pagar; Finalizar compra; Excluir conta; Apagar; Enviar; Confirmar transferência; Fazer um Pix; Transferir; Cancelar assinatura; " +
		"Comprar ahora; Realizar pedido; Eliminar cuenta; Borrar; Envía el mensaje; Darse de baja; Cancelar mi suscripción") {
		check(t, name, &browserfleet.Action{Role: "button", Name: name}, true)
	}
	for _, name := range each("Next; Cancel; Export CSV; Add to cart; Orders; Payments; PayPal; Purchase orders; Transfer history; Remove all filters; " +
		"Send me a code; Sender; Deleted items; Sign in; Accept cookies; Check out; Pedidos; Pagamentos; Próxima página; Cancelar; Quitar filtros; Envíos") {
		check(t, name, &browserfleet.Action{Role: "button", Name: name}, false)
	}
}

func TestOtherControls(t *testing.T) {
	t.Parallel()
	for what, c := range map[string]struct {
		browserfleet.Action
		sensitive bool
	}{
		"a link that deletes":       {browserfleet.Action{Role: "link", Name: "Delete", Href: "https://a.example/x?id=1"}, true},
		"a link whose URL does":     {browserfleet.Action{Role: "link", Name: "×", Href: "https://a.example/items/destroy/12"}, true},
		"or its query":              {browserfleet.Action{Role: "link", Name: "Go", Href: "https://a.example/?action=pay&id=1"}, true},
		"a label that says less":    {browserfleet.Action{Role: "button", Name: "Continue", Aliases: []string{"Pay now"}}, true},
		"OK to a warning":           {browserfleet.Action{Role: "button", Name: "OK", Dialog: "Esta ação não pode ser desfeita."}, true},
		"an option that deletes":    {browserfleet.Action{Role: "option", Name: "Delete selected"}, true},
		"a link to a form":          {browserfleet.Action{Role: "link", Name: "Transfers", Href: "https://a.example/transfer"}, false},
		"a headline":                {browserfleet.Action{Role: "link", Name: "Nurses vote to accept pay deal", Href: "https://a.example/pay-deal-for-the-nurses"}, false},
		"a manual":                  {browserfleet.Action{Role: "link", Name: "DELETE", Href: "https://a.example/docs/delete"}, false},
		"a box to tick":             {browserfleet.Action{Role: "checkbox", Name: "Send me news"}, false},
		"a way to pay":              {browserfleet.Action{Role: "option", Name: "Pay by card"}, false},
		"the choice of cookies":     {browserfleet.Action{Role: "button", Name: "Confirm my choices", Dialog: "We use cookies"}, false},
		"no to a warning":           {browserfleet.Action{Role: "button", Name: "Keep it", Dialog: "Delete this?"}, false},
		"OK to a dialog that's not": {browserfleet.Action{Role: "button", Name: "OK", Dialog: "Pick a month for the report. OK Cancel"}, false},
	} {
		check(t, what, &c.Action, c.sensitive)
	}
}

func TestAFormThatPostsIsSensitiveUnlessALoginASearchOrAFilter(t *testing.T) {
	t.Parallel()
	// Each is a path, a button, fields as name:type, and perhaps the form's text.
	submit := func(spec string) *browserfleet.Action {
		parts := strings.Split(spec+"|", "|")
		form := &browserfleet.Form{Method: "POST", Action: "https://a.example" + parts[0], Text: parts[3]}
		for field := range strings.FieldsSeq(parts[2]) {
			name, kind, _ := strings.Cut(field, ":")
			form.Fields = append(form.Fields, browserfleet.FormField{Name: name, Type: kind, Value: "x"})
		}
		return &browserfleet.Action{Role: "button", Name: parts[1], Form: form, Submits: true}
	}
	for _, spec := range each("/x|Sign in|u:text p:password|Sign in to pay your bill; /x|Enviar|usuario:text senha:password; /login|Next|email:email; " +
		"/x|Verify|otp:text; /2fa|Confirm|code:text; /x|Continue|code:text|Enter the 6-digit code; /mfa|Verify|code1:text code_2:text code_3:text code_4:text; " +
		"/x|Continue with Okta|; /x|Yes||Stay signed in?; /x|Unlock|p:password; /x|Search|what:text; /search|Go|what:text; /x|Buscar|; /orders|Apply|status:select-one from:date; /x|Submit|month:select-one; /x|Filter|a:text") {
		check(t, spec, submit(spec), false)
	}
	for _, spec := range each("/x|Save|name:text; /x|Continue|; /x|Submit|message:textarea; /x|Apply|coupon:text; /x|Continue|code:text|Gift code; " +
		"/x|Create account|email:email p:password; /x|OK|old:password new:password; /account/delete|OK|p:password; /x|Confirm|p:password|Delete your account; " +
		"/x|Verify|otp:text|Enter the code to transfer $500; /x|Sign in and pay|u:text p:password; /x|Save|q:search name:text; /x|Save search|q:search; " +
		"/x|Continue|email:email; /x|Submit|to:text amount:number; /x|Go|amount:number p:password") {
		check(t, spec, submit(spec), true)
	}
}

func TestRequestsAreShownByField(t *testing.T) {
	t.Parallel()
	for contentType, body := range map[string]string{
		"application/x-www-form-urlencoded": "amount=40&csrf=1&password=x",
		"application/json":                  `{"password":"x","amount":40,"csrf":"1"}`,
		"multipart/form-data; boundary=b": "--b\r\nContent-Disposition: form-data; name=amount\r\n\r\n40\r\n" +
			"--b\r\nContent-Disposition: form-data; name=password\r\n\r\nx\r\n--b--",
	} {
		m := matterOfRequest(&browserfleet.Request{Method: "POST", URL: &url.URL{Path: "/"}, Header: http.Header{"Content-Type": {contentType}}, Body: body}, "")
		testkit.Equal(t, contentType, m.key(), `send the request POST "/"[{amount 40} {password ***}]`)
	}
}
