package warc

import (
	"bytes"
	"cmp"
	"crypto/sha1" //nolint:gosec // it names content, and is the digest that every reader of WARC files knows
	"encoding/base32"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/klauspost/compress/gzip"
	"github.com/nlnwa/gowarc/v3"

	"github.com/trawlfleet/trawl/internal/store/capture"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Writer writes a .warc.gz file in WARC 1.1. Each record is a gzip member, and is written in one call.
type Writer struct {
	out      io.Writer
	job      *tasks.Summary
	infoID   string
	member   *gzip.Writer
	packed   bytes.Buffer
	captures int
}

// NewWriter begins the file of a job with its warcinfo record.
func NewWriter(out io.Writer, job *tasks.Summary) (*Writer, error) {
	w := &Writer{out: out, job: job, member: gzip.NewWriter(nil), infoID: recordID(job.Job, job.Submitted)}
	info := newRecord(gowarc.Warcinfo, w.infoID, job.Submitted)
	info.set(gowarc.ContentType, gowarc.ApplicationWarcFields)
	block := "software: Trawl\r\nformat: WARC File Format 1.1\r\nisPartOf: " + job.Job + "\r\n" +
		"conformsTo: https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/\r\n"
	return w, w.write(info, []byte(block))
}

// Write adds a capture. isPage says whether a job with no URL is to read it.
func (w *Writer) Write(c *capture.Capture, isPage bool) error {
	w.captures++
	kind := gowarc.Response
	if c.Rendering != nil {
		kind = gowarc.Conversion
	} else if c.Revisit != nil {
		kind = gowarc.Revisit
	}
	r := newRecord(kind, recordID(c.Key(), c.Time), c.Time)
	r.set(gowarc.WarcTargetURI, c.URL)
	r.set(gowarc.WarcWarcinfoID, w.infoID)
	r.set(fieldPage, strconv.FormatBool(isPage))
	if c.Lacks != "" {
		r.set(gowarc.WarcTruncated, "length")
	}
	if c.Rendering != nil {
		r.describeRendering(c)
		return w.write(r, c.Body)
	}

	r.set(gowarc.ContentType, gowarc.ApplicationHttp+"; msgtype=response")
	r.set(gowarc.WarcPayloadDigest, digest(c.Body))
	r.set(fieldEndsAt, c.EndsAt)
	if c.IsVetted {
		r.set(fieldVetted, "true")
	}
	if c.Revisit != nil {
		r.describeRevisit(c.Revisit)
		return w.write(r, headOf(c))
	}
	return w.write(r, headOf(c), c.Body)
}

// End adds the last record, without which a file that is cut between two records would pass for a whole one.
// gap says why the archive may lack pages, or is "".
func (w *Writer) End(gap string) error {
	r := newRecord(gowarc.Metadata, recordID("end "+w.job.Job, w.job.Submitted), w.job.Submitted)
	r.set(gowarc.WarcTargetURI, "metadata://trawl/"+w.job.Job)
	r.set(gowarc.WarcWarcinfoID, w.infoID)
	r.set(gowarc.ContentType, gowarc.ApplicationWarcFields)
	r.set(fieldCaptures, strconv.Itoa(w.captures))
	r.set(fieldGap, gap)
	return w.write(r, []byte("isPartOf: "+w.job.Job+"\r\n"))
}

func (w *Writer) write(r draft, block ...[]byte) error {
	r.set(gowarc.WarcBlockDigest, digest(block...))
	for _, part := range block {
		if _, err := r.Write(part); err != nil {
			return err
		}
	}
	record, _, err := r.Build()
	if err != nil {
		return err
	}
	defer record.Close()
	w.packed.Reset()
	w.member.Reset(&w.packed)
	_, _, err = gowarc.NewMarshaler().Marshal(w.member, record, 0)
	if err := cmp.Or(err, w.member.Close()); err != nil {
		return err
	}
	_, err = w.out.Write(w.packed.Bytes())
	return err
}

// A draft is a record that is being built.
type draft struct{ gowarc.WarcRecordBuilder }

// newBuilder is held around [gowarc.NewRecordBuilder], which writes a global variable of the package uuid without a lock.
var newBuilder sync.Mutex

func newRecord(kind gowarc.RecordType, id string, date time.Time) draft {
	newBuilder.Lock()
	defer newBuilder.Unlock()
	// The buffer is larger than any record, so that none goes to a temporary file.
	r := draft{gowarc.NewRecordBuilder(kind, gowarc.WithNoValidation(), gowarc.WithBufferMaxMemBytes(2*capture.MaxBytes))}
	r.set(gowarc.WarcRecordID, id)
	r.set(gowarc.WarcDate, formatDate(date))
	return r
}

// set adds a field, on one line, unless its value is empty.
func (r draft) set(name, value string) {
	if value != "" {
		r.AddWarcHeader(name, strings.Join(strings.Fields(value), " "))
	}
}

func (r draft) describeRendering(c *capture.Capture) {
	r.set(gowarc.ContentType, c.Header.Get("Content-Type"))
	r.set(fieldFinalURL, c.Rendering.FinalURL)
	r.set(fieldStatus, strconv.Itoa(c.Status))
	r.set(fieldTask, c.Rendering.Task)
	if partial := c.Rendering.Partial; partial != nil {
		r.set(fieldPartial, string(partial.Reason)+" "+partial.Message)
	}
}

func (r draft) describeRevisit(first *capture.Revisit) {
	profile := gowarc.ProfileIdenticalPayloadDigestV1_1
	if first.NotModified {
		profile = gowarc.ProfileServerNotModifiedV1_1
	}
	r.set(gowarc.WarcProfile, profile)
	r.set(gowarc.WarcRefersTo, recordID(capture.ResponseKey(first.URL), first.Time))
	r.set(gowarc.WarcRefersToTargetURI, first.URL)
	r.set(gowarc.WarcRefersToDate, formatDate(first.Time))
}

// headOf returns a response's status line and headers, as HTTP/1.1 writes them for a body that is not chunked.
func headOf(c *capture.Capture) []byte {
	var head bytes.Buffer
	fmt.Fprintf(&head, "HTTP/1.1 %d %s\r\n", c.Status, cmp.Or(http.StatusText(c.Status), "Unknown"))
	_ = c.Header.WriteSubset(&head, map[string]bool{"Content-Length": true, "Transfer-Encoding": true}) // a buffer takes all
	fmt.Fprintf(&head, "Content-Length: %d\r\n\r\n", len(c.Body))
	return head.Bytes()
}

// recordID is the same whenever a capture is written, so that a later job's file can refer to it.
func recordID(key string, date time.Time) string {
	return "<" + uuid.NewSHA1(uuid.NameSpaceURL, []byte(key+" "+formatDate(date))).URN() + ">"
}

func formatDate(date time.Time) string { return date.UTC().Format("2006-01-02T15:04:05.000000Z") }

func digest(parts ...[]byte) string {
	hash := sha1.New() //nolint:gosec // see the import
	for _, part := range parts {
		hash.Write(part)
	}
	return "sha1:" + base32.StdEncoding.EncodeToString(hash.Sum(nil))
}
