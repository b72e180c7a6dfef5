//go:build linux

package main

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A manual is a PDF, and what its HTML edition says that it holds.
type manual struct {
	name, pdf string
	truth     *truth
}

// loadManuals reads the installed manuals. It unpacks into scratch a PDF that Debian ships compressed.
func loadManuals(scratch string) ([]manual, error) {
	const (
		reference = "/usr/share/debian-reference/"
		policy    = "/usr/share/doc/debian-policy/"
		r         = "/usr/share/R/doc/manual/"
	)
	var manuals []manual
	for _, source := range []struct {
		name, pdf string
		html      []string
	}{
		{"debian-reference", reference + "debian-reference.en.pdf", []string{reference + "*.en.html"}},
		{"policy", policy + "policy.pdf.gz", []string{policy + "policy.html/ch-*.html", policy + "policy.html/ap-*.html"}},
		{"R-intro", r + "R-intro.pdf", []string{r + "R-intro.html"}},
	} {
		pdf, pdfErr := unpack(source.pdf, scratch)
		edition, htmlErr := readEdition(source.html)
		err := errors.Join(pdfErr, htmlErr)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%w\ninstall the packages debian-reference-en, debian-policy, r-doc-pdf and r-doc-html", err)
		}
		if err != nil {
			return nil, err
		}
		manuals = append(manuals, manual{name: source.name, pdf: pdf, truth: edition})
	}
	return manuals, nil
}

// unpack returns the path of a file that exists, or of a copy in dir if it is compressed.
func unpack(path, dir string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	name, isCompressed := strings.CutSuffix(filepath.Base(path), ".gz")
	if !isCompressed {
		return path, nil
	}
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	content, err := io.ReadAll(unpacked)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	copied := filepath.Join(dir, name)
	return copied, os.WriteFile(copied, content, 0o644)
}

func readEdition(patterns []string) (*truth, error) {
	edition := &truth{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern) // the patterns are sound
		if len(paths) == 0 {
			return nil, fmt.Errorf("%s: %w", pattern, fs.ErrNotExist)
		}
		for _, path := range paths {
			page, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			edition.addPage(string(page))
		}
	}
	return edition, nil
}
