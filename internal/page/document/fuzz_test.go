package document

import (
	"bytes"
	"errors"
	"slices"
	"testing"
)

// checkRead wants HTML within the limits, or an error that blames the file. No small file may need the limit on time.
func checkRead(t *testing.T, file []byte) {
	t.Helper()
	doc, err := Read(t.Context(), file)
	if err == nil {
		checkHTML(t, doc.HTML)
		return
	}
	known := []error{ErrTooLarge, ErrDamaged, ErrProtected, ErrUnsupported, ErrNoText}
	if errors.Is(err, errTooMuchWork) || !slices.ContainsFunc(known, func(e error) bool { return errors.Is(err, e) }) {
		t.Fatal(err)
	}
}

func checkHTML(t *testing.T, source []byte) {
	t.Helper()
	if len(source) > maxBytes || bytes.Contains(source, []byte("<script>")) {
		t.Fatalf("%d bytes: %.500s", len(source), source)
	}
}

func FuzzArchive(f *testing.F) {
	for _, s := range samples {
		f.Add(s.file(s.body))
	}
	f.Fuzz(checkRead)
}

// FuzzMarkup packs its input anew, since few changes to an archive get past the checksums.
func FuzzMarkup(f *testing.F) {
	for i, s := range samples {
		f.Add(uint8(i), s.body)
	}
	f.Fuzz(func(t *testing.T, sample uint8, body string) {
		checkRead(t, samples[int(sample)%len(samples)].file(body))
	})
}

func FuzzCSV(f *testing.F) {
	for _, seed := range []string{"a,b\n1,\"2\n3\"", "sep=;\nTitle\n;a;\n<script>;5\" b", "\t\n|"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkHTML(t, ReadCSV(text)) })
}
