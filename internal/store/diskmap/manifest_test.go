package diskmap

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// roundOf returns the last round that a Map has, and checks that it has all those before it.
func roundOf(t *testing.T, m *Map) int {
	t.Helper()
	value, _, err := m.Get([]byte("round"))
	testkit.Check(t, err)
	last, _ := strconv.Atoi(string(value))
	for round := 1; round <= last; round++ {
		_, found, err := m.Get(fmt.Append(nil, "key ", round))
		testkit.Equal(t, fmt.Sprint("round ", round, " of ", last), []any{found, err}, []any{true, nil})
	}
	return last
}

func applyRound(t *testing.T, m *Map, round int) {
	t.Helper()
	var batch Batch
	batch.Set([]byte("round"), fmt.Append(nil, round))
	batch.Set(fmt.Append(nil, "key ", round), nil)
	testkit.Check(t, m.Apply(t.Context(), &batch))
}

// newFillingMap returns a Map whose disk, while isFull is set, has room for its tables and none for its manifest.
func newFillingMap(t *testing.T, isFull *atomic.Bool) *Map {
	t.Helper()
	m := New(t.TempDir(), slog.New(slog.DiscardHandler))
	m.files.FS = errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
		takesRoom := op.Kind == errorfs.OpCreate || op.Kind == errorfs.OpFileWrite
		if isFull.Load() && takesRoom && strings.Contains(filepath.Base(op.Path), "MANIFEST") {
			return syscall.ENOSPC
		}
		return nil
	}))
	t.Cleanup(m.Close)
	return m
}

func TestAMapGoesOnThoughItsManifestCannotBeWritten(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		var isFull atomic.Bool
		m, random := newFillingMap(t, &isFull), rand.New(rand.NewPCG(seed, 0))
		rounds := 2 + random.IntN(50)
		for round := 1; round <= rounds; round++ {
			applyRound(t, m, round)
			isFull.Store(random.IntN(4) == 0)
		}
		testkit.Equal(t, "while it is open", roundOf(t, m), rounds)
		m.Close()

		// What is left is refused, or is whole as of some round.
		if again, err := Open(m.Dir(), m.log); err == nil {
			roundOf(t, again)
			again.Close()
		}
	}
}

func TestAMapIsFrozenOnlyWithAWholeManifest(t *testing.T) {
	t.Parallel()
	var isFull atomic.Bool
	m, copyDir := newFillingMap(t, &isFull), t.TempDir()
	keep := func(dir string) error { return os.CopyFS(copyDir, os.DirFS(dir)) }
	applyRound(t, m, 1)
	isFull.Store(true)
	applyRound(t, m, 2)
	isFull.Store(false)
	testkit.Fails(t, m.Freeze(keep), "no space")

	round := 2
	for ; round < 200 && m.Freeze(keep) != nil; round++ {
		applyRound(t, m, round+1)
	}
	copied := testkit.Must(Open(copyDir, m.log))
	defer copied.Close()
	testkit.Equal(t, "the copy, once the manifest has been replaced", roundOf(t, copied), round)
}
