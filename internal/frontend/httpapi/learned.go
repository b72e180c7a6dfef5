package httpapi

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
)

// A book is all that has been learned for one site, prompt and schema.
type book struct {
	Key       string         `json:"key"`
	Site      string         `json:"site"`
	Prompt    string         `json:"prompt,omitempty"`
	Templates []recipe.Entry `json:"templates"`
	// Export is the file that `trawl recipes export` prints, if a recipe is in use.
	Export json.RawMessage `json:"export,omitempty"`
}

func listRecipes(c *call) (any, error) {
	stored, _, err := c.Recipes.Books(c.Context())
	books := []book{}
	for i := 0; i < len(stored) && err == nil; i++ {
		b := book{Key: stored[i].Key(), Site: stored[i].Site, Prompt: stored[i].Prompt, Templates: stored[i].List()}
		if recipestore.HasRecipe(stored[i]) {
			b.Export, err = stored[i].Export()
		}
		books = append(books, b)
	}
	slices.SortStableFunc(books, func(a, b book) int { return cmp.Compare(a.Site, b.Site) })
	return books, err
}

func listFlows(c *call) (any, error) {
	stored, _, err := c.Flows.All(c.Context())
	flows := map[string]*flow.Flow{}
	for _, f := range stored {
		flows[f.ID()] = f
	}
	return flows, err
}
