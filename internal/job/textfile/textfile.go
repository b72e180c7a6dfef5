// Package textfile owns reading text as editors really save it.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"unicode/utf8"
)

// Decode returns data as UTF-8 without a byte order mark. It reads UTF-16 too,
// and refuses other encodings, which it could only guess at.
func Decode(data []byte) ([]byte, error) {
	data = FromUTF16(data)
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("not UTF-8 text at line %d; save it as UTF-8", number)
		}
	}
	return data, nil
}

// Read decodes what r holds, which may be at most limit bytes.
func Read(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(data) > limit {
		return nil, fmt.Errorf("larger than the limit of %d KiB", limit>>10)
	}
	return Decode(data)
}

// ReadFile is Read for the file at path.
func ReadFile(path string, limit int) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := Read(f, limit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}
