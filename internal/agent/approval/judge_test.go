package approval

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func each(list string) []string { return strings.Split(list, "; ") }

func check(t *testing.T, what string, a *browserfleet.Action, sensitive bool) {
	t.Helper()
	if concern := judge(a, forAnything); (concern != "") != sensitive {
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

func TestLinksAreJudgedInManyLanguages(t *testing.T) {
	t.Parallel()
	const href = "https://a.example/k/7"
	for _, name := range each("Konto löschen; Zahlungspflichtig bestellen; Supprimer le compte; 購入する; アカウントを削除; 删除账户; 계정 삭제; " +
		"Удалить; حذف الحساب; खाता हटाएं; Hesabı sil; Usuń konto; Poista tili; Xóa tài khoản; Διαγραφή; ลบบัญชี") {
		check(t, name, &browserfleet.Action{Role: "link", Name: name, Href: href}, true)
	}
	for _, name := range each("Weiter; Bestellungen; Gelöschte Objekte; Silver; Kopenhagen; 次へ; 다음; Главная; " +
		"Warum Sie alte Konten nicht löschen sollten; 政府は古い記録を削除しない方針を決めた") {
		check(t, name, &browserfleet.Action{Role: "link", Name: name, Href: href}, false)
	}
}

func TestOtherControls(t *testing.T) {
	t.Parallel()
	for what, c := range map[string]struct {
		browserfleet.Action
		sensitive bool
	}{
		"a link that deletes":        {browserfleet.Action{Role: "link", Name: "Delete", Href: "https://a.example/x?id=1"}, true},
		"a link whose URL does":      {browserfleet.Action{Role: "link", Name: "×", Href: "https://a.example/items/destroy/12"}, true},
		"or its query":               {browserfleet.Action{Role: "link", Name: "Go", Href: "https://a.example/?action=pay&id=1"}, true},
		"a token against forgery":    {browserfleet.Action{Role: "link", Name: "Ezabatu", Href: "https://a.example/x?id=1&_wpnonce=9f2"}, true},
		"a label that says less":     {browserfleet.Action{Role: "button", Name: "Continue", Aliases: []string{"Pay now"}}, true},
		"OK to a warning":            {browserfleet.Action{Role: "button", Name: "OK", Dialog: "Esta ação não pode ser desfeita."}, true},
		"an option that deletes":     {browserfleet.Action{Role: "option", Name: "Delete selected"}, true},
		"a link that names a record": {browserfleet.Action{Role: "link", Name: "Delete", Href: "https://a.example/items/7/delete"}, true},
		"one in a form that posts":   {browserfleet.Action{Role: "link", Name: "Delete", Href: "https://a.example/7/delete/?back=q%3Dx", Form: &browserfleet.Form{Method: "POST"}}, false},
		"one to a confirmation":      {browserfleet.Action{Role: "link", Name: "Delete", Href: "https://a.example/7/confirm-delete"}, false},
		"a link to a form":           {browserfleet.Action{Role: "link", Name: "Transfers", Href: "https://a.example/transfer"}, false},
		"a headline":                 {browserfleet.Action{Role: "link", Name: "Nurses vote to accept pay deal", Href: "https://a.example/pay-deal-for-the-nurses"}, false},
		"a manual":                   {browserfleet.Action{Role: "link", Name: "DELETE", Href: "https://a.example/docs/delete"}, false},
		"a box to tick":              {browserfleet.Action{Role: "checkbox", Name: "Send me news"}, false},
		"a way to pay":               {browserfleet.Action{Role: "option", Name: "Pay by card"}, false},
		"the choice of cookies":      {browserfleet.Action{Role: "button", Name: "Confirm my choices", Dialog: "We use cookies"}, false},
		"no to a warning":            {browserfleet.Action{Role: "button", Name: "Keep it", Dialog: "Delete this?"}, false},
		"OK to a dialog that's not":  {browserfleet.Action{Role: "button", Name: "OK", Dialog: "Pick a month for the report. OK Cancel"}, false},
	} {
		check(t, what, &c.Action, c.sensitive)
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
		r := &browserfleet.Request{Method: "POST", URL: &url.URL{Path: "/"}, Header: http.Header{"Content-Type": {contentType}}, Body: body}
		testkit.Equal(t, contentType, requestValues(r, nil), []tasks.FormValue{{Name: "amount", Value: "40"}, {Name: "password", Value: "***"}})
	}
}
