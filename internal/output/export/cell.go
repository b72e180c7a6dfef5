package export

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/job/table"
)

// A cell is one value of a table, before CSV or XLSX has written it.
type cell struct {
	Kind cellKind `json:"k,omitempty"`
	Text string   `json:"t,omitempty"`
	// Original is what the user's workbook held, if that is more than the text.
	Original table.Original `json:"o,omitzero"`
}

type cellKind int

const (
	pageText cellKind = iota // text that a page may have chosen
	ownText                  // the user's own text, or JSON
	number                   // as JSON writes it
	boolean
)

func textCell(text string) cell { return cell{Text: text} }

// valueCell returns the cell of a compact value. A number keeps its own digits.
func valueCell(value json.RawMessage) cell {
	switch raw := string(value); {
	case raw == "", raw == "null", raw == "{}":
		return cell{}
	case raw == "true", raw == "false":
		return cell{Kind: boolean, Text: raw}
	case raw[0] == '"':
		return textCell(table.Text(value))
	case raw[0] == '[', raw[0] == '{':
		return cell{Kind: ownText, Text: raw}
	default:
		return cell{Kind: number, Text: raw}
	}
}

// cellOf returns the cell of a part of a result.
func cellOf(value any) cell {
	encoded, _ := shape.Marshal(value) // it was decoded from JSON
	return valueCell(encoded)
}

// ownCell returns the cell of a value in one of the user's rows.
func ownCell(value json.RawMessage) cell {
	c := cell{Kind: ownText, Text: table.Text(value)}
	if kind := valueCell(value).Kind; kind != pageText {
		c.Kind = kind
	}
	return c
}

func timeCell(t time.Time) cell {
	if t.IsZero() {
		return cell{}
	}
	return textCell(t.UTC().Format(time.RFC3339))
}

// asText keeps a spreadsheet from running a page's words as a formula. Some
// drop leading spaces first.
func asText(text string) string {
	if start := strings.TrimLeft(text, " \n"); start != "" && strings.ContainsAny(start[:1], "=+-@\t\r") {
		return "'" + text
	}
	return text
}
