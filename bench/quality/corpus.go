package main

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A sample is a saved page, with the text that its benchmark gives as its content.
type sample struct {
	file, url, kind, want string
}

// heldOut puts about half of the samples aside: their score is read, and their pages never are.
func (s sample) heldOut() bool {
	return crc32.ChecksumIEEE([]byte(filepath.Base(s.file)))%2 == 0
}

func loadArticles(dir string) ([]sample, error) {
	var truth map[string]struct{ ArticleBody, URL string }
	if err := readJSON(filepath.Join(dir, "ground-truth.json"), &truth); err != nil {
		return nil, err
	}
	var samples []sample
	for _, id := range slices.Sorted(maps.Keys(truth)) {
		samples = append(samples, sample{file: filepath.Join(dir, "html", id+".html.gz"), url: truth[id].URL, want: truth[id].ArticleBody})
	}
	return samples, nil
}

func loadWCXB(dir string) ([]sample, error) {
	entries, err := os.ReadDir(filepath.Join(dir, "ground-truth"))
	if err != nil {
		return nil, err
	}
	var samples []sample
	for _, entry := range entries {
		var record struct {
			URL   string
			Truth struct {
				MainContent string `json:"main_content"`
			} `json:"ground_truth"`
			Internal struct {
				PageType struct{ Primary string } `json:"page_type"`
			} `json:"_internal"`
		}
		if err := readJSON(filepath.Join(dir, "ground-truth", entry.Name()), &record); err != nil {
			return nil, err
		}
		samples = append(samples, sample{
			file: filepath.Join(dir, "html", strings.TrimSuffix(entry.Name(), ".json")+".html.gz"),
			url:  record.URL,
			kind: record.Internal.PageType.Primary,
			want: record.Truth.MainContent,
		})
	}
	return samples, nil
}

func readJSON(file string, v any) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}
