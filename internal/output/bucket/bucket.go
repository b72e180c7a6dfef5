// Package bucket owns a job's results as objects at an S3 endpoint: parts in a file format, and then a manifest.
//
// Each run has a folder of its own, so none touches another's objects. Where a part ends follows
// from the results alone, so a part that is written again replaces itself.
package bucket

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/trawlfleet/trawl/internal/job/address"
	"github.com/trawlfleet/trawl/internal/job/fileformat"
	"github.com/trawlfleet/trawl/internal/output/dataset"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// A part ends once it has so many results, or about so many bytes of them.
	partResults, partBytes = 100_000, 64 << 20
	// maxParts keeps the state within its limit.
	maxParts = 10_000
	// manifestName begins with an underscore, so that Spark and pyarrow pass it over when they read the folder.
	manifestName = "_manifest.json"
)

// Config describes a place in a bucket.
type Config struct {
	// Job is resolved. Its id and Submitted name the run's folder.
	Job       *tasks.Job
	Submitted time.Time
	// Address has the values of its secrets. Without any, requests are anonymous.
	Address *address.Address
	Where   string
	Key     []string
	// State is that of the last [sink.Progress].
	State     json.RawMessage
	Transport http.RoundTripper
	// WriteWARC writes the job's archive, each record in one call. Finish needs it for a name that ends in .warc.gz.
	WriteWARC func(io.Writer) error
}

// A Sink writes one run's objects.
type Sink struct {
	cfg     Config
	client  *minio.Client
	records *dataset.Reader
	format  fileformat.Format

	stored []storedPart
	open   *part // nil until a result passes where
	held   int
	err    error // the first failure
}

// A storedPart is how many results a part has, and how many bytes.
type storedPart [2]int64

// A part waits in a temporary file.
type part struct {
	file           *os.File
	stream         *export.Stream // nil for a part of the archive
	results, bytes int
}

// Open returns a Sink for a bucket that has not refused a look. It writes nothing.
func Open(ctx context.Context, cfg Config) (_ *Sink, err error) {
	a := cfg.Address
	s := &Sink{cfg: cfg, format: fileformat.Of(a.Path)}
	if fileformat.IsWARC(a.Path) {
		s.format = fileformat.WARC()
	} else if err := fileformat.Check(a.Path, cfg.Job.Wants(tasks.FormatChunks)); err != nil {
		return nil, sink.Refusef("%v", err)
	}
	s.records, err = dataset.NewReader(cfg.Job, cfg.Where, cfg.Key)
	if err != nil {
		return nil, err
	}
	if len(cfg.State) > 0 {
		if err := json.Unmarshal(cfg.State, &s.stored); err != nil {
			return nil, fmt.Errorf("read the list of stored parts: %w", err)
		}
	}
	s.client, err = minio.New(a.Server.Host, &minio.Options{
		Creds: credentials.NewStaticV4(a.User, a.Password, a.SessionToken), Secure: a.Server.Scheme == "https",
		Region: a.Region, Transport: cfg.Transport, MaxRetries: 2,
	})
	if err != nil {
		return nil, sink.Refusef("%v", err)
	}
	if err := s.look(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// look finds out whether the bucket is there and the key is right. A key that may not list may still write.
func (s *Sink) look(ctx context.Context) error {
	a := s.cfg.Address
	for first := range s.client.ListObjectsIter(ctx, a.Bucket, minio.ListObjectsOptions{Prefix: a.Path + "/", MaxKeys: 1}) {
		switch isDenied := minio.ToErrorResponse(first.Err).Code == minio.AccessDenied; {
		case isDenied && a.User == "":
			return sink.Refusef("it needs a key; write the address like s3://KEY_ID:{{secret:NAME}}@%s/%s", a.Bucket, a.Path)
		case isDenied:
			return nil
		}
		return explain(first.Err)
	}
	return ctx.Err()
}

// explain returns a refusal for an answer that will be the same next time.
func explain(err error) error {
	answer, isAnswer := errors.AsType[minio.ErrorResponse](err)
	if !isAnswer {
		return err
	}
	text := fmt.Sprintf("%.300s (%.60s)", export.PlainLine(answer.Message), export.PlainLine(answer.Code))
	switch status := answer.StatusCode; {
	case status < 300, status >= 500, status == http.StatusRequestTimeout, status == http.StatusConflict,
		status == http.StatusTooManyRequests:
		return errors.New(text)
	case answer.Code == "RequestTimeout", answer.Code == minio.BadDigest, answer.Code == minio.IncompleteBody: // a bad connection
		return errors.New(text)
	}
	return sink.Refusef("%s", text)
}

// Write adds a result to the open part, and stores that if it is full.
func (s *Sink) Write(ctx context.Context, r *tasks.Result) error {
	s.held++
	if s.err == nil && !s.takesArchive() {
		s.err = s.write(ctx, r)
	}
	return s.err
}

func (s *Sink) write(ctx context.Context, r *tasks.Result) error {
	r, err := s.records.Narrow(r)
	if r == nil {
		if s.open == nil && err == nil {
			s.held = 0
		}
		return err
	}
	if err := s.beginPart(); err != nil {
		return err
	}
	if err := s.open.stream.Write(r); err != nil {
		return err
	}
	s.open.results++
	s.open.bytes += sink.Size(r)
	if s.open.results < partResults && s.open.bytes < partBytes {
		return nil
	}
	return s.storePart(ctx)
}

// beginPart opens a part, unless one is open.
func (s *Sink) beginPart() error {
	if s.open != nil {
		return nil
	}
	if len(s.stored) == maxParts {
		return sink.Refusef("the job has more than the limit of %d parts; narrow it with where", maxParts)
	}
	file, err := export.CreatePrivate()
	if err != nil {
		return err
	}
	if s.takesArchive() {
		s.open = &part{file: file}
		return nil
	}
	opts := export.OptionsFor(s.cfg.Job)
	opts.HasRows, opts.InputAsColumns = false, opts.HasRows
	stream, err := export.NewStream(file, s.format.Name, opts)
	if err != nil {
		export.Discard(file)
		return err
	}
	s.open = &part{file: file, stream: stream}
	return nil
}

func (s *Sink) storePart(ctx context.Context) error {
	defer s.dropPart()
	if s.open.stream != nil {
		if err := s.open.stream.Close(); err != nil {
			return err
		}
	}
	size, err := s.open.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	if err := s.put(ctx, s.partKey(len(s.stored)), s.format.MediaType, io.NewSectionReader(s.open.file, 0, size), size); err != nil {
		return err
	}
	s.stored, s.held = append(s.stored, storedPart{int64(s.open.results), size}), 0
	return nil
}

func (s *Sink) dropPart() {
	if s.open == nil {
		return
	}
	if s.open.stream != nil {
		s.open.stream.Release()
	}
	export.Discard(s.open.file)
	s.open = nil
}

// put sends an object in one request, so that a failure leaves nothing behind, as an upload in pieces would.
func (s *Sink) put(ctx context.Context, key, mediaType string, content io.Reader, size int64) error {
	_, err := s.client.PutObject(ctx, s.cfg.Address.Bucket, key, content, size, minio.PutObjectOptions{
		ContentType: mediaType, DisableMultipart: true, SendContentMd5: true, DisableContentSha256: true,
	})
	return explain(err)
}

// folder sorts the runs by time. The id alone would not do, since it may be used again once its job has expired.
func (s *Sink) folder() string {
	name := s.cfg.Submitted.UTC().Format("20060102T150405Z") + "-" + s.cfg.Job.ID
	if s.cfg.Where != "" {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q%q", s.cfg.Where, s.cfg.Key))
		name += fmt.Sprintf("-where-%x", sum[:4])
	}
	return s.cfg.Address.Path + "/" + name + "/"
}

func (s *Sink) partKey(index int) string {
	return fmt.Sprintf("%spart-%05d.%s", s.folder(), index+1, s.format.Name)
}

// Flush stores nothing, since a part that is cut by the clock would end elsewhere the next time.
func (s *Sink) Flush(context.Context) (sink.Progress, error) {
	state, err := json.Marshal(s.stored)
	return sink.Progress{Held: s.held, State: state}, err
}

// Finish stores the last part, and then the manifest. Without a summary it stores neither,
// since they could take the place of whole ones from an earlier delivery of the job.
func (s *Sink) Finish(ctx context.Context, summary *tasks.Summary) error {
	if s.err != nil || summary == nil {
		return s.err
	}
	if s.takesArchive() {
		if err := s.writeArchive(ctx); err != nil {
			return err
		}
	}
	if len(s.stored) == 0 { // a part without results still tells a reader its columns
		if err := s.beginPart(); err != nil {
			return err
		}
	}
	if s.open != nil {
		if err := s.storePart(ctx); err != nil {
			return err
		}
	}
	content, err := json.MarshalIndent(s.manifest(summary), "", "  ")
	if err != nil {
		return err
	}
	return s.put(ctx, s.folder()+manifestName, "application/json", bytes.NewReader(content), int64(len(content)))
}

// Close drops the open part.
func (s *Sink) Close() {
	s.dropPart()
	(&http.Client{Transport: s.cfg.Transport}).CloseIdleConnections()
}
