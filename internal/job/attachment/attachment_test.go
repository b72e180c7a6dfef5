package attachment_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/trawlfleet/trawl/internal/job/attachment"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestTakeReplacesPathsWithDescriptions(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "a.csv")
	testkit.Check(t, os.WriteFile(path, []byte("abc"), 0o600))
	given := []tasks.File{{Name: "sent.pdf"}, {Path: path}}
	job := &tasks.Job{Inputs: given}

	contents := testkit.Must(attachment.Take(job, os.Open))

	const sum = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	testkit.Equal(t, "inputs", job.Inputs, []tasks.File{{Name: "sent.pdf"}, {Name: "a.csv", Size: 3, SHA256: sum}})
	testkit.Equal(t, "contents", contents, attachment.Contents{1: []byte("abc")})
	testkit.Equal(t, "the caller's list", given[1], tasks.File{Path: path})
}

func TestTakeNamesTheFileAtFault(t *testing.T) {
	t.Parallel()
	large := filepath.Join(t.TempDir(), "large.csv")
	testkit.Check(t, os.WriteFile(large, nil, 0o600))
	testkit.Check(t, os.Truncate(large, tasks.MaxInputBytes+1))
	for path, want := range map[string]string{large: "large.csv is over the limit", large + ".missing": "large.csv.missing"} {
		_, err := attachment.Take(&tasks.Job{Inputs: []tasks.File{{Path: path}}}, os.Open)
		testkit.Fails(t, err, want)
		testkit.Equal(t, "field", tasks.AsError(err).Field, "inputs")
	}
}
