package warc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/net/http/httpguts"
)

// Records are framed here and not by gowarc, which gives no record before it has buffered all of it, be that a film.

const (
	// maxHeadBytes bounds the fields of a record, and the headers of a response.
	maxHeadBytes = 256 << 10
	// maxUnpackedBytes bounds a file after decompression.
	maxUnpackedBytes = 128 << 30
)

var errNotWARC = errors.New("it is no WARC file, or is packed with something other than gzip; unpack a .wacz, .zip or .zst file first")

// A record is one of a file's, whose block can be read until the next is asked for.
type record struct {
	number int // counted from 1
	fields http.Header
	size   int64
	block  io.Reader
}

// CheckStart returns an error unless a file begins as a WARC file does.
func CheckStart(file io.Reader) error {
	enough := errors.New("enough")
	if err := scan(file, func(*record) error { return enough }); !errors.Is(err, enough) {
		return err
	}
	return nil
}

// scan passes each the records of a file, which may be gzipped as a whole or record by record.
func scan(file io.Reader, each func(*record) error) error {
	in, err := unpack(file)
	if err != nil {
		return explain(err, 1)
	}
	var unpacked int64
	for number := 1; ; number++ {
		r, err := readRecord(in, number)
		switch {
		case errors.Is(err, io.EOF) && number == 1:
			return errors.New("it is empty")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return explain(err, number)
		}
		if r.size > maxUnpackedBytes-unpacked {
			return fmt.Errorf("it unpacks to more than the limit of %d GiB; split it", maxUnpackedBytes>>30)
		}
		unpacked += r.size
		block := &io.LimitedReader{R: in, N: r.size}
		r.block = block
		if err := each(r); err != nil {
			return explain(err, number)
		}
		if _, err := io.CopyN(io.Discard, block, block.N); err != nil {
			return explain(err, number)
		}
	}
}

func unpack(file io.Reader) (*bufio.Reader, error) {
	in := bufio.NewReaderSize(file, maxHeadBytes)
	if magic, _ := in.Peek(2); string(magic) != "\x1f\x8b" {
		return in, nil
	}
	unpacked, err := gzip.NewReader(in)
	return bufio.NewReaderSize(unpacked, maxHeadBytes), err
}

// explain says where a file is at fault, if err is about the file.
func explain(err error, number int) error {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("it is cut short at record %d; get the whole file", number)
	case errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader), errors.As(err, new(flate.CorruptInputError)):
		return fmt.Errorf("it is damaged at record %d: %w", number, err)
	}
	return err
}

// readRecord reads up to a record's block. It returns io.EOF only if the file has ended before the record.
func readRecord(in *bufio.Reader, number int) (*record, error) {
	version, fields, err := readHead(in)
	const magic = "WARC/"
	isRecord := strings.HasPrefix(strings.TrimPrefix(version, "\uFEFF"), magic)
	isCutInMagic := err != nil && version == magic[:min(len(version), len(magic))]
	switch {
	case version == "" || isCutInMagic:
		return nil, err
	case !isRecord && number == 1:
		return nil, errNotWARC
	case !isRecord:
		return nil, fmt.Errorf("it is damaged: record %d does not end where its Content-Length says, "+
			"as happens when a file is saved or sent as text", number-1)
	case err != nil:
		return nil, err
	}
	size, err := strconv.ParseInt(fields.Get("Content-Length"), 10, 64)
	if err != nil || size < 0 {
		return nil, fmt.Errorf("it is damaged: record %d has no valid Content-Length", number)
	}
	return &record{number: number, fields: fields, size: size}, nil
}

// readHead reads a first line and the fields after it, up to an empty line. It passes over a line that is no field,
// as a browser does. It returns io.EOF if there is nothing but empty lines, and io.ErrUnexpectedEOF for a part of a head.
func readHead(in *bufio.Reader) (first string, fields http.Header, _ error) {
	fields = http.Header{}
	var last []string // the values of the field before
	for size := 0; size < maxHeadBytes; {
		raw, err := in.ReadSlice('\n')
		size += len(raw)
		line := string(bytes.TrimSpace(raw))
		name, value, isField := strings.Cut(line, ":")
		switch {
		case first == "":
			first = line
		case line == "" && err == nil:
			return first, fields, nil
		case line != "" && (raw[0] == ' ' || raw[0] == '\t') && last != nil:
			last[len(last)-1] += " " + line
		case isField && httpguts.ValidHeaderFieldName(name):
			fields.Add(name, strings.TrimSpace(value))
			last = fields.Values(name)
		}
		if errors.Is(err, io.EOF) && first != "" {
			err = io.ErrUnexpectedEOF
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return first, fields, err
		}
	}
	return first, fields, fmt.Errorf("it is damaged, or has headers over the limit of %d KiB", maxHeadBytes>>10)
}
