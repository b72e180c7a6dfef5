package document

import (
	"bytes"
	"encoding/binary"
	"strings"
)

const (
	officeXMLPrefix    = "application/vnd.openxmlformats-officedocument."
	openDocumentPrefix = "application/vnd.oasis.opendocument."

	docxType = officeXMLPrefix + "wordprocessingml.document"
	xlsxType = officeXMLPrefix + "spreadsheetml.sheet"
	pptxType = officeXMLPrefix + "presentationml.presentation"
	odtType  = openDocumentPrefix + "text"
	odsType  = openDocumentPrefix + "spreadsheet"
	odpType  = openDocumentPrefix + "presentation"
	epubType = "application/epub+zip"
)

// IsMediaType reports whether a media type is that of a file that [Read] converts.
func IsMediaType(media string) bool {
	switch media {
	case docxType, xlsxType, pptxType, odtType, odsType, odpType, epubType:
		return true
	}
	return false
}

// MediaTypeOf returns the media type of the files with an extension such as ".docx", or "" if [Read] does not convert those.
func MediaTypeOf(extension string) string {
	return map[string]string{
		".docx": docxType, ".xlsx": xlsxType, ".pptx": pptxType, ".odt": odtType, ".ods": odsType, ".odp": odpType, ".epub": epubType,
	}[extension]
}

// IsCompoundFile reports whether a file that starts with head is in the container that Office uses for
// its old binary formats, and for any file that has a password. [Read] converts neither.
func IsCompoundFile(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"))
}

// MayBegin reports whether head may be the start of a file that [Read] converts. An archive's directory
// is at its end, so this goes by the name of its first entry, which spares the download of other archives.
func MayBegin(head []byte) bool {
	const nameLengthAt, nameAt = 26, 30
	if len(head) < nameAt || !bytes.HasPrefix(head, []byte("PK\x03\x04")) {
		return false
	}
	nameEnd := nameAt + int(binary.LittleEndian.Uint16(head[nameLengthAt:]))
	name := entryKey(string(head[nameAt:min(nameEnd, len(head))]))
	switch folder, _, _ := strings.Cut(name, "/"); folder {
	case "[content_types].xml", "_rels", "docprops", "customxml", "word", "xl", "ppt",
		"mimetype", "content.xml", "styles.xml", "meta.xml", "configurations2", "oebps":
		return true
	}
	return name == entryKey(epubContainer) || name == entryKey(odfManifest)
}
