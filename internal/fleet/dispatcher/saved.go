package dispatcher

import (
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// savedVersion goes up with any change to the types in this file, or to the keys on disk. They are no
// promise: what another version has saved is passed over, and the job is rebuilt from its journal.
const savedVersion = 2

// A savedJob is all of a job that follows from its journal, but for what has keys of its own on disk.
type savedJob struct {
	Version int
	Journal store.Place
	Cursor  uint64

	Links, Work, Seen              int
	LastNumber                     uint32
	Open, OpenSitemaps, OpenAudits int
	Halt                           *halted
	GoodPages                      map[string]string
	Rechecked                      bool
	Inherited, LastRow             int
	CookieBytes                    int

	Summary  tasks.Summary
	Readings readings
	Losses   message.Losses

	Sites       []savedSite
	Tasks       []savedTask // the open ones that are not in chunks
	Lines       []savedLine
	Wanted      map[taskID]savedWant
	Deferrals   savedDeferrals
	Corrections savedCorrections
}

type savedSite struct {
	Name   string
	Rows   *rowGroup           `json:",omitempty"`
	Starts map[string][]string `json:",omitempty"` // by directory, their roots

	Admitted                                 map[class]int `json:",omitempty"`
	Open, OpenStarts, OpenSitemaps, Deferred int           `json:",omitempty"`
	OpenAt                                   map[int32]int `json:",omitempty"`

	Cookies            []message.Cookie `json:",omitempty"`
	FirstURL           string           `json:",omitempty"`
	NeedsVisit, IsOpen bool             `json:",omitempty"`
	SignOuts           int              `json:",omitempty"`

	Repeats      repeats `json:",omitzero"`
	HasSucceeded bool    `json:",omitempty"`
	Failures     int     `json:",omitempty"`

	Postponed, Reserve savedList `json:",omitzero"`

	Sitemaps      []string        `json:",omitempty"`
	KnownSitemaps map[string]bool `json:",omitempty"`
	Searched      bool            `json:",omitempty"`
}

type savedList struct {
	Head   []savedTask `json:",omitempty"`
	OnDisk onDisk
}

type savedLine struct {
	Site, Origin string
	Depth        int32 `json:",omitempty"`
	Number, From uint32
	Chunks       int
}

// A savedTask has short names, since there may be a hundred million.
type savedTask struct {
	ID     taskID    `json:"i"`
	URL    string    `json:"u"`
	Anchor string    `json:"a,omitempty"`
	Site   string    `json:"s,omitempty"` // left out in a chunk
	Root   string    `json:"r,omitempty"`
	Rows   *rowGroup `json:"w,omitempty"` // unless they are its site's
	Depth  int32     `json:"d,omitempty"`
	Order  int32     `json:"o,omitempty"`

	// Need is left out for a fetch, and Progress for a task that has made none.
	Need        message.Need   `json:"n,omitempty"`
	Progress    *savedProgress `json:"p,omitempty"`
	AwaitsGrant bool           `json:"g,omitempty"`
}

type savedProgress struct {
	At, ScopeAt string
	Stage       int
	Tries       message.Tries
	Pause       pause
	Reread      *message.Reread
}

type savedWant struct {
	Task  taskID
	Owner int
}

type savedDeferrals struct {
	Awaited    map[taskID]taskID
	Waiters    map[taskID][]taskID
	Unknown    []taskID
	Redirected map[taskID]taskID
}

type savedCorrections struct {
	Unaudited           map[string]message.SavedRun[savedResult]
	Failures            map[string]*tasks.Error
	AuditTries, Doubted map[string]int
	Due                 []savedResult
	Replaces            map[taskID]*done
	Replaced            []taskID
}

type savedResult struct {
	Task savedTask
	Done *done
}
