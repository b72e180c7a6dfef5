// Package click owns which clicks can be asked for, by a job's action or of a browser session.
package click

import "fmt"

// MaxCount is the most clicks in a row: three select a paragraph.
const MaxCount = 3

// Check returns why a click cannot be made, or nil. A count of 0 means one, and no button the left one.
func Check(count int, button string) error {
	if count < 0 || count > MaxCount {
		return fmt.Errorf("count must be from 1 to %d, not %d", MaxCount, count)
	}
	if button != "" && button != "left" && button != "right" {
		return fmt.Errorf("button must be left or right, not %.40q", button)
	}
	return nil
}
