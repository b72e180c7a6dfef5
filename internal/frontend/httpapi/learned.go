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
	Key       string          `json:"key"`
	Site      string          `json:"site"`
	Prompt    string          `json:"prompt,omitempty"`
	Schema    json.RawMessage `json:"schema,omitempty"`
	Templates []recipe.Entry  `json:"templates"`
	// Export is the file that `trawl recipes export` prints, if a recipe is in use.
	Export json.RawMessage `json:"export,omitempty"`
}

func listRecipes(c *call) (any, error) {
	stored, _, err := c.Recipes.Books(c.Context())
	books := []book{}
	for i := 0; i < len(stored) && err == nil; i++ {
		b := book{
			Key: stored[i].Key(), Site: stored[i].Site, Prompt: stored[i].Prompt, Schema: stored[i].Schema,
			Templates: stored[i].List(),
		}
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

func forgetRecipes(c *call) (any, error) {
	books, _, err := c.Recipes.Books(c.Context())
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(books, func(b *recipe.Book) bool { return b.Key() == c.PathValue("book") })
	if i < 0 {
		return nil, notFound("there is no book %.80q; /v1/recipes lists their keys", c.PathValue("book"))
	}
	name := c.URL.Query().Get("name")
	return receipt{true}, c.Recipes.Update(c.Context(), books[i].Subject, func(b *recipe.Book) (bool, error) {
		entries := slices.DeleteFunc(b.List(), func(e recipe.Entry) bool { return name != "" && e.Name != name })
		if len(entries) == 0 && name != "" {
			return false, notFound("the book has no template %.200q", name)
		}
		for _, e := range entries {
			b.Forget(e.Name)
		}
		return true, nil
	})
}

func forgetFlow(c *call) (any, error) {
	stored, _, err := c.Flows.All(c.Context())
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(stored, func(f *flow.Flow) bool { return f.ID() == c.PathValue("flow") })
	if i < 0 {
		return nil, notFound("there is no flow %.80q; /v1/flows lists them", c.PathValue("flow"))
	}
	return receipt{true}, c.Flows.Forget(c.Context(), stored[i])
}
