package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	logStream   = "TRAWL_LOG"
	readyStream = "TRAWL_READY"
	stateBucket = "TRAWL_STATE"
	shelfBucket = "TRAWL_SHELF"
	blobBucket  = "TRAWL_BLOBS"

	stateStream = "KV_" + stateBucket
	blobStream  = "OBJ_" + blobBucket

	shelfHistory = 8 // revisions of each document

	formatKey = "trawl.format"
	format    = "1" // of everything in the stores
)

// A topic is the second token of a subject, and says what the message is.
type topic string

const (
	topicSubmit     topic = "submit"     // a submission
	topicVerdict    topic = "verdict"    // .<receipt>: what became of it
	topicJob        topic = "job"        // .<job>: the job as workers run it
	topicJournal    topic = "journal"    // .<job>: the dispatcher's decisions
	topicHalt       topic = "halt"       // .<job>: an order to stop
	topicPage       topic = "page"       // .<job>.<task>: a page that a mapper handed on, or kept for an audit
	topicStep       topic = "step"       // .<job>.<task>.<stage>: links, and hand-offs
	topicOut        topic = "out"        // .<job>.<task>: a result, or the summary; alone republished
	topicCheckpoint topic = "checkpoint" // how far the dispatcher has read
	topicReady      topic = "ready"      // .<role>.<job>.<task>.<stage>: a ticket, in TRAWL_READY
	topicLive       topic = "live"       // .<screen|input>.<job>.<ask>: a take-over, in no stream
)

func (t topic) subject(tokens ...string) string {
	return strings.Join(append([]string{"trawl", string(t)}, tokens...), ".")
}

// splitSubject returns the topic of a subject and the tokens after it. It pads
// them, so that a stray message with too few is merely one about no known job.
func splitSubject(subject string) (topic, []string) {
	tokens := append(strings.Split(subject, "."), "", "", "", "", "")
	return topic(tokens[1]), tokens[2:]
}

func itoa(n uint64) string { return strconv.FormatUint(n, 10) }

// stores holds handles, which name their store and so outlive a server's restart.
type stores struct {
	log, ready, chunks jetstream.Stream
	state, shelves     jetstream.KeyValue
	blobs              jetstream.ObjectStore
	consumers          map[Role]jetstream.Consumer
}

// setUp creates what is missing. What exists is left as the operator tuned it,
// unless it has too few replicas. A consumer has as many as its stream.
func (q *Queue) setUp(ctx context.Context) (s stores, err error) {
	defer func() {
		if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) {
			err = fmt.Errorf("%w: the server must run with JetStream (nats-server -js)", err)
		}
	}()
	if s.log, err = q.ensureStream(ctx, logConfig()); err != nil {
		return s, err
	}
	if s.ready, err = q.ensureStream(ctx, q.readyConfig()); err != nil {
		return s, err
	}
	if s.state, err = q.ensureBucket(ctx, stateBucket, 1); err != nil {
		return s, err
	}
	if s.shelves, err = q.ensureBucket(ctx, shelfBucket, shelfHistory); err != nil {
		return s, err
	}
	if s.chunks, err = q.ensureStream(ctx, blobsConfig()); err != nil {
		return s, err
	}
	if s.blobs, err = q.js.ObjectStore(ctx, blobBucket); err != nil {
		return s, fmt.Errorf("open %s: %w", blobBucket, err)
	}
	s.consumers = map[Role]jetstream.Consumer{}
	for _, role := range Roles() {
		if s.consumers[role], err = s.ready.Consumer(ctx, string(role)); errors.Is(err, jetstream.ErrConsumerNotFound) {
			s.consumers[role], err = s.ready.CreateConsumer(ctx, q.consumerConfig(role))
		}
		if err != nil {
			return s, fmt.Errorf("open the %s consumer: %w", role, err)
		}
	}
	return s, nil
}

func (q *Queue) ensureStream(ctx context.Context, cfg jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := q.js.Stream(ctx, cfg.Name)
	if err == nil {
		err = checkFormat(stream.CachedInfo().Config)
	}
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		cfg.Replicas, cfg.Metadata = q.cfg.Replicas, map[string]string{formatKey: format}
		stream, err = q.js.CreateStream(ctx, cfg)
	case err == nil && stream.CachedInfo().Config.Replicas < q.cfg.Replicas:
		// Perhaps a client came first, which knows nothing of replicas.
		cfg = stream.CachedInfo().Config
		cfg.Replicas = q.cfg.Replicas
		stream, err = q.js.UpdateStream(ctx, cfg)
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", cfg.Name, err)
	}
	return stream, nil
}

// ensureBucket and blobsConfig describe the streams that the client library
// would, but without direct reads. Any replica may answer those, and one that
// lags would deny a value or an object that has just been stored.
func (q *Queue) ensureBucket(ctx context.Context, name string, history int64) (jetstream.KeyValue, error) {
	_, err := q.ensureStream(ctx, jetstream.StreamConfig{
		Name: "KV_" + name, Subjects: []string{"$KV." + name + ".>"},
		MaxMsgsPerSubject: history, Discard: jetstream.DiscardNew, AllowRollup: true, DenyDelete: true,
	})
	if err != nil {
		return nil, err
	}
	kv, err := q.js.KeyValue(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", name, err)
	}
	return kv, nil
}

func blobsConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: blobStream, Subjects: []string{"$O." + blobBucket + ".C.>", "$O." + blobBucket + ".M.>"},
		Discard: jetstream.DiscardNew, AllowRollup: true,
	}
}

func logConfig() jetstream.StreamConfig {
	// One by one, since trawl.> would take in what the stream republishes.
	subjects := []string{tasks.SubmitSubject, topicCheckpoint.subject()}
	for _, t := range []topic{topicVerdict, topicJob, topicJournal, topicHalt, topicPage, topicStep, topicOut} {
		subjects = append(subjects, t.subject(">"))
	}
	return jetstream.StreamConfig{
		Name:     logStream,
		Subjects: subjects,
		Discard:  jetstream.DiscardNew,
		// Users hear this, and not the writes themselves, among which are rejected duplicates.
		RePublish: &jetstream.RePublish{Source: topicOut.subject(">"), Destination: "trawl.results.>"},
	}
}

func (q *Queue) readyConfig() jetstream.StreamConfig {
	cfg := jetstream.StreamConfig{Name: readyStream, Subjects: []string{topicReady.subject(">")}, Retention: jetstream.WorkQueuePolicy}
	if q.cfg.Ephemeral {
		cfg.Storage = jetstream.MemoryStorage
	}
	return cfg
}

func (q *Queue) consumerConfig(role Role) jetstream.ConsumerConfig {
	return jetstream.ConsumerConfig{
		Durable:       string(role),
		FilterSubject: topicReady.subject(string(role), ">"),
		AckWait:       q.cfg.AckWait,
		MaxDeliver:    -1, // a limit would strand the task; workers count deliveries and write a result
		MaxAckPending: -1,
		MaxWaiting:    1 << 16, // one pull for each free slot in the fleet
	}
}

var errFormat = errors.New("upgrade Trawl")

// checkFormat takes a stream without a version, which an operator has made, for one of ours.
func checkFormat(cfg jetstream.StreamConfig) error {
	if found := cmp.Or(cfg.Metadata[formatKey], format); found != format {
		return fmt.Errorf("it is in format %q, and this version of Trawl reads format %q; %w", found, format, errFormat)
	}
	return nil
}
