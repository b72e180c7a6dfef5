package export

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxOwnName leaves room for ".md" within the 255 bytes that file systems allow.
const maxOwnName = 250

// commonDirectory returns the deepest directory that holds all the files that a job converts, with a final slash.
func commonDirectory(files []tasks.File) string {
	var common string
	for i, f := range files {
		slashed, _ := weburl.FilePath(f.URL)
		if i == 0 {
			common, _ = path.Split(slashed)
		}
		for !strings.HasPrefix(slashed, common) {
			common, _ = path.Split(strings.TrimSuffix(common, "/"))
		}
	}
	return common
}

// convertedNames returns the two places in a tree where a converted file may go. The first is its own
// path below root, with ".md" added. The second has a hash too, and is for when the first is taken.
func convertedNames(fileURL, root string) (own, marked string) {
	slashed, _ := weburl.FilePath(fileURL)
	dir, base := path.Split(strings.ToValidUTF8(strings.TrimPrefix(slashed, root), "_"))
	dir = strings.TrimPrefix(dir, "/")
	if filepath.VolumeName(dir) != "" {
		dir = strings.Replace(dir, ":", "", 1)
	}
	marked = dir + mark(base, fileURL) + ".md"
	if len(base) > maxOwnName {
		return marked, marked
	}
	return dir + base + ".md", marked
}

// isConvertedName reports whether name is a place for a converted file, below any of its directories.
func isConvertedName(name, fileURL string) bool {
	slashed, _ := weburl.FilePath(fileURL)
	for i := range len(slashed) {
		if slashed[i] != '/' {
			continue
		}
		if own, marked := convertedNames(fileURL, slashed[:i+1]); name == own || name == marked {
			return true
		}
	}
	return false
}

// placeConverted returns where a converted file goes. It leaves alone a user's own file, and that of another source.
func (t *Tree) placeConverted(fileURL string) string {
	own, marked := convertedNames(fileURL, t.filesRoot)
	if earlier, exists := t.dir.read(own); exists && urlOf(earlier) != fileURL {
		return marked
	}
	return own
}

// Targets returns each path that the results of a job that converts files may be written to, if they are saved at output.
func Targets(output string, files []tasks.File) []string {
	if !IsTree(output) {
		return []string{output, Variant(output, "partial")}
	}
	targets := []string{filepath.Join(output, indexName), filepath.Join(output, manifestName)}
	root := commonDirectory(files)
	for _, f := range files {
		own, marked := convertedNames(f.URL, root)
		targets = append(targets, filepath.Join(output, own), filepath.Join(output, marked))
	}
	return targets
}
