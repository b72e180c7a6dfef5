package diskmap_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/trawlfleet/trawl/internal/store/diskmap"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func entriesOf(m *diskmap.Map) map[string]string {
	entries := map[string]string{}
	for from := []byte("k"); ; {
		key, value, err := m.First(from, []byte("l"))
		if key == nil || err != nil {
			return entries
		}
		entries[string(key)] = string(value)
		from = slices.Concat(key, []byte{0})
	}
}

func TestAMapAndItsFrozenCopyAgreeWithAPlainOne(t *testing.T) {
	t.Parallel()
	log, random := slog.New(slog.DiscardHandler), rand.New(rand.NewPCG(1, 2))
	m, want := diskmap.New(filepath.Join(t.TempDir(), "map"), log), map[string]string{}
	defer m.Close()
	for round := range 12 {
		var batch diskmap.Batch
		for i := range 60 {
			key := fmt.Sprint("k", random.IntN(80))
			if random.IntN(3) == 0 {
				batch.Delete([]byte(key))
				delete(want, key)
				continue
			}
			want[key] = []string{"", fmt.Sprint(round, " ", i)}[random.IntN(2)]
			batch.Set([]byte(key), []byte(want[key]))
		}
		testkit.Check(t, m.Apply(t.Context(), &batch))
		testkit.Equal(t, "entries", entriesOf(m), want)
	}
	for _, key := range append(slices.Collect(maps.Keys(want)), "missing") {
		value, found, err := m.Get([]byte(key))
		testkit.Equal(t, key, []any{string(value), found, err}, []any{want[key], key != "missing", nil})
	}

	copyDir := filepath.Join(t.TempDir(), "copy")
	testkit.Check(t, m.Freeze(func(dir string) error { return os.CopyFS(copyDir, os.DirFS(dir)) }))
	copied := testkit.Must(diskmap.Open(copyDir, log))
	defer copied.Close()
	testkit.Equal(t, "the copy's entries", entriesOf(copied), want)
}

func TestADamagedTableIsAnError(t *testing.T) {
	t.Parallel()
	dir, log := t.TempDir(), slog.New(slog.DiscardHandler)
	m := diskmap.New(dir, log)
	var batch diskmap.Batch
	batch.Set([]byte("key"), []byte("a value that will be damaged"))
	testkit.Check(t, m.Apply(t.Context(), &batch))
	m.Close()
	table := testkit.Must(filepath.Glob(filepath.Join(dir, "*.sst")))[0]
	testkit.Check(t, os.WriteFile(table, bytes.ReplaceAll(testkit.Must(os.ReadFile(table)), []byte("will"), []byte("WILL")), 0o600))

	m = testkit.Must(diskmap.Open(dir, log))
	defer m.Close()
	_, _, err := m.Get([]byte("key"))
	testkit.Fails(t, err, "checksum")
}

func TestAMapThatIsNeverWrittenMakesNoFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	m := diskmap.New(filepath.Join(dir, "map"), slog.New(slog.DiscardHandler))
	testkit.Equal(t, "entries", entriesOf(m), map[string]string{})
	m.Close()
	testkit.Equal(t, "files", len(testkit.Must(os.ReadDir(dir))), 0)
}
