package streams

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// The names of the streams and buckets.
const (
	LogStream           = "TRAWL_LOG"
	ReadyStream         = "TRAWL_READY"
	StateBucketName     = "TRAWL_STATE"
	documentsBucketName = "TRAWL_SHELF"
	BlobBucketName      = "TRAWL_BLOBS"

	StateStream = "KV_" + StateBucketName
	BlobStream  = "OBJ_" + BlobBucketName

	documentHistory = 8 // revisions of each document
)

// A Topic is the second token of a subject, and says what the message is.
type Topic string

// The topics, each with the tokens that follow it.
const (
	TopicSubmit     Topic = "submit"     // a submission
	TopicVerdict    Topic = "verdict"    // .<receipt>: what became of it
	TopicJob        Topic = "job"        // .<job>: the job as workers run it
	TopicJournal    Topic = "journal"    // .<job>: the dispatcher's decisions
	TopicHalt       Topic = "halt"       // .<job>: an order to stop
	TopicPage       Topic = "page"       // .<job>.<task>: a page that was handed on or kept; .<job>.<name>: what tasks share
	TopicStep       Topic = "step"       // .<job>.<task>.<stage>: links, and hand-offs
	TopicOut        Topic = "out"        // .<job>.<task>: a result, or the summary; alone republished
	TopicFold       Topic = "fold"       // .<job>.<name>: what describes a large job's segments and its snapshot
	TopicPart       Topic = "part"       // .<job>.<name>: what a job's shards tell its readers and one another
	TopicPeer       Topic = "peer"       // .<job>: one shard's question to another about URLs, or the answer
	TopicCheckpoint Topic = "checkpoint" // how far the dispatcher has read
	TopicReady      Topic = "ready"      // .<role>.<job>.<task>.<stage>, and any shard but 0: a ticket, in TRAWL_READY
	TopicLookup     Topic = "lookup"     // .<shard>: a request for where a folded message is, in no stream
	TopicPresence   Topic = "presence"   // a dispatcher's sign of life, in no stream
	TopicLive       Topic = "live"       // .<screen|input>.<job>.<ask>: a take-over, in no stream
)

// AnyTopic stands for every topic in a filter.
const AnyTopic Topic = "*"

// Subject returns the subject of this topic with some tokens after it.
func (t Topic) Subject(tokens ...string) string {
	return strings.Join(append([]string{"trawl", string(t)}, tokens...), ".")
}

// SplitSubject returns the topic of a subject and the tokens after it. It pads
// them, so that a stray message with too few is merely one about no known job.
func SplitSubject(subject string) (Topic, []string) {
	tokens := append(strings.Split(WithoutShard(subject), "."), "", "", "", "", "")
	return Topic(tokens[1]), tokens[2:]
}

// FormatReceipt returns a receipt as a token of a subject.
func FormatReceipt(n uint64) string { return strconv.FormatUint(n, 10) }

// handles has the client's handle for each stream, bucket and consumer. They hold only names, and so outlive a server's restart.
type handles struct {
	Log, Ready, Chunks jetstream.Stream // Log is that of shard 0
	State, Documents   jetstream.KeyValue
	Blobs              jetstream.ObjectStore
	Consumers          map[message.Role]jetstream.Consumer
}

// setUp creates what is missing. What exists is left as the operator tuned it,
// unless it has too few replicas. A consumer has as many as its stream.
func (c *Conn) setUp(ctx context.Context) (s handles, err error) {
	defer func() {
		if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) {
			err = fmt.Errorf("%w: the server must run with JetStream (nats-server -js)", err)
		}
	}()
	s.Log, err = c.ensureStream(ctx, c.Shard(0).logConfig())
	if err != nil {
		return s, err
	}
	s.Ready, err = c.ensureStream(ctx, c.readyConfig())
	if err != nil {
		return s, err
	}
	s.State, err = c.ensureBucket(ctx, StateBucketName, 1)
	if err != nil {
		return s, err
	}
	s.Documents, err = c.ensureBucket(ctx, documentsBucketName, documentHistory)
	if err != nil {
		return s, err
	}
	s.Chunks, err = c.ensureStream(ctx, blobsConfig())
	if err != nil {
		return s, err
	}
	s.Blobs, err = c.JetStream.ObjectStore(ctx, BlobBucketName)
	if err != nil {
		return s, fmt.Errorf("open %s: %w", BlobBucketName, err)
	}
	s.Consumers = map[message.Role]jetstream.Consumer{}
	for _, role := range message.Roles() {
		s.Consumers[role], err = s.Ready.Consumer(ctx, string(role))
		if errors.Is(err, jetstream.ErrConsumerNotFound) {
			s.Consumers[role], err = s.Ready.CreateConsumer(ctx, c.consumerConfig(role))
		}
		if err != nil {
			return s, fmt.Errorf("open the %s consumer: %w", role, err)
		}
	}
	return s, c.checkPayload() // last, since an account's own limit is told after the greeting
}

func (c *Conn) ensureStream(ctx context.Context, cfg jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := c.JetStream.Stream(ctx, cfg.Name)
	if err == nil {
		err = checkFormat(stream.CachedInfo().Config)
	}
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		if cfg.MaxMsgsPerSubject == 0 && cfg.Storage == jetstream.FileStorage {
			// No subject gets near this. With any such limit the server halves its blocks, of which it keeps a dozen in memory.
			cfg.MaxMsgsPerSubject = math.MaxInt64
		}
		cfg.Replicas, cfg.Metadata = c.cfg.Replicas, map[string]string{formatKey: formatOf(cfg.Name)}
		stream, err = c.createStream(ctx, cfg)
	case err == nil && stream.CachedInfo().Config.Replicas < c.cfg.Replicas:
		// Perhaps a client came first, which knows nothing of replicas.
		cfg = stream.CachedInfo().Config
		cfg.Replicas = c.cfg.Replicas
		stream, err = c.JetStream.UpdateStream(ctx, cfg)
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", cfg.Name, err)
	}
	return stream, nil
}

// ensureBucket and blobsConfig describe the streams that the client library
// would, but without direct reads. Any replica may answer those, and one that
// lags would deny a value or an object that has just been stored.
func (c *Conn) ensureBucket(ctx context.Context, name string, history int64) (jetstream.KeyValue, error) {
	_, err := c.ensureStream(ctx, jetstream.StreamConfig{
		Name: "KV_" + name, Subjects: []string{"$KV." + name + ".>"},
		MaxMsgsPerSubject: history, Discard: jetstream.DiscardNew, AllowRollup: true, DenyDelete: true,
	})
	if err != nil {
		return nil, err
	}
	kv, err := c.JetStream.KeyValue(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", name, err)
	}
	return kv, nil
}

func blobsConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: BlobStream, Subjects: []string{"$O." + BlobBucketName + ".C.>", "$O." + BlobBucketName + ".M.>"},
		Discard: jetstream.DiscardNew, AllowRollup: true,
	}
}

func (c *Conn) logConfig() jetstream.StreamConfig {
	subjects := []string{c.InShard(subjectPrefix + ">")}
	if c.shard == 0 { // one by one, since trawl.> would take in what the stream republishes
		subjects = []string{tasks.SubmitSubject, TopicCheckpoint.Subject()}
		for _, t := range []Topic{
			TopicVerdict, TopicJob, TopicJournal, TopicHalt, TopicPage, TopicStep, TopicOut, TopicFold, TopicPart, TopicPeer,
		} {
			subjects = append(subjects, t.Subject(">"))
		}
	}
	return jetstream.StreamConfig{
		Name:     c.LogName(),
		Subjects: subjects,
		Discard:  jetstream.DiscardNew,
		// Users hear this, and not the writes themselves, among which are rejected duplicates.
		RePublish: &jetstream.RePublish{Source: c.InShard(TopicOut.Subject(">")), Destination: "trawl.results.>"},
	}
}

func (c *Conn) readyConfig() jetstream.StreamConfig {
	cfg := jetstream.StreamConfig{Name: ReadyStream, Subjects: []string{TopicReady.Subject(">")}, Retention: jetstream.WorkQueuePolicy}
	if c.cfg.Ephemeral {
		cfg.Storage = jetstream.MemoryStorage
	}
	return cfg
}

func (c *Conn) consumerConfig(role message.Role) jetstream.ConsumerConfig {
	return jetstream.ConsumerConfig{
		Durable:       string(role),
		FilterSubject: TopicReady.Subject(string(role), ">"),
		AckWait:       c.cfg.AckWait,
		MaxDeliver:    -1, // a limit would strand the task; workers count deliveries and write a result
		MaxAckPending: -1,
		MaxWaiting:    1 << 16, // one pull for each free slot in the fleet
	}
}
