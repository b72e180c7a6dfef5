package testkit

import (
	"archive/zip"
	"bytes"
)

// Zip returns an archive of files, which are given as a name and a content in turn.
func Zip(files ...string) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for i := 0; i < len(files); i += 2 {
		Must(Must(w.Create(files[i])).Write([]byte(files[i+1])))
	}
	if err := w.Close(); err != nil {
		panic(err)
	}
	return archive.Bytes()
}

// OfficeFile returns a DOCX, XLSX or PPTX file with a main part, and more files as [Zip] takes them.
func OfficeFile(mainName, main string, more ...string) []byte {
	rels := `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="main" ` +
		`Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" ` +
		`Target="` + mainName + `"/></Relationships>`
	return Zip(append([]string{"_rels/.rels", rels, mainName, main}, more...)...)
}

// DOCX returns a Word file with a body, whose elements need no prefix.
func DOCX(body string, more ...string) []byte {
	return OfficeFile("word/document.xml", `<document xmlns:r="x/relationships"><body>`+body+`</body></document>`, more...)
}
