package document

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"net/url"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/trawlfleet/trawl/internal/job/textfile"
)

// An archive is a zip file whose parts are read within limits.
type archive struct {
	*progress
	entries map[string]*zip.File // by entryKey
	opened  map[*zip.File]bool

	unpackedBytes    int
	elements, values int
}

func openArchive(file []byte, p *progress) (*archive, error) {
	if IsCompoundFile(file) {
		return nil, ErrProtected
	}
	z, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is used as a path
		return nil, damaged("it is cut short, or is not a zip archive")
	}
	if len(z.File) > maxEntries {
		return nil, errTooManyEntries
	}
	a := &archive{progress: p, entries: map[string]*zip.File{}, opened: map[*zip.File]bool{}}
	// The stated sizes can be trusted, since package zip fails at the first byte past one.
	room := uint64(maxUnpackedBytes)
	for _, entry := range z.File {
		const encryptedFlag = 1
		if entry.Flags&encryptedFlag != 0 {
			return nil, ErrProtected
		}
		if entry.UncompressedSize64 > room {
			return nil, errUnpacksTooLarge
		}
		room -= entry.UncompressedSize64
		a.entries[entryKey(entry.Name)] = entry
	}
	return a, nil
}

// entryKey evens out the ways in which programs spell one name.
func entryKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// resolvePart returns the name of the part that ref, a relative URL in the part named from, leads to.
func resolvePart(from, ref string) string {
	if unescaped, err := url.PathUnescape(ref); err == nil {
		ref = unescaped
	}
	if strings.HasPrefix(ref, "/") {
		return path.Clean(ref)[1:]
	}
	return path.Join(path.Dir(from), ref)
}

func (a *archive) has(name string) bool { return a.entries[entryKey(name)] != nil }

// text returns a part in UTF-8. A part that is missing or damaged fails the conversion.
func (a *archive) text(name string) []byte {
	entry := a.entries[entryKey(name)]
	if entry == nil {
		a.fail(damaged("its part %q is missing", name))
		return nil
	}
	a.opened[entry] = true
	a.unpackedBytes += int(entry.UncompressedSize64)
	if a.unpackedBytes > maxUnpackedBytes {
		a.fail(errUnpacksTooLarge)
	}
	if !a.ok() {
		return nil
	}
	text, err := unpack(entry)
	if err != nil {
		a.fail(damaged("%q: %v", name, err))
		return nil
	}
	return text
}

func unpack(entry *zip.File) ([]byte, error) {
	in, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	data, err := io.ReadAll(in)
	if err != nil {
		return nil, err
	}
	const headBytes = 200
	head := data[:min(len(data), headBytes)]
	declared := textfile.XMLEncoding(head)
	if declared == nil {
		declared = unicode.UTF8
	}
	text, _, err := transform.Bytes(textfile.NewDecoder(head, declared), data)
	return text, err
}

// repack returns an archive of only the parts that have been read, and so are known to be sound and within limits.
func (a *archive) repack() (*bytes.Buffer, error) {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for entry := range a.opened {
		if err := w.Copy(entry); err != nil {
			return nil, err
		}
	}
	return &file, w.Close()
}
