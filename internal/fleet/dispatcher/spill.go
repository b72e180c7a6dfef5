package dispatcher

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"

	"github.com/klauspost/compress/s2"

	"github.com/trawlfleet/trawl/internal/store/diskmap"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

// The first bytes of a job's keys on disk. Its [store.Index] has other ones.
const (
	// diskKeyState has all else, with the place in the journal that the disk is at.
	// It sorts first, so that no other key shares a block with its large value.
	diskKeyState = 'a'
	diskKeySeen  = 's' // + a task's id: the key of the chunk that the task was written to, if any
	diskKeyChunk = 'q' // + a line's or a list's number and a position: some tasks or links
	diskKeyMark  = 'm' // + a mark's name
)

// maxRemembered bounds the ids that are known to be on disk without reading it.
const maxRemembered = 100_000

// A spill is what a large job has on disk. The disk changes only when the job is saved, and then all at once.
// Between two saves, memory has the difference.
type spill struct {
	// after is the number of links from which the job is large.
	after int
	disk  *diskmap.Map
	// err is the first read that has failed. The job is wrong from then on, and must write nothing.
	err error

	// links counts the job's tasks and postponed links. work counts those and its changes, and so measures its journal.
	links, work int
	saveAt      int // the work at which it is saved next

	newIDs     []taskID          // since the last save
	newMarks   map[string]string // likewise
	taken      map[string]bool   // the keys of the chunks that have been loaded since
	remembered map[taskID]bool
	lastNumber uint32 // of a line or a list
}

func newSpill(after int, disk *diskmap.Map) spill {
	return spill{
		after: after, disk: disk, saveAt: workPerSave * after,
		newMarks: map[string]string{}, taken: map[string]bool{}, remembered: map[taskID]bool{},
	}
}

func (s *spill) isLarge() bool { return s.links > s.after }

func (s *spill) get(key []byte) (value []byte, found bool) {
	value, found, err := s.disk.Get(key)
	s.err = cmp.Or(s.err, err)
	return value, found
}

func seenKey(id taskID) []byte { return binary.BigEndian.AppendUint64([]byte{diskKeySeen}, uint64(id)) }

func chunkKey(number, position uint32) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte{diskKeyChunk}, number), position)
}

func splitChunkKey(key []byte) (number, position uint32) {
	return binary.BigEndian.Uint32(key[1:]), binary.BigEndian.Uint32(key[5:])
}

// encodeSaved compresses a value, which the disk does not, since most of what it has are digests.
func encodeSaved(v any) ([]byte, error) {
	data, err := json.Marshal(v)
	return s2.Encode(nil, data), err
}

func decodeSaved(value []byte, v any) error {
	data, err := s2.Decode(nil, value)
	if err != nil {
		return err
	}
	return streams.Unmarshal(data, v)
}

// take decodes a chunk, which counts as gone from the disk from now on.
func (s *spill) take(key, value []byte) (chunk []savedTask) {
	s.taken[string(key)] = true
	if err := decodeSaved(value, &chunk); err != nil {
		s.err = cmp.Or(s.err, fmt.Errorf("read the chunk %x: %w", key, err))
	}
	return chunk
}

// mark stores a value, which must not be empty, under a name.
func (s *spill) mark(name, value string) { s.newMarks[name] = value }

// markOf returns the value that has been stored under a name, or "".
func (s *spill) markOf(name string) string {
	if value, ok := s.newMarks[name]; ok || s.disk.IsEmpty() {
		return value
	}
	value, _ := s.get(append([]byte{diskKeyMark}, name...))
	return string(value)
}

// see notes a new id, with its task if that is open.
func (j *job) see(id taskID, t *task) {
	j.tasks[id] = t
	j.seen++
	j.spill.newIDs = append(j.spill.newIDs, id)
}

// hasSeen reports whether the job has had a task with an id, or has set the id aside.
func (j *job) hasSeen(id taskID) bool {
	s := &j.spill
	if _, inMemory := j.tasks[id]; inMemory || s.disk.IsEmpty() {
		return inMemory
	}
	if s.remembered[id] {
		return true
	}
	_, found := s.get(seenKey(id))
	if found {
		if len(s.remembered) == maxRemembered {
			clear(s.remembered)
		}
		s.remembered[id] = true
	}
	return found
}

// task returns the open task with an id, or nil. It loads one that waits on disk, with the rest of its chunk.
func (j *job) task(id taskID) *task {
	s := &j.spill
	if t, inMemory := j.tasks[id]; inMemory || s.disk.IsEmpty() {
		return t
	}
	key, _ := s.get(seenKey(id))
	if len(key) == 0 || s.taken[string(key)] {
		return nil
	}
	if value, found := s.get(key); found {
		number, _ := splitChunkKey(key)
		line := j.lines.byNumber[number]
		for _, t := range j.loadChunk(line, key, value) {
			line.push(t)
		}
	}
	return j.tasks[id]
}
