package shop

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// LampFields is the value of --fields for a [Lamp].
const LampFields = "name,price:number,in_stock:boolean"

// A Lamp is what a page of [Lamps] says.
type Lamp struct {
	Name    string  `json:"name"`
	Price   float64 `json:"price"`
	InStock bool    `json:"in_stock"`
}

// A Fate is what a request for a lamp's page gets.
type Fate int

// The fates.
const (
	Sold     Fate = iota // the lamp's page
	NotFound             // 404
	Moved                // a redirect to the index
	Replaced             // a redirect to the page of lamp 0
	SoftGone             // 200, and an apology
)

// A Shelf is a lamp, with how it is shown.
type Shelf struct {
	Lamp
	Fate Fate
	// Wording and Layout change the page, and not what it says. AlsoBought is another lamp that it names.
	Wording, Layout, AlsoBought int
	// Swapped puts the cost of delivery where the price was, and changes nothing else.
	Swapped bool
}

// Lamps is a plain shop that a test can edit between requests: an index that
// links to /p/0, /p/1 and so on. It is safe for concurrent use.
type Lamps struct {
	mu      sync.Mutex
	shelves []Shelf
	order   []int
}

// NewLamps returns a shop of n lamps, which are all in stock and cost less than 50.
func NewLamps(n int) *Lamps {
	l := &Lamps{}
	for i := range n {
		lamp := Lamp{Name: fmt.Sprintf("Lamp L%04d", i), Price: float64(1000+i*379%3900) / 100, InStock: true}
		l.shelves, l.order = append(l.shelves, Shelf{Lamp: lamp}), append(l.order, i)
	}
	return l
}

// Edit passes each shelf to change.
func (l *Lamps) Edit(change func(i int, s *Shelf)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range l.shelves {
		change(i, &l.shelves[i])
	}
}

// Reorder sets the order of the index's links.
func (l *Lamps) Reorder(order []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.order = slices.Clone(order)
}

// Truth returns the lamp at a path, or false if none is sold there.
func (l *Lamps) Truth(path string) (Lamp, bool) {
	s, ok := l.shelfAt(path)
	return s.Lamp, ok && s.Fate == Sold
}

func (l *Lamps) shelfAt(path string) (Shelf, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i, err := strconv.Atoi(strings.TrimPrefix(path, "/p/"))
	if err != nil || i < 0 || i >= len(l.shelves) {
		return Shelf{}, false
	}
	return l.shelves[i], true
}

// ServeHTTP serves the shop's pages.
func (l *Lamps) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	s, isShelf := l.shelfAt(r.URL.Path)
	switch {
	case r.URL.Path == "/":
		fmt.Fprint(w, l.index())
	case !isShelf || s.Fate == NotFound:
		http.NotFound(w, r)
	case s.Fate == Moved:
		http.Redirect(w, r, "/", http.StatusMovedPermanently)
	case s.Fate == Replaced:
		http.Redirect(w, r, "/p/0", http.StatusMovedPermanently)
	case s.Fate == SoftGone:
		fmt.Fprint(w, "<title>Sorry</title><main><h1>Sorry</h1><p>This is no longer made.</main>")
	default:
		fmt.Fprint(w, s.page())
	}
}

func (l *Lamps) index() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var html strings.Builder
	html.WriteString("<title>Lamps</title><main><h1>Lamps</h1><ul>")
	for _, i := range l.order {
		fmt.Fprintf(&html, `<li><a href="/p/%d">%s</a>`, i, l.shelves[i].Name)
	}
	return html.String() + "</ul></main>"
}

func (s Shelf) page() string {
	first, second := s.Price, 4.95
	if s.Swapped {
		first, second = second, first
	}
	price := fmt.Sprintf("<p class=a>$%.2f</p><h2>Delivery</h2><p class=b>$%.2f</p>", first, second)
	button := map[bool]string{true: "<form><button>Buy</button></form>", false: "<form><button disabled>Buy</button></form>"}[s.InStock]
	prose := []string{"It is made by hand.", "Each one is a little different.", "It takes any common bulb."}[s.Wording%3]
	layout := []string{"%s%s<p>%s", "<div class=offer>%s%s</div><section>%s</section>"}[s.Layout%2]
	return fmt.Sprintf("<title>%s</title><main><h1>%[1]s</h1>%s<aside>Also bought: Lamp L%04d</aside></main>",
		s.Name, fmt.Sprintf(layout, price, button, prose), s.AlsoBought)
}
