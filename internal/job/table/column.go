package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// ErrNoURLs says that no column of a table holds URLs.
var ErrNoURLs = errors.New("it has no URLs; write one in each row, like https://example.com/page")

// How surely the name of a column says that it holds the page.
const (
	unnamed = iota
	hinted  // product_link
	synonym // website
	named   // url
)

// URLColumn returns the index of the column that has each row's URL. That is the one called name, in any letter case, or
// without a name the one that holds URLs. It returns an error if two are as likely, or if most rows have no URL there.
// [ParseURL] reads the column's cells.
func (t *Table) URLColumn(name string) (int, error) {
	column, err := t.findURLColumn(name)
	if err != nil {
		return 0, err
	}
	var firstLack error
	found := 0
	for row, err := range t.Rows() {
		if err != nil {
			return 0, err
		}
		if _, err := ParseURL(row.urlText(column)); err == nil {
			found++
		} else if firstLack == nil {
			firstLack = atLine(row.Line, err)
		}
		if 2*found >= t.Len {
			return column, nil
		}
	}
	return 0, t.mostLackURLs(column, t.Len-found, firstLack)
}

func (t *Table) mostLackURLs(column, lacking int, first error) error {
	return fmt.Errorf("%d of its %d rows have no URL in the column %.40q; fill them in, or name another column with --url-column. "+
		"The first is at %w", lacking, t.Len, t.Columns[column], first)
}

func (t *Table) findURLColumn(name string) (int, error) {
	if name != "" {
		return t.columnCalled(name)
	}
	if i := slices.Index(t.Columns, "url"); i >= 0 && !slices.Contains(t.Columns, "url_2") {
		return i, nil // whatever the fields beside it are called, in Trawl's own output
	}
	likeliest := t.likeliestURLColumns()
	switch {
	case len(likeliest) == 1:
		return likeliest[0], nil
	case len(likeliest) > 1:
		return 0, fmt.Errorf(`the columns %.40q and %.40q both hold URLs; choose one with --url-column, or call it "url" in a header row`,
			t.Columns[likeliest[0]], t.Columns[likeliest[1]])
	case len(t.Columns) == 1:
		return 0, nil
	}
	return 0, fmt.Errorf("%w. Its columns are %s", ErrNoURLs, quoteAll(t.Columns))
}

func (t *Table) columnCalled(name string) (int, error) {
	if i := slices.Index(t.Columns, name); i >= 0 {
		return i, nil
	}
	isCalled := func(column string) bool { return strings.EqualFold(column, trim(name)) }
	if count(t.Columns, isCalled) != 1 {
		return 0, fmt.Errorf("it has no column %.40q; its columns are %s", name, quoteAll(t.Columns))
	}
	return slices.IndexFunc(t.Columns, isCalled), nil
}

// likeliestURLColumns goes by the columns' names and by their first rows. If several are as likely, it returns them all.
func (t *Table) likeliestURLColumns() (likeliest []int) {
	counts := make([]int, len(t.Columns))
	withScheme := make([]bool, len(t.Columns))
	for _, row := range t.sample {
		for i := range row.Cells {
			if cell := row.urlText(i); isURL(cell) {
				counts[i]++
				withScheme[i] = withScheme[i] || hasScheme(unwrap(cell))
			}
		}
	}
	best, most := 1, slices.Max(counts) // a column that scores nothing is never picked
	for i := range t.Columns {
		rank, score := rankName(t.Columns[i]), 0
		switch {
		case rank == named:
			score = 100
		case rank == synonym && counts[i] == 0:
			score = 2 * rank // missing links must not promote the images
		case rank < synonym && (counts[i] == 0 || 2*counts[i] < most): // such as a link in a note
		case withScheme[i] && t.options.onlyURLs:
			score = 2*rank + 2
		default:
			score = 2*rank + 1
		}
		if score > best {
			best, likeliest = score, nil
		}
		if score == best {
			likeliest = append(likeliest, i)
		}
	}
	return likeliest
}

func rankName(name string) int {
	if len(name) > 64 || strings.Contains(name, "://") {
		return unnamed
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	for i, word := range words {
		if !strings.HasSuffix(word, "ss") {
			words[i] = strings.TrimSuffix(word, "s")
		}
	}
	switch strings.Join(words, "") {
	case "url":
		return named
	case "link", "uri", "href", "loc", "website", "homepage", "webpage", "pageurl", "starturl", "webaddress":
		return synonym
	}
	has := func(parts ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool {
			return slices.ContainsFunc(parts, func(part string) bool {
				return strings.HasPrefix(word, part) || strings.HasSuffix(word, part)
			})
		})
	}
	isOtherAddress := has("image", "img", "photo", "logo", "thumb", "icon", "mail", "linkedin")
	if has("url", "link", "site", "page", "domain", "address", "adresse") && !isOtherAddress {
		return hinted
	}
	return unnamed
}

// quoteAll lists the first names for a message.
func quoteAll(names []string) string {
	const most = 20
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.40q", name))
	}
	if len(names) > most {
		quoted = append(quoted, "…")
	}
	return strings.Join(quoted, ", ")
}
