package warc

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/nlnwa/gowarc/v3"

	"github.com/trawlfleet/trawl/internal/store/capture"
)

// maxResponses bounds the records of a file that are indexed in memory.
const maxResponses = 3_000_000

// Read passes each one capture for every URL in a file: the latest, unless that is flawed and an earlier one is not.
// A revisit gets the body that it refers to. isPage says whether a job with no URL is to read the capture.
//
// It goes through the file twice, so each is not called for a file that is damaged. open returns the file from its start.
// gap says why a file that Trawl wrote may lack pages, or is "".
func Read(open func() io.Reader, each func(c *capture.Capture, isPage bool) error) (gap string, _ error) {
	x := &index{notGET: map[string]bool{}, audit: newAudit()}
	if err := scan(open(), x.add); err != nil {
		return "", err
	}
	byBody := x.choose()
	if len(byBody) == 0 {
		return "", errors.New("it has no response of a web site")
	}
	err := scan(open(), func(r *record) error {
		if len(byBody[r.number]) == 0 {
			return nil
		}
		c, err := r.capture()
		for i := 0; i < len(byBody[r.number]) && err == nil; i++ {
			e := byBody[r.number][i]
			err = e.passOn(e.withBodyOf(c), each)
		}
		return err
	})
	for i := 0; i < len(byBody[0]) && err == nil; i++ {
		e := byBody[0][i]
		e.revisit.Lacks = "its record is a revisit, and the file lacks the record that it refers to; " +
			"join the earlier file and this one, as with cat"
		err = e.passOn(e.revisit, each)
	}
	return x.audit.result(), err
}

// An entry is what is remembered of a capture between the two readings of a file.
type entry struct {
	number   int
	key      string
	time     time.Time
	page     string   // the field of that name
	ids      []string // its own, and those of the records that it says it belongs with
	digest   string
	isFlawed bool
	isWhole  bool // it is a success, and has its body

	// These are set for a revisit, which has no body yet.
	revisit     *capture.Capture
	refersToID  string
	refersToKey string
}

// withBodyOf returns the entry's capture, given that of the record which has its body.
func (e *entry) withBodyOf(original *capture.Capture) *capture.Capture {
	if e.revisit == nil {
		return original
	}
	c := *e.revisit
	c.Body = original.Body
	if c.IsSuccess() {
		c.Status, c.Header = original.Status, original.Header // which say how that body is encoded
	}
	return &c
}

func (e *entry) passOn(c *capture.Capture, each func(*capture.Capture, bool) error) error {
	return each(c, e.page == "true" || e.page == "" && looksLikePage(c))
}

// An index has the captures of a file, in its order.
type index struct {
	entries []*entry
	notGET  map[string]bool // the ids of the other requests, and of the records that they say they belong with
	audit   *audit
}

func (x *index) add(r *record) error {
	x.audit.add(r)
	ids := slices.Concat(r.fields.Values(gowarc.WarcRecordID), r.fields.Values(gowarc.WarcConcurrentTo))
	if r.is(gowarc.Request) {
		line, _, _ := readHead(bufio.NewReader(r.block)) // the scan finds a file that is cut short
		if line != "" && !strings.HasPrefix(line, http.MethodGet+" ") {
			for _, id := range ids {
				x.notGET[id] = true
			}
		}
		return nil
	}
	c, err := r.capture()
	if c == nil {
		return err
	}
	if len(x.entries)+len(x.notGET) >= maxResponses {
		return fmt.Errorf("it has more than the limit of %d responses; split it", maxResponses)
	}
	e := &entry{
		number: r.number, key: c.Key(), time: c.Time, page: r.fields.Get(fieldPage), ids: ids,
		digest: r.fields.Get(gowarc.WarcPayloadDigest), isFlawed: c.IsFlawed(),
	}
	if c.Status == http.StatusNotModified {
		c.Status, c.Lacks, e.digest = http.StatusOK, "", ""
		e.revisit = c
	} else if r.is(gowarc.Revisit) && c.IsSuccess() { // of a redirect or an error, the head is enough
		e.revisit = c
	}
	if e.revisit != nil {
		c.Body = nil
		e.refersToID = r.fields.Get(gowarc.WarcRefersTo)
		e.refersToKey = capture.ResponseKey(cmp.Or(r.url(gowarc.WarcRefersToTargetURI), c.URL))
	}
	e.isWhole = e.revisit == nil && c.IsSuccess() && !e.isFlawed
	x.entries = append(x.entries, e)
	return nil
}

// choose returns the entry to read for each key, by the number of the record that has its body. That is 0 if none has.
func (x *index) choose() map[int][]*entry {
	entries := slices.DeleteFunc(x.entries, func(e *entry) bool {
		return slices.ContainsFunc(e.ids, func(id string) bool { return x.notGET[id] })
	})
	slices.SortStableFunc(entries, func(a, b *entry) int { return a.time.Compare(b.time) })

	bodies := map[string]int{} // by a record's id and by its payload's digest
	for _, e := range entries {
		if e.isWhole && len(e.ids) > 0 {
			bodies[e.ids[0]], bodies[e.digest] = e.number, e.number
		}
	}
	delete(bodies, "")

	chosen, bodyOf := map[string]*entry{}, map[*entry]int{}
	for _, e := range entries {
		bodyOf[e] = e.number
		if e.revisit != nil {
			bodyOf[e] = cmp.Or(bodies[e.refersToID], bodies[e.digest])
		}
		// A 304 says only that the page is as it was.
		same := chosen[e.refersToKey]
		if bodyOf[e] == 0 && e.digest == "" && same != nil && (same.isWhole || same.revisit != nil) {
			bodyOf[e] = bodyOf[same]
		}
		if earlier := chosen[e.key]; earlier == nil || earlier.isFlawed || !e.isFlawed {
			chosen[e.key] = e
		}
	}

	byBody := map[int][]*entry{}
	for _, e := range slices.SortedFunc(maps.Values(chosen), func(a, b *entry) int { return a.number - b.number }) {
		byBody[bodyOf[e]] = append(byBody[bodyOf[e]], e)
	}
	return byBody
}
