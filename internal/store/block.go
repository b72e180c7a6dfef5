package store

import (
	"encoding/binary"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// A block is some messages of one topic, compressed together with zstd. Before that, each message is:
// its sequence number, its time in nanoseconds, its subject, its number of headers, a name and a value
// for each of those, and its data. A number is a uvarint, and a text has its length first. This is a stored format.

// appendMessage leaves out the server's own headers, which mattered only for the write.
func appendMessage(data []byte, msg *logged) []byte {
	data = binary.AppendUvarint(data, msg.Sequence)
	data = binary.AppendUvarint(data, uint64(msg.Time.UnixNano()))
	data = appendText(data, msg.Subject)
	names := make([]string, 0, 8)
	for name := range msg.Header {
		if !strings.HasPrefix(name, "Nats-") {
			names = append(names, name)
		}
	}
	data = binary.AppendUvarint(data, uint64(len(names)))
	for _, name := range names {
		data = appendText(appendText(data, name), msg.Header.Get(name))
	}
	return appendText(data, msg.Data)
}

func appendText[T string | []byte](data []byte, text T) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}

var errDamagedBlock = errors.New("a block is damaged")

// parseBlock returns messages whose data is part of the block's.
func parseBlock(data []byte) (messages []*logged, _ error) {
	r := &blockReader{rest: data}
	for len(r.rest) > 0 {
		msg := &logged{Header: nats.Header{}}
		msg.Sequence = r.number()
		msg.Time = time.Unix(0, int64(r.number()))
		msg.Subject = string(r.text())
		for headers := r.number(); headers > 0 && r.err == nil; headers-- {
			name := string(r.text())
			msg.Header.Set(name, string(r.text()))
		}
		msg.Data = r.text()
		messages = append(messages, msg)
	}
	return messages, r.err
}

// A blockReader has nothing left once it has failed.
type blockReader struct {
	rest []byte
	err  error
}

func (r *blockReader) number() uint64 {
	number, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.rest, r.err = nil, errDamagedBlock
		return 0
	}
	r.rest = r.rest[size:]
	return number
}

func (r *blockReader) text() (text []byte) {
	size := r.number()
	if size > uint64(len(r.rest)) {
		r.rest, r.err = nil, errDamagedBlock
		return nil
	}
	text, r.rest = r.rest[:size:size], r.rest[size:]
	return text
}
