package approval

import (
	"crypto/sha256"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

const (
	// maxBackgroundRequests is how many different requests of a page are remembered, and maxNumbers how many numbers one may hold.
	maxBackgroundRequests = 1000
	maxNumbers            = 1000
	// maxStep is how far a counter may move on between two requests, which may arrive out of order.
	maxStep = 3
	// clockSlack is how far from now a number may be, to pass for the time.
	clockSlack = time.Hour
)

var (
	number = regexp.MustCompile(`\d+(\.\d+)?`)
	// noise matches what differs each time and says nothing: a time with its seconds, a random fraction, and a multipart boundary.
	noise = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z|\b0\.\d{10,}|WebKitFormBoundary\w{16}`)
)

// backgroundRequests records what a page has sent before any input. To send that again does nothing that a visit would not.
type backgroundRequests map[[sha256.Size]byte][]counter

// A counter is a number in the query or the body of a request.
type counter struct {
	first, last float64
	leaps       bool // the page has raised it by more than a step, as it does the time since it loaded
}

// shapeOf returns a digest of a request without its numbers, and those. A number in the path names a record, and stays in the digest.
func shapeOf(r *browserfleet.Request) (shape [sha256.Size]byte, numbers []float64, ok bool) {
	if r.Document || r.Asset || r.Partial {
		return shape, nil, false
	}
	content := noise.ReplaceAllString(r.URL.RawQuery+"\n"+r.Body, "~")
	found := number.FindAllString(content, maxNumbers+1)
	if len(found) > maxNumbers {
		return shape, nil, false
	}
	const exactDigits = 15 // a longer number is an id, which a float could not tell from the next
	content = number.ReplaceAllStringFunc(content, func(digits string) string {
		whole, _, _ := strings.Cut(digits, ".")
		if len(whole) > exactDigits {
			return digits
		}
		n, _ := strconv.ParseFloat(digits, 64) // the pattern admits nothing else
		numbers = append(numbers, n)
		return "0"
	})
	return sha256.Sum256([]byte(r.Method + " " + r.URL.Host + r.URL.EscapedPath() + "\n" + content)), numbers, true
}

// add notes a request that the page has sent by itself.
func (known backgroundRequests) add(r *browserfleet.Request) {
	shape, numbers, ok := shapeOf(r)
	if !ok {
		return
	}
	counters, isKnown := known[shape]
	if isKnown {
		for i, n := range numbers {
			c := counters[i]
			counters[i] = counter{first: min(c.first, n), last: max(c.last, n), leaps: c.leaps || n > c.last+maxStep}
		}
		return
	}
	if len(known) < maxBackgroundRequests {
		for _, n := range numbers {
			counters = append(counters, counter{first: n, last: n})
		}
		known[shape] = counters
	}
}

// has reports whether a request is a known one in all but its counters, and moves those on.
func (known backgroundRequests) has(r *browserfleet.Request) bool {
	shape, numbers, ok := shapeOf(r)
	counters, isKnown := known[shape]
	if !ok || !isKnown {
		return false
	}
	for i, n := range numbers {
		if !counters[i].admits(n) {
			return false
		}
	}
	for i, n := range numbers {
		counters[i].last = max(counters[i].last, n)
	}
	return true
}

// admits tells the next count or time from another amount or id.
func (c counter) admits(n float64) bool {
	isTime := isNow(n) && isNow(c.last)
	return n >= c.first && (n <= c.last+maxStep || c.leaps || isTime)
}

// isNow reports whether n is the time, in seconds or milliseconds since 1970.
func isNow(n float64) bool {
	now, slack := float64(time.Now().Unix()), clockSlack.Seconds()
	return math.Abs(n-now) < slack || math.Abs(n/1000-now) < slack
}
