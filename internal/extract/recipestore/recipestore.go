// Package recipestore owns the fleet's books of recipes: where they are kept, and
// each worker's copy of them.
package recipestore

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// freshFor bounds how long a worker goes on using a recipe that another has retired.
	freshFor  = 100 * time.Millisecond
	maxCopies = 256
)

// A Store reads and updates books in a document store, and caches them. It is safe for concurrent use.
type Store struct {
	documents docstore.Store
	copies    *lru.Cache[string, *bookCopy]
	keys      *lru.Cache[[3]string, string] // working out a subject's key takes as long as reading a page
}

// A bookCopy is a book as this process last saw it. Its lock also makes the
// process's writers take turns, so that they do not race in the document store.
type bookCopy struct {
	mu      sync.Mutex
	data    []byte
	book    *recipe.Book
	checked time.Time
}

// New returns the books that are kept in s.
func New(s docstore.Store) *Store {
	copies, _ := lru.New[string, *bookCopy](maxCopies) // it fails only for a size below 1
	keys, _ := lru.New[[3]string, string](maxCopies)
	return &Store{s, copies, keys}
}

func (l *Store) keyOf(subject recipe.Subject) string {
	written := [3]string{subject.Site, subject.Prompt, string(subject.Schema)}
	key, ok := l.keys.Get(written)
	if !ok {
		key = subject.Key()
		l.keys.Add(written, key)
	}
	return key
}

// SubjectOf returns the site, prompt and schema of the book that a job uses for a URL.
func SubjectOf(job *tasks.Job, pageURL string) recipe.Subject {
	subject := recipe.Subject{Prompt: job.Prompt, Schema: job.Schema}
	if u, err := url.Parse(pageURL); err == nil {
		subject.Site = weburl.Domain(u.Hostname())
	}
	if weburl.IsFile(pageURL) {
		subject.Site = weburl.FilesSite
	}
	return subject
}

func (l *Store) lock(key string) *bookCopy {
	c, ok := l.copies.Get(key)
	if !ok {
		c = &bookCopy{}
		if earlier, ok, _ := l.copies.PeekOrAdd(key, c); ok {
			c = earlier
		}
	}
	c.mu.Lock()
	return c
}

func decode(subject recipe.Subject, data []byte) (*recipe.Book, error) {
	if data == nil {
		return recipe.New(subject.Site, subject.Prompt, subject.Schema)
	}
	book, err := recipe.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("read the recipes for %s: %w; `trawl recipes forget %s` removes them", subject.Site, err, subject.Key())
	}
	return book, nil
}

// Book returns the book on a subject, which may be empty, and must not be changed.
func (l *Store) Book(ctx context.Context, subject recipe.Subject) (*recipe.Book, error) {
	key := l.keyOf(subject)
	c := l.lock(key)
	defer c.mu.Unlock()
	if time.Since(c.checked) < freshFor {
		return c.book, nil
	}
	data, err := l.documents.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	if c.book == nil || !bytes.Equal(data, c.data) {
		book, err := decode(subject, data)
		if err != nil {
			return nil, err
		}
		c.book, c.data = book, data
	}
	c.checked = time.Now()
	return c.book, nil
}

// Update applies change to the latest book on a subject. change reports whether
// it has changed the book, and may be called more than once.
func (l *Store) Update(ctx context.Context, subject recipe.Subject, change func(*recipe.Book) (bool, error)) error {
	key := l.keyOf(subject)
	c := l.lock(key)
	defer c.mu.Unlock()
	var book *recipe.Book
	var data []byte
	err := l.documents.Update(ctx, key, func(old []byte) (_ []byte, err error) {
		book, err = decode(subject, old)
		if err != nil {
			return nil, err
		}
		changed, err := change(book)
		data = old
		if changed && err == nil {
			data, err = book.Encode()
		}
		return data, err
	})
	if err == nil {
		c.book, c.data, c.checked = book, data, time.Now()
	}
	return err
}

// Remove takes away the book with this key, even if it cannot be read.
func (l *Store) Remove(ctx context.Context, key string) error {
	l.copies.Remove(key)
	return l.documents.Update(ctx, key, func([]byte) ([]byte, error) { return nil, nil })
}

// Books returns every book that can be read, and by key why the others cannot.
func (l *Store) Books(ctx context.Context) (books []*recipe.Book, damaged map[string]error, err error) {
	keys, err := l.documents.Keys(ctx)
	damaged = map[string]error{}
	for _, key := range keys {
		data, err := l.documents.Get(ctx, key)
		if err != nil {
			return nil, nil, err
		}
		if book, err := recipe.Decode(data); err == nil {
			books = append(books, book)
		} else if data != nil {
			damaged[key] = err
		}
	}
	return books, damaged, err
}

// CanRead reports whether a job has a recipe in use for one of some URLs, or
// for any site if there are none. It can then run without a model.
func (l *Store) CanRead(ctx context.Context, job *tasks.Job, urls []string) (bool, error) {
	if !job.UsesRecipes() {
		return false, nil
	}
	sites := map[string]bool{}
	for _, raw := range urls {
		sites[SubjectOf(job, raw).Site] = true
	}
	books, _, err := l.Books(ctx)
	return slices.ContainsFunc(books, func(b *recipe.Book) bool {
		return (len(sites) == 0 || sites[b.Site]) && b.Key() == recipe.Key(b.Site, job.Prompt, job.Schema) && HasRecipe(b)
	}), err
}

// HasRecipe reports whether b has a recipe in use.
func HasRecipe(b *recipe.Book) bool {
	return slices.ContainsFunc(b.List(), func(e recipe.Entry) bool { return e.State == recipe.Active || e.State == recipe.Suspect })
}
