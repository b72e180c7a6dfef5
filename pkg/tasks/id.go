package tasks

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	idPattern      = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	receiptPattern = regexp.MustCompile(`^job-\d+$`)
)

// ValidID reports whether id has the form of a job's id. Such an id is safe in
// a subject and as a file name.
func ValidID(id string) bool { return idPattern.MatchString(id) }

// NewID makes an id for a job that sorts by time within its kind.
func NewID(kind Kind) string {
	return fmt.Sprintf("%s-%s-%s", kind, time.Now().UTC().Format("20060102-150405"), strings.ToLower(rand.Text()[:6]))
}

// ReceiptID returns the id of a job that came without one, or was refused,
// given the sequence number in the stream's receipt.
func ReceiptID(seq uint64) string { return "job-" + strconv.FormatUint(seq, 10) }

// IsReceiptID reports whether id has the form of a [ReceiptID], which no user may choose.
func IsReceiptID(id string) bool { return receiptPattern.MatchString(id) }
