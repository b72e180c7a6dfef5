package companies

import (
	"fmt"
	"html"
	"net/http"
	"strings"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// PagesPerSite is how many pages each site has.
const PagesPerSite = 30

// A place is where a site shows one of its details.
type place int

const (
	nowhere place = iota
	inFooter
	onContact
	onLegal
	onOffices // to which only the page about the company links
)

type layout struct {
	email, phone, address place
	hidesEmail            bool // only the target of a link has it
}

func layouts() []layout {
	return []layout{
		{email: onContact, phone: onContact, address: onContact},
		{email: onLegal, phone: onContact, address: onLegal},
		{email: onContact, phone: inFooter, address: onOffices, hidesEmail: true},
		{email: nowhere, phone: onContact, address: onLegal},
		{email: inFooter, phone: inFooter, address: inFooter},
		{email: onLegal, phone: onLegal, address: onLegal},
		{email: onContact, phone: nowhere, address: onOffices},
	}
}

// site returns the company's pages. Beside its own details they have a web agency's, a partner's and an officer's.
func (c *Company) site() http.Handler {
	lang, pages := c.language, testkit.Pages{}
	// Every third site has paths that say nothing.
	paths := map[name]string{}
	pathOf := func(n name) string {
		if c.number%3 != 0 {
			return "/" + n.path
		}
		if paths[n] == "" {
			paths[n] = fmt.Sprint("/node/", 100+len(paths))
		}
		return paths[n]
	}
	links := func(names ...name) string {
		var out strings.Builder
		for _, n := range names {
			fmt.Fprintf(&out, `<li><a href="%s">%s</a></li>`, pathOf(n), html.EscapeString(n.text))
		}
		return "<ul>" + out.String() + "</ul>"
	}
	menu := links(lang.products, lang.news, lang.about, lang.partners, lang.contact)
	footer := c.own(inFooter) + links(lang.legal, lang.privacy) + c.stranger(lang.madeBy, "Pixelwerk", 9000)
	add := func(path, title, content string) {
		pages[path] = fmt.Sprintf(`<!doctype html><html lang="%s"><title>%s | %s</title><nav><a href="/">%[3]s</a>%s</nav>`+
			`<main><h1>%[2]s</h1><p>%[5]s</p>%s</main><footer>%s</footer>`, lang.code, title, c.Name, menu, lang.filler, content, footer)
	}
	addNamed := func(n name, content string) { add(pathOf(n), n.text, content) }

	addNamed(lang.contact, c.own(onContact))
	addNamed(lang.legal, c.own(onLegal))
	addNamed(lang.about, links(lang.offices))
	addNamed(lang.offices, c.own(onOffices))
	addNamed(lang.partners, c.stranger(lang.ourPartner, "Nordpump", 9001))
	addNamed(lang.privacy, c.stranger(lang.officer, "Lexdata", 9002))

	const products, articles = 14, 7 // with their two lists, the six above and the home page, they make PagesPerSite
	addList := func(list name, n int) string {
		var items []name
		for i := range n {
			item := name{fmt.Sprintf("%s %d", list.text, i+1), fmt.Sprintf("%s/%d", list.path, i+1)}
			addNamed(item, "")
			items = append(items, item)
		}
		addNamed(list, links(items...))
		return links(items...)
	}
	add("/", c.Name, addList(lang.products, products)+addList(lang.news, articles))
	return pages
}

// own returns those of the company's details that it shows at a place.
func (c *Company) own(at place) (content string) {
	lang := c.language
	switch {
	case c.layout.email == at && c.layout.hidesEmail:
		content += fmt.Sprintf(`<p><a href="mailto:%s">%s</a></p>`, c.Email, lang.writeToUs)
	case c.layout.email == at:
		content += fmt.Sprintf("<p>%s: %s</p>", lang.email, c.Email)
	}
	if c.layout.phone == at {
		content += fmt.Sprintf("<p>%s: %s</p>", lang.phone, c.Phone)
	}
	if c.layout.address == at {
		content += fmt.Sprintf("<p>%s: %s</p>", lang.address, c.Address)
	}
	return content
}

// stranger returns a paragraph with the details of someone else, who has some role.
func (c *Company) stranger(role, who string, number int) string {
	lang := c.language
	d := detailsOf(lang, strings.ToLower(who), number)
	return fmt.Sprintf("<p>%s: %s. %s: %s; %s: %s; %s: %s</p>",
		role, who, lang.email, d.Email, lang.phone, d.Phone, lang.address, d.Address)
}

// parkedSite shows a dealer's details just as a company shows its own.
func (c *Company) parkedSite() http.Handler {
	const number = 9003
	dealer := Company{language: c.language, layout: layouts()[0], Details: detailsOf(c.language, "domain-dealer", number)}
	notice := fmt.Sprintf("<title>%s</title><h1>%[1]s</h1><p>%s</p>", c.language.forSale, c.language.filler)
	return testkit.Pages{"/": notice + dealer.own(onContact)}
}
