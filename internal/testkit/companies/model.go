package companies

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// Model is a script for a job per site with the fields email, phone and address. It knows the five languages, and nothing
// of any site. Like a real model it errs: it takes a parked domain's details for an answer, follows a link or two in vain,
// and now and then makes up an e-mail address.
func Model(r *testkit.Request) testkit.Answer {
	question := r.Messages[1].Content // any later message only asks for a correction
	text, links, _ := strings.Cut(question, "Unread links of the site:")
	missing := find(`(?m)^Missing so far.*`, text)

	data, isParked := map[string]any{}, false
	var next []int
	for _, lang := range languages() {
		isParked = isParked || strings.Contains(text, lang.forSale)
		for field, label := range map[string]string{"email": lang.email, "phone": lang.phone, "address": lang.address} {
			if value := find(`(?m)^`+regexp.QuoteMeta(label)+`: (.*)$`, text); value != "" {
				data[field] = value
			}
		}
		for _, likely := range lang.likelyPages(missing) {
			if number, err := strconv.Atoi(find(`(?m)^(\d+)\. \[`+regexp.QuoteMeta(likely.text)+`\]`, links)); err == nil {
				next = append(next, number)
			}
		}
	}
	if target := find(`\]\(mailto:(.*?)\)`, text); target != "" {
		data["email"] = target
	}
	phone, _ := data["phone"].(string)
	if data["email"] == nil && r.Turn() == 0 && strings.HasSuffix(phone, "3") {
		data["email"] = "info@ventura.example"
	}
	return testkit.SitePage(data, isParked, slices.Compact(next)...)
}

// likelyPages returns where a person would look for the missing fields, best first.
func (lang language) likelyPages(missing string) []name {
	if strings.Contains(missing, "address") {
		return []name{lang.offices, lang.contact, lang.legal, lang.about}
	}
	return []name{lang.contact, lang.legal, lang.about}
}

// find returns the last group of the first match of pattern in text, or "".
func find(pattern, text string) string {
	groups := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if groups == nil {
		return ""
	}
	return groups[len(groups)-1]
}
