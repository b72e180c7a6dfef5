package lineage_test

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestDigestIgnoresLayoutOnly(t *testing.T) {
	t.Parallel()
	digest := func(job string) string {
		parsed := testkit.Must(tasks.ParseJob([]byte(job)))
		return lineage.Digest(testkit.Must(parsed.Resolve()))
	}
	base := digest(`{"id":"a","url":"a.example","schema":{"type":"object","required":["x"]}}`)
	if digest(`{"schema":{"required":["x"], "type":"object"},"urls":["https://a.example/"],"kind":"scrape"}`) != base {
		t.Error("the same job has another digest")
	}
	if digest(`{"id":"a","url":"a.example","schema":{"type":"object","required":["y"]}}`) == base {
		t.Error("another job has the same digest")
	}
}

func TestJobsReadAlikeOnlyWithTheSameOCR(t *testing.T) {
	t.Parallel()
	for ocr, isDefault := range map[tasks.OCR]bool{tasks.OCRAuto: true, tasks.OCRNever: false} {
		plain, job := &tasks.Job{}, &tasks.Job{OCR: ocr}
		testkit.Equal(t, string(ocr)+" reads alike", lineage.ReadAlike(plain, job), isDefault)
		testkit.Equal(t, string(ocr)+" covers the same", lineage.Coverage(plain) == lineage.Coverage(job), isDefault)
	}
}
