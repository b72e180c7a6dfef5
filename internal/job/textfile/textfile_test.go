package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

func toUTF16(text string, order binary.AppendByteOrder) (data []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

func TestDecodeReadsEveryFormOfUnicode(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"url", `{"a":1}`, "\r\n", "café", "a 一丁", "go 😀"}
	for range 500 {
		var text string
		for range 1 + rng.IntN(20) {
			text += pieces[rng.IntN(len(pieces))]
		}
		for _, mark := range []string{"", "\uFEFF"} {
			for _, data := range [][]byte{[]byte(mark + text), toUTF16(mark+text, binary.LittleEndian), toUTF16(mark+text, binary.BigEndian)} {
				if got, err := Decode(data); err != nil || string(got) != text {
					t.Fatalf("Decode(%q) = %q, %v; want %q", data, got, err, text)
				}
			}
		}
	}
}

func TestDecodeRefusesOtherEncodings(t *testing.T) {
	t.Parallel()
	for data, want := range map[string]string{
		"a\ncaf\xe9\n":                  "line 2",
		"one\ntwo\nthr\x00ee":           "line 3",
		"a\x00\x00\x00b\x00\x00\x00":    "line 1",
		"\xff\xfe\x00\x00a\x00\x00\x00": "line 1",
	} {
		if _, err := Decode([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Decode(%q) = %v, want an error at %s", data, err, want)
		}
	}
}

func TestGuess(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"café €", "caf\xe9 \x80"} {
		if got := Guess(text); got != "café €" {
			t.Errorf("Guess(%q) = %q", text, got)
		}
	}
}

func TestReadFile(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "job.json")
	if _, err := ReadFile(path, 1024); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	if err := os.WriteFile(path, bytes.Repeat([]byte("a"), 2048), 0o600); err != nil {
		t.Fatal(err)
	}
	if data, err := ReadFile(path, 2048); err != nil || len(data) != 2048 {
		t.Errorf("a file at the limit gives %d bytes, %v", len(data), err)
	}
	if _, err := ReadFile(path, 1024); err == nil || err.Error() != path+": larger than the limit of 1 KiB" {
		t.Errorf("a file over the limit gives %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\uFEFFa\r\n"))
	f.Add(toUTF16("café\n", binary.BigEndian))
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, err := Decode(data); err == nil && (!utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0) {
			t.Errorf("Decode(%q) = %q, which is not text", data, text)
		}
	})
}
