package page

import (
	"bytes"
	"cmp"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/trawlfleet/trawl/internal/page/document"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A kind is a family of media types that are read alike.
type kind int

const (
	unsupported kind = iota
	htmlKind
	plainKind
	markdownKind
	jsonKind
	xmlKind
	pdfKind
	csvKind
	documentKind  // an Office file or an EPUB
	convertedKind // the HTML that one of those, or a PDF, was turned into
)

const (
	xhtmlType    = "application/xhtml+xml"
	pdfType      = "application/pdf"
	csvType      = "text/csv"
	tsvType      = "text/tab-separated-values"
	zipType      = "application/zip"
	compoundType = "application/x-ole-storage"
)

// Sniff returns an error if a body that starts with head cannot be a page. It
// needs 512 bytes, if there are that many. It admits a PDF sent as
// application/octet-stream, and refuses an archive that does not begin as a document does.
func Sniff(contentType string, head []byte) error {
	if media, kind := sniff(contentType, head); kind == unsupported {
		return errUnsupported(media)
	}
	return nil
}

func errUnsupported(media string) error {
	if media == compoundType {
		return tasks.Errorf(tasks.CodeUnsupportedType, "it is an Office file with a password, or in an old format such as .doc or .xls; "+
			"save it as DOCX, XLSX or PPTX with no password")
	}
	return tasks.Errorf(tasks.CodeUnsupportedType, "it is a file of type %.80q, not a page", media)
}

// sniff returns the media type by which to read a body.
func sniff(contentType string, body []byte) (media string, k kind) {
	declared := mediaType(contentType)
	head := body[:min(len(body), 512)]
	detected := mediaType(http.DetectContentType(head))
	k = kindOf(declared)
	switch {
	case document.MayBegin(head):
		return zipType, documentKind // only the whole file can say which type it has
	case document.IsCompoundFile(head):
		media = compoundType
	case declared == "application/vnd.ms-excel" && detected == "text/plain": // the type that Windows gives to CSV
		media = csvType
	case bytes.HasPrefix(bytes.TrimLeft(head, "\uFEFF \t\r\n"), []byte("%PDF-")) && (k != unsupported || isVague(declared)):
		media = pdfType
	case declared == "" && detected != "application/octet-stream":
		media = detected
		if detected == "text/plain" && looksLikeHTML(head) {
			media = "text/html"
		}
	case (k == pdfKind || k == documentKind) && detected == "text/html": // a login or error page in the file's place
		media = detected
	case k != unsupported && k != pdfKind && k != documentKind && isBinary(detected, head):
		media = detected
	default:
		media = cmp.Or(declared, detected)
	}
	return media, kindOf(media)
}

// isVague reports whether a media type says no more than "a file".
func isVague(media string) bool {
	return media == "" || strings.HasSuffix(media, "/octet-stream") || strings.HasSuffix(media, "download")
}

// isBinary wants a control byte as well as a signature, since some signatures,
// such as "BM", can begin a sentence.
func isBinary(detected string, head []byte) bool {
	return kindOf(detected) == unsupported && !isVague(detected) && bytes.ContainsAny(head, "\x00\x01\x02\x03\x04\x08")
}

// looksLikeHTML knows the openings that the standard sniffer does not.
func looksLikeHTML(head []byte) bool {
	head = bytes.TrimLeft(head, "\uFEFF \t\r\n")
	return bytes.HasPrefix(head, []byte("<")) && bytes.Contains(head, []byte(">"))
}

func kindOf(media string) kind {
	family, subtype, _ := strings.Cut(media, "/")
	switch {
	case media == "text/html" || media == xhtmlType:
		return htmlKind
	case media == pdfType || media == "application/x-pdf":
		return pdfKind
	case media == csvType || media == tsvType || media == "application/csv" || media == "text/x-csv":
		return csvKind
	case document.IsMediaType(media):
		return documentKind
	case media == convertedType:
		return convertedKind
	case family != "text" && family != "application":
		return unsupported
	case strings.HasSuffix(subtype, "json"):
		return jsonKind
	case subtype == "xml" || strings.HasSuffix(subtype, "+xml"):
		return xmlKind
	case family == "text" && (subtype == "markdown" || subtype == "x-markdown"):
		return markdownKind
	case family == "text" && subtype != "css" && subtype != "javascript" && subtype != "event-stream":
		return plainKind
	}
	return unsupported
}

// namesMarkdown reports whether a URL is that of a Markdown file, which most servers send as plain text.
func namesMarkdown(pageURL string) bool {
	extension := extensionOf(pageURL)
	return extension == ".md" || extension == ".markdown" || extension == ".mdx"
}

// TypeAt returns the Content-Type by which to read the file at a URL. That is the
// server's, unless it says no more than "text" or "a file" of a CSV or a TSV file.
func TypeAt(pageURL, contentType string) string {
	if media := mediaType(contentType); media != "text/plain" && !isVague(media) {
		return contentType
	}
	switch extensionOf(pageURL) {
	case ".csv":
		return csvType
	case ".tsv":
		return tsvType
	}
	return contentType
}

func extensionOf(pageURL string) string {
	u, err := url.Parse(pageURL)
	if err != nil {
		return ""
	}
	return strings.ToLower(path.Ext(u.Path))
}

// mediaType also copes with a header that was sent twice, and joined by a comma.
func mediaType(contentType string) string {
	if end := strings.IndexAny(contentType, ";,"); end >= 0 {
		contentType = contentType[:end]
	}
	return strings.ToLower(strings.TrimSpace(contentType))
}
