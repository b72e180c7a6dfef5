package browserfleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// MaxDownloadBytes is the size of the largest download that a session takes.
const MaxDownloadBytes = 64 << 20

const maxDownloads = 50

// A File is a download or an upload. A download's name comes from the site.
type File struct {
	Name string
	Data []byte
}

type download struct {
	guid, name string
	state      string // DevTools' word, or "taken"
}

const inProgress, completed = "inProgress", "completed"

// allowDownloads has them saved under names of the browser's choosing, in a
// directory that goes when the session or the browser does.
func (s *Session) allowDownloads(ctx context.Context) error {
	behavior := proto.BrowserSetDownloadBehavior{
		Behavior: proto.BrowserSetDownloadBehaviorBehaviorDeny, BrowserContextID: s.conn.BrowserContextID,
	}
	if s.opts.Interactive && !s.browser.cannotSeeFiles {
		s.dir = "files-" + rand.Text()
		if err := s.browser.profile.addDir(s.dir); err != nil {
			return err
		}
		behavior.Behavior = proto.BrowserSetDownloadBehaviorBehaviorAllowAndName
		behavior.DownloadPath = filepath.Join(s.browser.profile.Name(), s.dir)
	}
	if s.browser.personal {
		return nil // they go where its user has them go
	}
	behavior.EventsEnabled = s.opts.Interactive
	return s.client(ctx, "").send(behavior)
}

func (s *Session) downloadBegan(ctx context.Context, e *event) {
	a := &s.activity
	a.update(func() {
		a.current.finish(linkDownload)
		if len(a.downloads) < maxDownloads {
			a.downloads = append(a.downloads, &download{e.GUID, e.SuggestedFilename, inProgress})
			return
		}
		a.addNotice("The download of %.100q was refused: the limit is %d files.", e.SuggestedFilename, maxDownloads)
		s.cancelDownload(ctx, e.GUID)
	})
}

func (s *Session) downloadMoved(ctx context.Context, e *event) {
	a := &s.activity
	a.update(func() {
		i := slices.IndexFunc(a.downloads, func(d *download) bool { return d.guid == e.GUID && d.state == inProgress })
		if i < 0 {
			return
		}
		d := a.downloads[i]
		d.state = e.State
		switch {
		case max(e.TotalBytes, e.ReceivedBytes) > MaxDownloadBytes:
			d.state = "canceled"
			a.addNotice("The download of %.100q was stopped: the limit is %d MiB.", d.name, MaxDownloadBytes>>20)
			s.cancelDownload(ctx, d.guid)
		case d.state == "canceled" && s.browser.cannotSeeFiles:
			a.addNotice("The download of %.100q was refused: %v.", d.name, errNoSharedFiles)
		case d.state == "canceled":
			a.addNotice("The download of %.100q failed.", d.name)
		}
	})
}

func (s *Session) cancelDownload(ctx context.Context, guid string) {
	s.client(ctx, "").post(proto.BrowserCancelDownload{GUID: guid, BrowserContextID: s.conn.BrowserContextID})
}

func (s *Session) countDownloads() (n int) {
	s.activity.update(func() { n = len(s.activity.downloads) })
	return n
}

// Downloads passes each file that has arrived since the last call to take. It
// waits for those on their way, up to the session's time limit, and counts the rest.
func (s *Session) Downloads(ctx context.Context, take func(File) error) (pending int, err error) {
	limited, cancel := stopwatch.WithTimeout(ctx, s.opts.Timeout, ErrTimeout)
	defer cancel()
	for {
		var arrived []download
		pending = 0
		s.activity.update(func() {
			for _, d := range s.activity.downloads {
				switch d.state {
				case inProgress:
					pending++
				case completed:
					arrived, d.state = append(arrived, *d), "taken"
				}
			}
		})
		for _, d := range arrived {
			name := filepath.Join(s.dir, d.guid)
			data, err := s.browser.profile.ReadFile(name)
			if err != nil {
				return pending, fmt.Errorf("read the download %.100q: %w", d.name, err)
			}
			_ = s.browser.profile.Remove(name) // or it goes with the directory
			if err := take(File{d.name, data}); err != nil {
				return pending, err
			}
		}
		if pending == 0 || stopwatch.Sleep(limited, pollInterval) != nil {
			return pending, context.Cause(ctx)
		}
	}
}

// A chooser is a file input that has asked for files.
type chooser struct {
	session proto.TargetSessionID
	node    proto.DOMBackendNodeID
	object  proto.RuntimeRemoteObjectID // in the place of node
}

// Upload clicks a file input, or whatever opens one, and chooses files in it.
func (s *Session) Upload(ctx context.Context, ref string, files ...File) error {
	if !s.opts.Interactive {
		return errors.New("only an interactive session can upload")
	}
	if s.browser.cannotSeeFiles {
		return errNoSharedFiles
	}
	profile, dir := s.browser.profile, filepath.Join(s.dir, "upload-"+rand.Text())
	if err := profile.addDir(dir); err != nil {
		return err
	}
	var paths []string
	for _, file := range files {
		name := filepath.Join(dir, filepath.Base(file.Name))
		if err := profile.addFile(name, file.Data); err != nil {
			return err
		}
		paths = append(paths, filepath.Join(profile.Name(), name))
	}

	opened, err := s.openChooser(ctx, ref)
	if err != nil {
		return err
	}
	return s.act(ctx, func(ctx context.Context, _ client) error {
		return s.client(ctx, opened.session).send(proto.DOMSetFileInputFiles{
			Files: paths, BackendNodeID: opened.node, ObjectID: opened.object,
		})
	})
}

func (s *Session) openChooser(ctx context.Context, ref string) (opened *chooser, err error) {
	f := s.frameOf(ref)
	if s.opts.HandsOn { // a selector may name an input that is hidden, and takes no click
		err := s.within(ctx, func(ctx context.Context, _ client) (err error) {
			var isInput bool
			err = s.call(ctx, f, &isInput, "isFileInput", ref)
			if isInput {
				opened = &chooser{session: f.session}
				opened.object, err = s.node(ctx, f, ref)
			}
			return err
		})
		if opened != nil || err != nil {
			return opened, err
		}
	}
	if s.hasOwnWindow() {
		s.client(ctx, f.session).post(proto.PageSetInterceptFileChooserDialog{Enabled: true})
		defer s.client(ctx, f.session).post(proto.PageSetInterceptFileChooserDialog{})
	}
	if err := s.Click(ctx, ref); err != nil {
		return nil, err
	}
	s.activity.update(func() { opened = s.activity.chooser })
	if opened == nil {
		return nil, fmt.Errorf("%s was clicked, and asked for no file; use the file field, or the button that opens it", ref)
	}
	return opened, nil
}

// AsksForFile reports whether the last action opened a file chooser.
func (s *Session) AsksForFile() (asks bool) {
	s.activity.update(func() { asks = s.activity.chooser != nil })
	return asks
}
