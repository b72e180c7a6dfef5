package agent

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/attachment"
	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxDownloadedBytes bounds a task's downloads together.
const maxDownloadedBytes = 256 << 20

func (r *run) takeDownloads(ctx context.Context) error {
	pending, err := r.Browser.Downloads(ctx, func(f browserfleet.File) error {
		name := fmt.Sprintf("%.200s", r.Keys.Strict.Text(f.Name))
		f.Data = r.Keys.Strict.File(f.Data)
		total := len(f.Data)
		for _, kept := range r.result.Files {
			total += kept.Size
		}
		sum := attachment.Describe(name, f.Data).SHA256
		switch problem := checkContent(name, f.Data); {
		case problem != "":
			r.notify(fmt.Sprintf("The download %q was not kept: %s.", name, problem))
		case slices.ContainsFunc(r.result.Files, func(kept tasks.File) bool { return kept.SHA256 == sum && kept.Name == name }):
			r.notify(fmt.Sprintf("The download %q is the same as before.", name))
		case total > maxDownloadedBytes:
			r.notify(fmt.Sprintf("The download %q was not kept: the limit is %d MiB in all.", name, maxDownloadedBytes>>20))
		default:
			name = r.unusedName(name)
			r.sources.texts.add(name)
			return r.KeepFile(ctx, name, f.Data)
		}
		return nil
	})
	r.downloading = pending > 0
	if r.downloading {
		r.notify("A download is still on its way; wait for it.")
	}
	return err
}

// checkContent says why a file is not what its name claims, or returns "". A
// site whose session has lapsed sends its login page under the file's name.
func checkContent(name string, data []byte) string {
	extension := strings.ToLower(path.Ext(name))
	isHTML := strings.HasPrefix(http.DetectContentType(data), "text/html")
	neverHTML := []string{".pdf", ".csv", ".json", ".zip", ".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".epub"}
	switch {
	case isHTML && slices.Contains(neverHTML, extension):
		return "it is an HTML page, most likely an error or a login"
	case extension == ".pdf" && !isPDF(data):
		return "it is not a PDF"
	}
	return ""
}

// isPDF allows for the junk that readers forgive before the header.
func isPDF(data []byte) bool { return bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")) }

func (r *run) files() []tasks.File { return slices.Concat(r.Job.Inputs, r.result.Files) }

// unusedName numbers a name that another file has, so that the model can tell them apart.
func (r *run) unusedName(name string) string {
	extension := path.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	for n := 2; slices.ContainsFunc(r.files(), func(f tasks.File) bool { return f.Name == name }); n++ {
		name = fmt.Sprint(stem, "-", n, extension)
	}
	return name
}

// open returns the file of this name among some.
func (r *run) open(ctx context.Context, name string, among []tasks.File) (browserfleet.File, error) {
	i := slices.IndexFunc(among, func(f tasks.File) bool { return f.Name == name })
	if i < 0 {
		return browserfleet.File{}, fmt.Errorf("%.200q is not a file that this can open; it can open %s", name, fileNames(among))
	}
	data, err := r.ReadFile(ctx, among[i])
	return browserfleet.File{Name: name, Data: data}, err
}

func fileNames(files []tasks.File) string {
	var names []string
	for _, f := range files {
		names = append(names, fmt.Sprintf("%q", f.Name))
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// fileText returns the text of a download or an input.
func (r *run) fileText(ctx context.Context, name string) (string, error) {
	f, err := r.open(ctx, name, r.files())
	if err != nil {
		return "", err
	}
	if text, isDocument, err := page.DocumentText(ctx, name, f.Data, page.PDFOptions(r.Job)); isDocument {
		return text, err
	}
	data := textfile.FromUTF16(f.Data)
	if bytes.ContainsRune(data, 0) {
		return "", fmt.Errorf("%q is neither text nor a PDF, an Office file or an EPUB, so it cannot be read", name)
	}
	return textfile.Guess(string(data)), nil
}
