package page

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// A challenge says little. These are the most text, in bytes, that one may have
// with a vendor's own markup, with only its wording to go by, and with a widget
// or its wording alone.
const (
	challengeText       = 3000
	wordedChallengeText = 1000
	bareChallengeText   = 250
)

// challengeWording only adds English challenges to those that are known by their headers and markup. A challenge that is
// missed and has a status of 400 or above is an error all the same.
var challengeWording = regexp.MustCompile(`(verify|verifying|confirm|prove|make sure)( that)? you('re| are) ` +
	`(a |an? actual |a real )?(human|not a (ro)?bot)` +
	`|are you (a )?(human|robot)|human verification|bot verification|robot or human|checking (your browser|if the site connection)` +
	`|unusual traffic from your|complete the (security check|captcha)|solve the captcha|enter the characters you see`)

// IsChallenge reports whether src is a CAPTCHA or a check for bots that stands in
// the place of a page, and whose it is: cloudflare, datadome, perimeterx, akamai,
// imperva, aws-waf, vercel, recaptcha, hcaptcha, turnstile or generic.
func IsChallenge(src *Source) (vendor string, ok bool) {
	vendor = announcedVendor(src.Header)
	if vendor != "" {
		return vendor, true
	}
	_, kind := src.sniff()
	if kind == jsonKind && src.Status >= http.StatusBadRequest && bytes.Contains(src.Body, []byte("captcha-delivery.com/")) {
		return "datadome", true
	}
	if kind != htmlKind || !mayBeChallenge(src.Body) {
		return "", false
	}
	tree, err := htmltree.Parse(src.Body)
	if err != nil {
		return "", false
	}
	defer tree.Release()
	w := readChallengeSigns(tree.Root)
	vendor = w.vendor()
	if vendor == "" && w.standsAlone(src.Status) {
		vendor = w.widget
	}
	return vendor, vendor != ""
}

func announcedVendor(header http.Header) string {
	switch action := header.Get("X-Amzn-Waf-Action"); {
	case header.Get("Cf-Mitigated") == "challenge":
		return "cloudflare"
	case action == "captcha" || action == "challenge":
		return "aws-waf"
	case header.Get("X-Vercel-Mitigated") == "challenge":
		return "vercel"
	}
	return ""
}

// hints are words of which every challenge has one.
var hints = []string{
	"captcha", "challenge", "turnstile", "human", "robot", " a bot", "verif", "checking ", "unusual traffic", "security check",
	"characters you see", "just a moment", "access denied", "interruption", "cloudflare", "chl_", "_sec/", "sec-if-cpt",
	"incapsula", "gokuprops", "altcha",
}

// hintStarts has a bit for the first four bytes of each hint. A few other starts have the same bits.
var hintStarts = func() (set [1 << 10]uint64) {
	for _, word := range hints {
		bit := bitOfStart([]byte(word))
		set[bit/64] |= 1 << (bit % 64)
	}
	return set
}()

// bitOfStart hashes the first four bytes of text, and is the same for either case.
func bitOfStart(text []byte) uint16 {
	const lowerCase, scatter = 0x20202020, 0x9E3779B1
	return uint16((binary.LittleEndian.Uint32(text) | lowerCase) * scatter >> 16)
}

// mayBeChallenge spares nearly every ordinary page a second parse. The search for hints is the quicker
// test for each byte, but the other one stops early on a long page.
func mayBeChallenge(body []byte) bool {
	const shortPage = 32 << 10
	if len(body) <= shortPage {
		return hasHint(body) && hasLittleText(body)
	}
	return hasLittleText(body) && hasHint(body)
}

func hasHint(body []byte) bool {
	for rest := body; len(rest) >= 4; rest = rest[1:] {
		if bit := bitOfStart(rest); hintStarts[bit/64]&(1<<(bit%64)) != 0 && startsWithHint(rest) {
			return true
		}
	}
	return false
}

func startsWithHint(text []byte) bool {
	return slices.ContainsFunc(hints, func(word string) bool {
		return bytes.EqualFold(text[:min(len(word), len(text))], []byte(word))
	})
}

// hasLittleText reports whether body has as little text as a challenge.
func hasLittleText(body []byte) bool {
	const longestChallenge = 2 << 20
	if len(body) > longestChallenge {
		return false
	}
	size := 0
	for tag := range htmltree.Scan(body) {
		for _, c := range tag.Before {
			if c > ' ' {
				size++
			}
		}
		if size > challengeText {
			return false
		}
	}
	return true
}

// challengeSigns are what a short page shows of being a challenge. Markup is kept
// apart from text, since a page may write about a vendor's markup.
type challengeSigns struct {
	title, text  string // both are in lower case
	markup       string // ids, classes, sources and scripts, in lower case
	frames       string // the sources of its frames
	widget       string // the CAPTCHA's vendor, or "generic"
	hasWidget    bool
	hasForm      bool
	namesCaptcha bool // a picture, a field or a form's address is called one
	hasPurpose   bool // there is an article, or a form that asks for more than an answer
}

func readChallengeSigns(root *html.Node) challengeSigns {
	w := challengeSigns{widget: "generic"}
	var markup, frames strings.Builder
	fields := 0
	for n := range htmltree.Elements(root) {
		if n.DataAtom != atom.A {
			for _, name := range []string{"id", "class", "src", "action"} {
				markup.WriteString(htmltree.Attr(n, name) + " ")
			}
		}
		if widget := widgetOf(n); widget != "" {
			w.widget, w.hasWidget = widget, true
		}
		switch n.DataAtom {
		case atom.Title:
			w.title = cmp.Or(w.title, strings.ToLower(clip(htmltree.RawText(n), maxTitleRunes)))
		case atom.Script:
			markup.WriteString(htmltree.RawText(n))
		case atom.Iframe:
			frames.WriteString(htmltree.Attr(n, "src") + " ")
		case atom.Input, atom.Textarea:
			fields += fieldWeight(n)
		}
		w.namesCaptcha = w.namesCaptcha || isNamedCaptcha(n)
		w.hasForm = w.hasForm || n.DataAtom == atom.Form
		w.hasPurpose = w.hasPurpose || n.DataAtom == atom.Article
	}
	w.hasPurpose = w.hasPurpose || fields > 1 || fields > 0 && w.hasWidget
	w.text = strings.ReplaceAll(strings.ToLower(clip(htmltree.Text(root, nil), challengeText)), "’", "'")
	w.markup, w.frames = strings.ToLower(markup.String()), strings.ToLower(frames.String())
	return w
}

// vendor knows only what vendors put on challenges, and not the sensors that
// they put on every page of a site.
func (w challengeSigns) vendor() string {
	switch {
	case containsAny(w.markup, "_cf_chl_opt", "/orchestrate/chl_page", "cf-browser-verification", "__cf_chl_f_tk", "cf-challenge-running"),
		strings.HasPrefix(w.title, "attention required! | cloudflare"),
		strings.HasPrefix(w.title, "just a moment") &&
			containsAny(w.markup+w.text, "challenge", "cloudflare", "enable javascript and cookies"):
		return "cloudflare"
	case containsAny(w.markup, "captcha-delivery.com") && len(w.text) < wordedChallengeText:
		return "datadome"
	case containsAny(w.markup, "px-captcha", "captcha.px-cdn.net", "captcha.px-cloud.net") && !w.hasPurpose:
		return "perimeterx"
	case containsAny(w.markup, "sec-if-cpt-container", "/_sec/cp_challenge", "/_sec/verify", "bm-verify"),
		w.title == "access denied" && containsAny(w.text, "reference #", "errors.edgesuite.net"):
		return "akamai"
	case containsAny(w.frames, "_incapsula_resource"), w.text+w.title == "" && containsAny(w.markup, "_incapsula_resource"),
		strings.HasPrefix(w.text, "request unsuccessful. incapsula"), strings.HasPrefix(w.title, "pardon our interruption"):
		return "imperva"
	case containsAny(w.markup, "gokuprops"),
		containsAny(w.markup, ".awswaf.com") && containsAny(w.markup, "challenge-container", "captcha-container") && !w.hasPurpose:
		return "aws-waf"
	}
	return ""
}

// standsAlone reports whether the page has nothing to offer but its test.
func (w challengeSigns) standsAlone(status int) bool {
	if w.hasPurpose || len(w.text) > wordedChallengeText {
		return false
	}
	isBare, isRefusal := len(w.text) < bareChallengeText, status >= http.StatusBadRequest
	if challengeWording.MatchString(w.title + "\n" + w.text) {
		return isBare || isRefusal || w.hasWidget || w.hasForm
	}
	// In any language, a site's programmers call its own test a captcha.
	if w.hasForm && w.namesCaptcha && isBare {
		return true
	}
	return w.hasWidget && (isBare || isRefusal && status != http.StatusNotFound)
}

func isNamedCaptcha(n *html.Node) bool {
	if n.DataAtom == atom.Form {
		return strings.Contains(strings.ToLower(htmltree.Attr(n, "action")), "captcha")
	}
	if n.DataAtom != atom.Img && (n.DataAtom != atom.Input || fieldWeight(n) == 0) {
		return false
	}
	return slices.ContainsFunc([]string{"id", "name", "class", "src"}, func(attr string) bool {
		return strings.Contains(strings.ToLower(htmltree.Attr(n, attr)), "captcha")
	})
}

// widgetOf names the CAPTCHA that n shows. An invisible one blocks nothing.
func widgetOf(n *html.Node) string {
	var frame string
	if n.DataAtom == atom.Iframe {
		frame = htmltree.Attr(n, "src")
	}
	switch {
	case n.DataAtom == atom.Button || htmltree.Attr(n, "data-size") == "invisible" || strings.Contains(frame, "invisible"):
		return ""
	case htmltree.HasToken(n, "class", "g-recaptcha") || containsAny(frame, "/recaptcha/api2/anchor", "/recaptcha/enterprise/anchor"):
		return "recaptcha"
	case htmltree.HasToken(n, "class", "h-captcha") || containsAny(frame, "hcaptcha.com/"):
		return "hcaptcha"
	case htmltree.HasToken(n, "class", "cf-turnstile") || containsAny(frame, "challenges.cloudflare.com/"):
		return "turnstile"
	case n.Data == "altcha-widget" || htmltree.Attr(n, "id") == "anubis_challenge" || isCaptchaBox(n):
		return "generic"
	}
	return ""
}

// isCaptchaBox reports whether n is where one of the smaller vendors puts its widget.
func isCaptchaBox(n *html.Node) bool {
	return slices.ContainsFunc([]string{"frc-captcha", "smart-captcha", "geetest_captcha", "mtcaptcha"}, func(class string) bool {
		return htmltree.HasToken(n, "class", class)
	})
}

// fieldWeight is 1 for a field that could take a CAPTCHA's answer, more for one
// that could not, and 0 for one that nobody types in.
func fieldWeight(n *html.Node) int {
	switch kind := strings.ToLower(htmltree.Attr(n, "type")); {
	case strings.HasSuffix(htmltree.Attr(n, "name"), "-response"):
		return 0
	case n.DataAtom == atom.Textarea || kind == "email" || kind == "password" || kind == "tel":
		return 2
	case kind == "" || kind == "text":
		return 1
	}
	return 0
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
