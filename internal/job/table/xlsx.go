package table

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

const (
	maxSheetBytes = 2 << 30  // of a sheet or of the shared strings, unpacked
	maxPartBytes  = 32 << 20 // of any other part, which is read whole
)

var errNotWorkbook = errors.New("it is an archive or a document, but no .xlsx workbook; save the sheet as .xlsx or as CSV")

// A workbook is an XLSX file. Its XML is read here, and excelize only shows the numbers. That library's reader of
// rows takes a damaged sheet for a short one, gives no cell's type, and needs memory for each of a workbook's strings.
type workbook struct {
	archive *zip.Reader
	sheets  []sheetEntry
	strings *sharedStrings
	formats *cellFormats
}

type sheetEntry struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
	part  string
}

// A relationship leads from one part of the archive to another, or to a URL.
type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
	Mode   string `xml:"TargetMode,attr"`
}

func damaged(err error) error {
	return fmt.Errorf("the workbook is damaged (%w); open it in a spreadsheet, and save it again", err)
}

func (t *Table) readWorkbook(in io.Reader) error {
	file, err := t.createTemp()
	if err != nil {
		return err
	}
	size, err := io.Copy(file, in)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return damaged(err)
	}
	book := &workbook{archive: archive}
	if err := book.open(t); err != nil {
		return err
	}
	sheet, err := t.chooseSheet(book)
	if err != nil {
		return err
	}
	return t.readSheet(book, sheet)
}

// open reads all that the sheets share.
func (b *workbook) open(t *Table) error {
	top, err := b.relationships("")
	if err != nil {
		return err
	}
	mainPart := targetOf(top, "officeDocument")
	if !strings.HasSuffix(mainPart, ".xml") {
		return errNotWorkbook
	}
	var main struct {
		XMLName    xml.Name
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []sheetEntry `xml:"sheets>sheet"`
	}
	if err := b.decode(mainPart, &main); err != nil {
		return err
	}
	if main.XMLName.Local != "workbook" {
		return errNotWorkbook
	}
	related, err := b.relationships(mainPart)
	if err != nil {
		return err
	}
	for _, sheet := range main.Sheets {
		sheet.part = related[sheet.ID].Target
		b.sheets = append(b.sheets, sheet)
	}
	b.formats, err = b.readFormats(targetOf(related, "styles"), main.Properties.Date1904)
	if err != nil {
		return err
	}
	b.strings, err = b.readStrings(targetOf(related, "sharedStrings"), t)
	return err
}

// chooseSheet returns the sheet that the options name, or else the only visible one that has a table.
func (t *Table) chooseSheet(b *workbook) (sheetEntry, error) {
	if name := t.options.Sheet; name != "" {
		i := slices.IndexFunc(b.sheets, func(sheet sheetEntry) bool { return strings.EqualFold(trim(sheet.Name), trim(name)) })
		if i < 0 {
			return sheetEntry{}, fmt.Errorf("it has no sheet %.40q; its sheets are %s", name, quoteSheets(b.sheets))
		}
		return b.sheets[i], nil
	}
	var filled, tables []sheetEntry
	for _, sheet := range b.sheets {
		if sheet.State != "" && sheet.State != "visible" {
			continue
		}
		isEmpty, isNote := b.glanceAt(sheet)
		if !isEmpty {
			filled = append(filled, sheet)
		}
		if !isNote {
			tables = append(tables, sheet)
		}
	}
	switch {
	case len(filled) == 0:
		return sheetEntry{}, errNoRows
	case len(filled) == 1:
		return filled[0], nil
	case len(tables) == 1:
		t.notef("Of the sheets %s, only %.40q has a table, and is read. --sheet chooses another.", quoteSheets(filled), tables[0].Name)
		return tables[0], nil
	}
	return sheetEntry{}, fmt.Errorf("it has several sheets with rows: %s; choose one with --sheet", quoteSheets(filled))
}

// glanceAt reports whether a sheet is empty, and whether it is no more than a note: a few lines of one cell, without a URL.
// A sheet that cannot be read is neither, so that the error comes when it is chosen.
func (b *workbook) glanceAt(sheet sheetEntry) (isEmpty, isNote bool) {
	lines := 0
	err := (&sheetScan{book: b}).scan(sheet.part, func(r record) error {
		lines++
		if lines > maxTitleRows || r.filled() > 1 || slices.ContainsFunc(r.Cells, isURL) {
			return errors.New("it is a table")
		}
		return nil
	})
	return err == nil && lines == 0, err == nil
}

func quoteSheets(sheets []sheetEntry) string {
	var names []string
	for _, sheet := range sheets {
		names = append(names, sheet.Name)
	}
	return quoteAll(names)
}

// relationships returns those of a part by their ids, with targets that are paths from the archive's root.
func (b *workbook) relationships(part string) (map[string]relationship, error) {
	dir, name := path.Split(part)
	listPart := dir + "_rels/" + name + ".rels"
	if b.find(listPart) == nil {
		return nil, nil
	}
	var list struct {
		All []relationship `xml:"Relationship"`
	}
	err := b.decode(listPart, &list)
	byID := map[string]relationship{}
	for _, r := range list.All {
		if fromRoot, isAbsolute := strings.CutPrefix(r.Target, "/"); isAbsolute {
			r.Target = fromRoot
		} else if r.Mode != "External" {
			r.Target = path.Join(dir, r.Target)
		}
		byID[r.ID] = r
	}
	return byID, err
}

// targetOf returns the part of a kind, such as styles, or "".
func targetOf(related map[string]relationship, kind string) string {
	for _, r := range related {
		if path.Base(r.Type) == kind {
			return r.Target
		}
	}
	return ""
}

func (b *workbook) find(part string) *zip.File {
	i := slices.IndexFunc(b.archive.File, func(f *zip.File) bool { return strings.EqualFold(strings.ReplaceAll(f.Name, `\`, "/"), part) })
	if i < 0 {
		return nil
	}
	return b.archive.File[i]
}

// decode reads a small part whole.
func (b *workbook) decode(part string, into any) error {
	return b.withDecoder(part, maxPartBytes, func(decoder *xml.Decoder, _ *limitedReader) error {
		if err := decoder.Decode(into); err != nil {
			return damaged(err)
		}
		return nil
	})
}

// stream calls visit with each element of a large part that has one of some names, and that element's decoder.
func (b *workbook) stream(part string, names []string, visit func(*xml.Decoder, *xml.StartElement) error) error {
	return b.withDecoder(part, maxSheetBytes, func(decoder *xml.Decoder, in *limitedReader) error {
		for {
			in.left = maxPartBytes
			token, err := decoder.Token()
			switch {
			case errors.Is(err, io.EOF):
				return nil
			case err != nil:
				return damaged(err)
			}
			if start, ok := token.(xml.StartElement); ok && slices.Contains(names, start.Name.Local) {
				if err := visit(decoder, &start); err != nil {
					return err
				}
			}
		}
	})
}

func (b *workbook) withDecoder(part string, maxBytes uint64, use func(*xml.Decoder, *limitedReader) error) error {
	file := b.find(part)
	switch {
	case file == nil:
		return damaged(fmt.Errorf("its part %q is missing", part))
	case file.UncompressedSize64 > maxBytes: // archive/zip holds a part to the size that it states
		return fmt.Errorf("its part %q unpacks to more than the limit of %d MiB; save the sheet as CSV", part, maxBytes>>20)
	}
	content, err := file.Open()
	if err != nil {
		return damaged(err)
	}
	defer content.Close()
	in := &limitedReader{r: content, left: maxPartBytes, err: fmt.Errorf("an element is larger than %d MiB", maxPartBytes>>20)}
	decoder := xml.NewDecoder(in)
	decoder.CharsetReader = charset.NewReaderLabel
	return use(decoder, in)
}
