package store

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/store/streams"
)

// A site's cookies pass through steps, tickets and the journal, which outlast their job. They are
// sealed with a key of the job's own, and to erase that key is to erase them all.

// keySubject is not among the job's own subjects, so that the key is never folded into a segment. No id has a tilde.
func keySubject(job string) string { return streams.TopicPage.Subject("~key", job) }

const keyBytes = 32

// A Sealer encrypts what must not outlast a job. It is safe for concurrent use.
type Sealer struct {
	aead    cipher.AEAD
	nameKey []byte
}

// Sealer returns a job's Sealer. The first call makes its key.
func (j *Jobs) Sealer(ctx context.Context, job string) (*Sealer, error) {
	fresh := make([]byte, 2*keyBytes)
	_, _ = rand.Read(fresh) // it never fails
	if _, err := j.conn.WriteOnce(ctx, keySubject(job), fresh); err != nil {
		return nil, err
	}
	key, err := streams.Read[[]byte](ctx, j.conn, keySubject(job))
	if err != nil {
		return nil, err
	}
	if key == nil || len(*key) != len(fresh) {
		return nil, fmt.Errorf("the key of the job %s is gone", job)
	}
	block, err := aes.NewCipher((*key)[:keyBytes])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Sealer{aead, (*key)[keyBytes:]}, err
}

// EraseKey overwrites a job's key, if it has one.
func (j *Jobs) EraseKey(ctx context.Context, job string) error {
	return j.conn.Do(ctx, func() error {
		stored, err := j.conn.Log.GetLastMsgForSubject(ctx, keySubject(job))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		return j.conn.Log.SecureDeleteMsg(ctx, stored.Sequence)
	})
}

// Seal returns v as encrypted JSON.
func (s *Sealer) Seal(v any) ([]byte, error) {
	plain, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return s.aead.Seal(nil, nil, plain, nil), nil
}

// Open decodes into v what Seal has returned, and reports whether it could.
func (s *Sealer) Open(sealed []byte, v any) bool {
	plain, err := s.aead.Open(nil, nil, sealed, nil)
	return err == nil && streams.Unmarshal(plain, v) == nil
}

// Name returns an id for a text, from which the text cannot be told.
func (s *Sealer) Name(text string) string {
	mac := hmac.New(sha256.New, s.nameKey)
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil)[:8])
}
