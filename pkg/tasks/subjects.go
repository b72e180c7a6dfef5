package tasks

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// SubmitSubject takes a job as JSON, or one bare URL.
const SubmitSubject = "trawl.submit"

// SummaryToken stands where a task's id would in the subject of a summary.
const SummaryToken = "done"

// ResultSubject carries a task's result once it is stored. Either argument may
// be the wildcard "*".
func ResultSubject(job, task string) string { return "trawl.results." + job + "." + task }

// SummarySubject carries a job's summary.
func SummarySubject(job string) string { return ResultSubject(job, SummaryToken) }

// EventSubject carries a task's events. Either argument may be the wildcard "*".
func EventSubject(job, task string) string { return "trawl.events." + job + "." + task }

// AnswerSubject takes an [Answer], as a request, while a task waits for one.
func AnswerSubject(job, task string) string { return "trawl.answer." + job + "." + task }

// NewID makes an id for a job that sorts by time within its kind.
func NewID(kind Kind) string {
	return fmt.Sprintf("%s-%s-%s", kind, time.Now().UTC().Format("20060102-150405"), strings.ToLower(rand.Text()[:6]))
}

// ReceiptID returns the id of a job that came without one, or was refused,
// given the sequence number in the stream's receipt.
func ReceiptID(seq uint64) string { return "job-" + strconv.FormatUint(seq, 10) }
