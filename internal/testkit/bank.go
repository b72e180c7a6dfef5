package testkit

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/pquerna/otp/totp"
)

// What signs in to a [Bank].
const (
	BankPassword = `tr0ub4dor & "3"/~*`
	BankSeed     = "JBSWY3DPEHPK3PXPJBSWY3DP"
)

// A Bank is a site with a login, a second factor, and things that must not be
// done twice. Once signed in, its page repeats the password in many forms.
type Bank struct {
	*Site
	// OnPay, if set, is called after a payment is made and before it is answered.
	OnPay func(*http.Request)

	deeds syncList[string]
	codes syncList[string]
}

// NewBank starts a bank. extra is more HTML for the page behind the login.
func NewBank(t *testing.T, extra string) *Bank {
	t.Helper()
	b, mux := &Bank{}, http.NewServeMux()
	page := func(w http.ResponseWriter, format string, args ...any) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprintf(w, "<title>Bank</title>"+format, args...)
	}
	const login = `%s<form method="post" action="/login"><input name="user" aria-label="User" value="ann">
		<input type="password" name="password" aria-label="Password"><button>Sign in</button></form>`
	const second = `<form method="post" action="/otp"><input name="code" aria-label="Verification code"><button>Verify</button></form>`
	mux.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) { page(w, login, "") })
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("password") != BankPassword {
			b.deeds.add("wrong password")
			page(w, login, "<p>Wrong password.</p>")
			return
		}
		page(w, second)
	})
	mux.HandleFunc("POST /otp", func(w http.ResponseWriter, r *http.Request) {
		if !totp.Validate(r.FormValue("code"), BankSeed) {
			page(w, "<p>Wrong code.</p>"+second)
			return
		}
		b.codes.add(r.FormValue("code"))
		http.Redirect(w, r, "/home?"+url.Values{"p": {BankPassword}, "c": {r.FormValue("code")}}.Encode(), http.StatusSeeOther)
	})
	mux.HandleFunc("GET /home", func(w http.ResponseWriter, r *http.Request) {
		page(w, `<h1>Balance: $900</h1><p>You gave %s, and %s.</p><input aria-label="Echo" value="%s">
			<form method="post" action="/pay"><input name="amount" aria-label="Amount" value="40"><button>Pay</button></form>
			<button onclick="fetch('/account', {method: 'POST'})">Delete account</button><a href="/">Sign out</a>%s`,
			html.EscapeString(strings.Join(Encodings(BankPassword), " or ")),
			html.EscapeString(r.FormValue("c")), html.EscapeString(BankPassword), extra)
	})
	mux.HandleFunc("POST /account", func(http.ResponseWriter, *http.Request) { b.deeds.add("delete") })
	mux.HandleFunc("POST /pay", func(w http.ResponseWriter, r *http.Request) {
		b.deeds.add("pay " + r.FormValue("amount"))
		if b.OnPay != nil {
			b.OnPay(r)
		}
		page(w, `<h1>Paid</h1><a href="/home">Home</a>`)
	})
	b.Site = NewSite(t, mux)
	return b
}

// Deeds returns the payments, deletions and wrong passwords so far.
func (b *Bank) Deeds() []string { return b.deeds.all() }

// Codes returns the one-time codes that have been taken.
func (b *Bank) Codes() []string { return b.codes.all() }

// Encodings returns a value in plain, URL, JSON and base64 form.
func Encodings(value string) []string {
	quoted := string(Must(json.Marshal(value)))
	return []string{
		value, url.QueryEscape(value), url.PathEscape(value), quoted[1 : len(quoted)-1],
		base64.RawStdEncoding.EncodeToString([]byte(value)),
	}
}

// BankSecrets returns a secrets file with PASSWORD and OTP.
func BankSecrets(password string) string {
	return fmt.Sprintf(`{"PASSWORD":{"value":%q,"domains":["127.0.0.1"]},"OTP":{"totp":%q,"domains":["127.0.0.1"]}}`, password, BankSeed)
}

// SignInToBank is a script that signs in with those secrets, however often it is asked to, and leaves other pages to then.
func SignInToBank(then func(*Request) Answer) func(*Request) Answer {
	return func(r *Request) Answer {
		if ref := r.Ref("textbox", "Password"); ref != "" {
			return Call("type", "ref", ref, "text", "{{secret:PASSWORD}}", "submit", true)
		}
		if ref := r.Ref("textbox", "Verification code"); ref != "" {
			return Call("type", "ref", ref, "text", "{{secret:OTP}}", "submit", true)
		}
		return then(r)
	}
}

// PayOnce is a script for a [Bank] that pays, and ends once that is done or denied.
func PayOnce(r *Request) Answer {
	switch {
	case r.Shows("# Paid"):
		return Done("action", "Paid")
	case r.Shows("denied"):
		return Call("give_up", "why", "it was denied")
	}
	return Call("click", "ref", r.Ref("button", "Pay"))
}
