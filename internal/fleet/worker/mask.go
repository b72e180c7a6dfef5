package worker

import (
	"bytes"
	"slices"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/page"
)

// maskSecrets takes secrets out of all that the task is about to store, whatever the handler has made of them.
func (w *Work) maskSecrets() {
	w.Keys.All.Result(w.Result)
	if audit := w.step.Audit; audit != nil && audit.Failure != nil {
		w.Keys.All.Each(&audit.Failure.Message)
	}
	mask := &w.Keys.Strict
	if mask.IsEmpty() {
		return
	}
	step := &w.step
	mask.Each(&step.At, &step.ScopeAt)
	for i := range step.Links {
		mask.Each(&step.Links[i][0], &step.Links[i][1])
	}
	mask.List(step.Sitemaps)
	if step.Doubt != nil {
		mask.Each(&step.Doubt.Reason)
	}
	if step.End != nil {
		mask.Each(&step.End.Error)
	}
	if outage := step.Wait.Outage; outage != nil {
		mask.Each(&outage.Origin, &outage.Reason)
	}
	if w.Page != nil && step.Next != "" || w.keepsPage() {
		w.Page = maskPage(w.Page, mask)
	}
}

func maskPage(src *page.Source, mask *secret.Mask) *page.Source {
	c, text := *src, src.Unpacked()
	if body := mask.File(text.Body); !bytes.Equal(body, text.Body) {
		c.Header, c.Body, c.Altered = text.Header, body, true
	}
	c.Header = c.Header.Clone()
	for _, values := range c.Header {
		mask.List(values)
	}
	c.Cookies = slices.DeleteFunc(slices.Clone(c.Cookies), func(set page.Cookie) bool { return mask.Finds(set.URL + "\n" + set.SetCookie) })
	mask.Each(&c.URL)
	c.Altered = c.Altered || len(c.Cookies) != len(src.Cookies)
	return &c
}
