package profile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	lineEnd = regexp.MustCompile(`\r\n?|\n`)
	// spacedRow is a row whose tabs a terminal or an editor has made spaces.
	spacedRow = regexp.MustCompile(`^(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s*(.*)$`)
)

// readNetscape reads rows of domain, subdomains, path, secure, expiry, name and value.
func (r *reading) readNetscape(text string) error {
	const httpOnlyPrefix = "#HttpOnly_"
	for i, line := range lineEnd.Split(text, -1) {
		row, httpOnly := strings.CutPrefix(strings.TrimLeft(line, " \t\u00a0\ufeff"), httpOnlyPrefix)
		row = strings.TrimRight(row, " \t\u00a0\x1a")
		if row == "" || row[0] == '#' || strings.HasPrefix(row, "```") {
			continue
		}
		fields := strings.Split(row, "\t")
		if m := spacedRow.FindStringSubmatch(row); len(fields) < 6 && m != nil {
			fields = m[1:]
		} else if len(fields) == 6 {
			fields = append(fields, "") // an empty value, whose tab was trimmed
		}
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		if len(fields) != 7 {
			return fmt.Errorf("line %d is not a row of a cookies.txt, "+
				"which has seven fields with tabs between them; "+
				"give a cookies.txt, or Playwright's storage state", i+1)
		}
		subdomains, subdomainsErr := strconv.ParseBool(fields[1])
		secure, secureErr := strconv.ParseBool(fields[3])
		expires, expiresErr := strconv.ParseFloat(fields[4], 64)
		if subdomainsErr != nil || secureErr != nil || expiresErr != nil && fields[4] != "" {
			return fmt.Errorf("line %d is not a row of a cookies.txt, "+
				"whose second and fourth fields are TRUE or FALSE, and whose fifth is a time in seconds", i+1)
		}
		c := cookie{Name: fields[5], Value: fields[6], Path: fields[2], Secure: secure, HTTPOnly: httpOnly}
		r.addCookie(fmt.Sprint("the cookie at line ", i+1), c, fields[0], subdomains, expires)
	}
	return nil
}
