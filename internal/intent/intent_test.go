package intent_test

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/intent"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestWordingAboutFiles(t *testing.T) {
	t.Parallel()
	type reading struct{ NeedsFile, GoesOn, Every bool }
	for prompt, want := range map[string]reading{
		"Save the settings":                 {},
		"Save each invoice as a PDF.":       {NeedsFile: true, Every: true},
		"Sign in, and export orders.csv":    {NeedsFile: true},
		"Export the CSV. Mark the odd rows": {NeedsFile: true, GoesOn: true},
	} {
		testkit.Equal(t, prompt, reading{intent.NeedsFile(prompt), intent.GoesOn(prompt), intent.Every(prompt)}, want)
	}
}

func TestWording(t *testing.T) {
	t.Parallel()
	type reading struct{ Acts, Downloads, Asks, Reasons bool }
	for prompt, want := range map[string]reading{
		"Cancel my order":                                {Acts: true},
		"Por favor, cancele o meu pedido":                {Acts: true},
		"How do I cancel an order?":                      {Asks: true},
		"Sign in, and export March's orders":             {Acts: true, Downloads: true},
		"Export the CSV and list the rows that differ":   {Acts: true, Downloads: true, Asks: true, Reasons: true},
		"Give the price of the cheapest lantern on sale": {Asks: true, Reasons: true},
	} {
		testkit.Equal(t, prompt, reading{intent.Acts(prompt), intent.Downloads(prompt), intent.Asks(prompt), intent.Reasons(prompt)}, want)
	}
}
