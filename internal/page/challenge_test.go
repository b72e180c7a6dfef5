package page

import (
	"strings"
	"testing"
)

func TestIsChallenge(t *testing.T) {
	t.Parallel()
	const widget = `<div class="g-recaptcha" data-sitekey="k"></div>`
	prose := strings.Repeat("The tide comes in twice a day. ", 15)
	for _, tt := range []struct {
		status       int
		body, vendor string
	}{
		{403, `<title>Just a moment...</title><script>window._cf_chl_opt={}</script>`, "cloudflare"},
		{200, `<title>Just a moment...</title><p>Enable JavaScript and cookies to continue`, "cloudflare"},
		{403, `<title>Attention Required! | Cloudflare</title>`, "cloudflare"},
		{403, `<script src="https://ct.captcha-delivery.com/c.js"></script>`, "datadome"},
		{200, `<p>Press and hold<div id="px-captcha"></div>`, "perimeterx"},
		{200, `<div id="sec-if-cpt-container"></div>`, "akamai"},
		{403, `<title>Access Denied</title>Reference&#32;&#35;18.1`, "akamai"},
		{200, `<iframe src="/_Incapsula_Resource?x=1"></iframe>`, "imperva"},
		{200, `<script src="/_Incapsula_Resource?x=1"></script>`, "imperva"},
		{202, `<script>window.gokuProps={}</script>`, "aws-waf"},
		{200, `<form>` + widget + `<textarea name="g-recaptcha-response"></textarea><input type="submit"></form>`, "recaptcha"},
		{429, prose + `<div class="h-captcha"></div>`, "hcaptcha"},
		{200, `<iframe src="https://challenges.cloudflare.com/x"></iframe>`, "turnstile"},
		{200, `<h1>Verify you’re a human</h1>`, "generic"},
		{200, prose + `<form>Enter the characters you see below <input name="answer"></form>`, "generic"},
		{200, `<form>Bitte die Zeichen eingeben <img src="/Captcha.png"><input name="antwort"></form>`, "generic"},
		{200, `<form>文字を入力してください <input name="captcha_code"></form>`, "generic"},
		{200, `<form action="/captcha/tarkista">Paljonko on 3 + 4? <input name="vastaus"></form>`, "generic"},
		{200, `<p>Sind Sie ein Mensch?<div class="frc-captcha"></div>`, "generic"},
		{200, `<p>確認しています<altcha-widget></altcha-widget>`, "generic"},
		{200, `<h1>Varmistetaan, ettet ole botti</h1><script id="anubis_challenge" type="application/json">{}</script>`, "generic"},

		{200, `<form>Suche <input name="q"><input type="hidden" name="captcha_token"></form>`, ""},
		{200, `<h1>Contact</h1><form><input name="name"><textarea></textarea>` + widget + `</form>`, ""},
		{200, `<form>Prove you are human <input type="email">` + widget + `</form>`, ""},
		{200, `<form><button class="g-recaptcha">Vote</button></form>`, ""},
		{200, prose + widget, ""},
		{200, `<h1>Why sites ask you to verify you are human</h1>` + prose, ""},
		{200, `<article>Are you a robot? A poem.</article>`, ""},
		{200, `<p>Look for <code>_cf_chl_opt</code> and <code>px-captcha</code>, or <a href="//captcha-delivery.com">this</a>.`, ""},
		{200, `<p>Hello<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script><script src="/_Incapsula_Resource"></script>`, ""},
		{200, strings.Repeat(prose, 10) + `<div id="px-captcha"></div>`, ""},
		{403, `<title>Access Denied</title>Ask the owner.`, ""},
	} {
		if vendor, ok := IsChallenge(Rendered(pageURL, tt.status, tt.body)); vendor != tt.vendor || ok != (vendor != "") {
			t.Errorf("%.90s: got %q, %v, want %q", tt.body, vendor, ok, tt.vendor)
		}
	}
}

func TestChallengeOutsideHTML(t *testing.T) {
	t.Parallel()
	for vendor, header := range map[string]string{"cloudflare": "Cf-Mitigated", "aws-waf": "X-Amzn-Waf-Action", "vercel": "X-Vercel-Mitigated"} {
		src := source("text/plain", "")
		src.Header.Set(header, "challenge")
		if got, _ := IsChallenge(src); got != vendor {
			t.Errorf("%s: got %q, want %q", header, got, vendor)
		}
	}
	src := source("application/json", `{"url":"https://geo.captcha-delivery.com/captcha/"}`)
	for status, want := range map[int]string{200: "", 403: "datadome"} {
		src.Status = status
		if got, _ := IsChallenge(src); got != want {
			t.Errorf("JSON at %d: got %q, want %q", status, got, want)
		}
	}
}
