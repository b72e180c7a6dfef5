package browserfleet

import (
	"context"
	"time"
)

// Limits on reading a virtual area.
const (
	maxScanRows = 50_000
	maxScanTime = 90 * time.Second
)

// A Part says which rows of a virtual area are drawn. Such an area draws the others only when it is scrolled to them.
type Part struct {
	// Area is the ref to give to [Session.ReadArea].
	Area string
	// First and Last count from 1. Total is 0 if the page does not know it.
	First, Last, Total int
	// IsEstimate is set if the numbers come from the area's height, and its rows differ in theirs.
	IsEstimate bool
}

// A Row is one row of an area, or one line of an editor. A grid's row has " | " between its cells.
type Row struct {
	Text string
	// Number counts from 1.
	Number int
	// Position is how many pixels down the area's content it is.
	Position float64
}

// A Scan is what scrolling through an area has found.
type Scan struct {
	Rows []Row
	// IsWhole is false if a limit of 50,000 rows or 90 seconds has ended it.
	IsWhole bool
}

// ReadArea scrolls through an area from its top, and back to where it was.
func (s *Session) ReadArea(ctx context.Context, ref string) (*Scan, error) {
	scan, err := s.scan(ctx, ref, func([]Row) bool { return false })
	if err != nil {
		return nil, err
	}
	return scan, s.act(ctx, func(ctx context.Context, _ client) error { return s.call(ctx, s.frameOf(ref), nil, "rewindScan") })
}

// ShowRow scrolls an area to a row that ReadArea has found in it.
func (s *Session) ShowRow(ctx context.Context, ref string, row Row) error {
	return s.act(ctx, func(ctx context.Context, _ client) error {
		return s.call(ctx, s.frameOf(ref), nil, "showRow", ref, row.Position)
	})
}

// scan scrolls through an area until it ends, or isEnough accepts the rows that have just come into sight.
func (s *Session) scan(ctx context.Context, ref string, isEnough func([]Row) bool) (*Scan, error) {
	if err := s.queryElement(ctx, ref, nil, "beginScan", ref); err != nil {
		return nil, err
	}
	scan := &Scan{}
	for deadline := time.Now().Add(maxScanTime); len(scan.Rows) < maxScanRows && time.Now().Before(deadline); {
		rows, err := s.nextRows(ctx, ref)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if row.Number == 0 {
				row.Number = len(scan.Rows) + 1
			}
			scan.Rows = append(scan.Rows, row)
		}
		if isEnough(rows) {
			return scan, nil
		}
		var hasMore bool
		if err := s.queryElement(ctx, ref, &hasMore, "advanceScan"); err != nil {
			return nil, err
		}
		if !hasMore {
			scan.IsWhole = true
			break
		}
	}
	return scan, nil
}

// nextRows returns the rows that a scan has come to. Where scrolling has asked the site for them, it waits.
func (s *Session) nextRows(ctx context.Context, ref string) (rows []Row, err error) {
	s.activity.beginAction() // or the requests for one page of rows after another would pass for polling
	if err := s.queryElement(ctx, ref, &rows, "scannedRows"); err != nil {
		return nil, err
	}
	if _, quiet := s.activity.network(); quiet > 0 {
		return rows, nil
	}
	if err := s.Settle(ctx); err != nil {
		return nil, err
	}
	err = s.queryElement(ctx, ref, &rows, "scannedRows")
	return rows, err
}
