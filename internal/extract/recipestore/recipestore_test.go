package recipestore_test

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const titleRecipe = `{"format":1,"site":"example.com","prompt":"The title",
	"recipes":[{"name":"example.com/p","fields":{"":{"rules":[{"css":"h1"}]}}}]}`

func TestAnotherProcessReadsWhatOneHasStored(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), docstore.Dir(t.TempDir())
	job := &tasks.Job{Kind: tasks.KindScrape, Prompt: "The title"}
	subject := recipestore.SubjectOf(job, "https://www.example.com/p/1")
	testkit.Equal(t, "site", subject.Site, "example.com")

	writer := recipestore.New(dir)
	testkit.Equal(t, "a recipe at first", recipestore.HasRecipe(testkit.Must(writer.Book(ctx, subject))), false)
	testkit.Check(t, writer.Update(ctx, subject, func(b *recipe.Book) (bool, error) {
		return true, b.Adopt(testkit.Must(recipe.Import([]byte(titleRecipe))))
	}))
	testkit.Equal(t, "a recipe in the writer's copy", recipestore.HasRecipe(testkit.Must(writer.Book(ctx, subject))), true)

	reader := recipestore.New(dir)
	testkit.Equal(t, "name", testkit.Must(reader.Book(ctx, subject)).List()[0].Name, "example.com/p@1")
	for url, want := range map[string]bool{"https://example.com/p/2": true, "https://example.org/p/2": false} {
		testkit.Equal(t, url, testkit.Must(reader.CanRead(ctx, job, []string{url})), want)
	}
}

func TestADamagedBookIsNamedAndCanBeRemoved(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), docstore.Dir(t.TempDir())
	subject := recipe.Subject{Site: "example.com", Prompt: "The title"}
	testkit.Check(t, dir.Update(ctx, subject.Key(), func([]byte) ([]byte, error) { return []byte("{"), nil }))
	store := recipestore.New(dir)

	_, err := store.Book(ctx, subject)
	testkit.Fails(t, err, "trawl recipes forget "+subject.Key())
	books, damaged, err := store.Books(ctx)
	testkit.Check(t, err)
	testkit.Equal(t, "books", len(books), 0)
	testkit.Fails(t, damaged[subject.Key()], "decode recipes")

	testkit.Check(t, store.Remove(ctx, subject.Key()))
	testkit.Equal(t, "templates", len(testkit.Must(store.Book(ctx, subject)).List()), 0)
}
