package health

import (
	"net/url"
	"regexp"
	"sync"
)

// maxBrokenPaths bounds what a service remembers of its requests that always fail.
const maxBrokenPaths = 1000

// A Service is the part of an origin that serves some of the scripts or data of pages.
type Service struct {
	*Tracker // its good page is the last resource that it has served

	brokenMu    sync.Mutex
	brokenPaths map[string]bool // the keys have their digits removed
}

// NewService returns a Service of an origin, of which nothing is known yet.
func NewService(origin string) *Service {
	return &Service{Tracker: NewTracker(origin), brokenPaths: map[string]bool{}}
}

var digits = regexp.MustCompile(`\d+`)

// IsBroken reports whether requests like u fail although the service is up.
func (s *Service) IsBroken(u *url.URL) bool {
	s.brokenMu.Lock()
	defer s.brokenMu.Unlock()
	return s.brokenPaths[digits.ReplaceAllString(u.Path, "")]
}

// SetBroken records whether requests like u fail although the service is up.
func (s *Service) SetBroken(u *url.URL, broken bool) {
	s.brokenMu.Lock()
	defer s.brokenMu.Unlock()
	path := digits.ReplaceAllString(u.Path, "")
	switch {
	case !broken:
		delete(s.brokenPaths, path)
	case len(s.brokenPaths) < maxBrokenPaths:
		s.brokenPaths[path] = true
	}
}
