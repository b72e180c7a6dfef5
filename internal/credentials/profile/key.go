package profile

import (
	"bytes"
	"compress/flate"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/gofrs/flock"

	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// minKeyLength keeps out passwords, which HKDF would do nothing to protect from guessing.
const minKeyLength = 32

// Keys seal profiles with the first key, and open them with any.
type Keys []key

type key struct {
	id   string
	aead cipher.AEAD
}

// ParseKeys reads keys that are separated by commas or white space.
func ParseKeys(text string) (keys Keys, err error) {
	secrets := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if len(secrets) == 0 || slices.ContainsFunc(secrets, func(s string) bool { return len(s) < minKeyLength }) {
		return nil, fmt.Errorf("a key must be at least %d random characters without spaces; "+
			"make one with: openssl rand -base64 32", minKeyLength)
	}
	for _, secret := range secrets {
		const size, idSize = 32, 6
		derived, err := hkdf.Key(sha256.New, []byte(secret), nil, "trawl profile", size+idSize)
		if err != nil {
			return nil, err
		}
		block, err := aes.NewCipher(derived[:size])
		if err != nil {
			return nil, err
		}
		aead, err := cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key{hex.EncodeToString(derived[size:]), aead})
	}
	return keys, nil
}

// readKeys reads the keys in a file.
func readKeys(path string) (Keys, error) {
	const limit = 64 << 10
	data, err := textfile.ReadFile(path, limit)
	if err != nil {
		return nil, err
	}
	keys, err := ParseKeys(string(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return keys, nil
}

// ReadOrMakeKeys is readKeys, but first makes a missing file, which only its owner can read.
func ReadOrMakeKeys(path string) (Keys, error) {
	if keys, err := readKeys(path); !errors.Is(err, fs.ErrNotExist) {
		return keys, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := docstore.ReplaceFile(path, []byte(rand.Text()+rand.Text()+"\n")); err != nil {
			return nil, err
		}
	}
	return readKeys(path)
}

// seal puts state into d, whose Info must be final but for the counts.
func (keys Keys) seal(d *document, state browserfleet.State) error {
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestSpeed) // the level is valid
	if err := errors.Join(json.NewEncoder(w).Encode(state), w.Close()); err != nil {
		return err
	}
	d.Format, d.Cookies, d.Items = fileFormat, len(state.Cookies), len(state.Items)
	d.KeyID, d.Sealed = keys[0].id, keys[0].aead.Seal(nil, nil, packed.Bytes(), d.header())
	return nil
}

func (keys Keys) open(d *document) (state browserfleet.State, err error) {
	if d.Sealed == nil {
		return state, nil
	}
	i := slices.IndexFunc(keys, func(k key) bool { return k.id == d.KeyID })
	if i < 0 {
		return state, unusable("the profile %s was sealed with another key; "+
			"give every worker and command the same TRAWL_PROFILE_KEY, or remove it and sign in again", d.Name)
	}
	packed, err := keys[i].aead.Open(nil, nil, d.Sealed, d.header())
	if err != nil || json.NewDecoder(flate.NewReader(bytes.NewReader(packed))).Decode(&state) != nil {
		return browserfleet.State{}, errDamaged(d.Name)
	}
	return state, nil
}
