package flow

import (
	"cmp"
	"slices"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A list is the rows, cards or items that share a place in a page.
type list struct {
	place uint32
	// records has the text of each, without what changes by itself.
	records []string
	// lines has the indexes of its lines in the snapshot.
	lines []int
}

// listsOf returns the lists of a page, in the order in which they begin. Menus are left out.
func listsOf(page *browserfleet.Snapshot) []*list {
	var lists []*list
	byPlace := map[uint32]*list{}
	lastRecord := map[uint32]int{}
	for i, line := range page.Lines {
		if line.Margin {
			continue
		}
		for _, record := range slices.Backward(line.Records) {
			l := byPlace[record.List]
			if l == nil {
				l = &list{place: record.List}
				byPlace[record.List] = l
				lists = append(lists, l)
			}
			if lastRecord[record.List] != record.ID {
				lastRecord[record.List] = record.ID
				l.records = append(l.records, "")
			}
			l.records[len(l.records)-1] += contentOf(line) + "\n"
			l.lines = append(l.lines, i)
		}
	}
	return lists
}

// contentOf returns what a line says, without an element's ref and state.
func contentOf(line browserfleet.Line) string {
	if e := line.Element; e != nil {
		return Timeless(e.Name) + " " + e.Href
	}
	return Timeless(line.Text)
}

// listAt returns the page's list at a place, or nil.
func listAt(page *browserfleet.Snapshot, place uint32) *list {
	for _, l := range listsOf(page) {
		if l.place == place {
			return l
		}
	}
	return nil
}

// successor returns what has become of a list of the page before, or nil. A last
// page may have a single card, which is no list by itself: it is known by its lines' places.
func (l *list) successor(before, after *browserfleet.Snapshot) *list {
	if same := listAt(after, l.place); same != nil {
		return same
	}
	places := map[uint32]bool{}
	for _, i := range l.lines {
		places[before.Lines[i].Place] = true
	}
	single := &list{place: l.place, records: []string{""}}
	for i, line := range after.Lines {
		if places[line.Place] {
			single.records[0] += contentOf(line) + "\n"
			single.lines = append(single.lines, i)
		}
	}
	if len(single.lines) == 0 {
		return nil
	}
	return single
}

// mainList returns the list that takes up the most lines, or nil if the page has
// none. A page's layout may look like a list too, so one that holds a longer list is passed over.
func mainList(page *browserfleet.Snapshot) *list {
	lists := listsOf(page)
	if len(lists) == 0 {
		return nil
	}
	main := slices.MaxFunc(lists, func(a, b *list) int { return cmp.Compare(len(a.lines), len(b.lines)) })
	for _, inner := range lists {
		if len(inner.records) > len(main.records) && inner.liesInOneRecord(page, main) {
			main = inner
		}
	}
	return main
}

// mainPlace returns the place of a page's main list, or 0 if it has none.
func mainPlace(page *browserfleet.Snapshot) uint32 {
	if main := mainList(page); main != nil {
		return main.place
	}
	return 0
}

// mainRows returns how many records a page's main list has, or 0 if it has none.
func mainRows(page *browserfleet.Snapshot) int {
	if main := mainList(page); main != nil {
		return len(main.records)
	}
	return 0
}

func (l *list) liesInOneRecord(page *browserfleet.Snapshot, outer *list) bool {
	for _, record := range page.Lines[l.lines[0]].Records {
		if record.List == outer.place {
			return slices.Contains(page.Lines[l.lastLine()].Records, record)
		}
	}
	return false
}

func (l *list) lastLine() int { return l.lines[len(l.lines)-1] }

// precedes reports whether an element comes after the list's last record, as a pager does.
func (l *list) precedes(e *browserfleet.Element, page *browserfleet.Snapshot) bool {
	return lineOf(e, page) > l.lastLine()
}

// overshoot returns by how many pixels the list's last record has been scrolled out at the top, or 0.
func (l *list) overshoot(page *browserfleet.Snapshot) int {
	last := page.Lines[l.lastLine()]
	top := 0.0
	if area := page.Element(last.Area); area != nil {
		top = page.Lines[lineOf(area, page)].Box.Top
	}
	if last.Box.Bottom > top {
		return 0
	}
	return int(top - last.Box.Top)
}

// scrollRef returns the ref by which to scroll the list, which is "" for the page itself.
func (l *list) scrollRef(page *browserfleet.Snapshot) string {
	last := page.Lines[l.lastLine()]
	if last.Area != "" || !last.Framed {
		return last.Area
	}
	for _, i := range slices.Backward(l.lines) {
		if e := page.Lines[i].Element; e != nil {
			return e.Ref
		}
	}
	return ""
}

func lineOf(e *browserfleet.Element, page *browserfleet.Snapshot) int {
	return slices.IndexFunc(page.Lines, func(line browserfleet.Line) bool { return line.Element == e })
}

// An advance is how an action has moved a list on. Its zero value means that no list has new records.
type advance struct {
	list uint32
	// had counts the records before, added the new ones, and dropped those that are no longer shown.
	had, added, dropped int
}

// advanceOf returns the change of the list that has gained the most records.
func advanceOf(before, after *browserfleet.Snapshot) (most advance) {
	later := map[uint32]*list{}
	for _, l := range listsOf(after) {
		later[l.place] = l
	}
	for _, l := range listsOf(before) {
		successor := later[l.place]
		if successor == nil {
			successor = l.successor(before, after)
		}
		if a := compareLists(l, successor); a.added > most.added {
			most = a
		}
	}
	return most
}

// advanceAt is advanceOf for when the list at a place is the likeliest to have moved on.
// Its last page may bring fewer new records than the pager below it does.
func advanceAt(place uint32, before, after *browserfleet.Snapshot) advance {
	var own advance
	if l := listAt(before, place); l != nil {
		own = compareLists(l, l.successor(before, after))
	}
	if own.added > 0 {
		return own
	}
	return cmp.Or(advanceOf(before, after), own)
}

func compareLists(before, after *list) advance {
	if before == nil || after == nil {
		return advance{}
	}
	unmatched := map[string]int{}
	for _, record := range before.records {
		unmatched[record]++
	}
	a := advance{list: after.place, had: len(before.records), dropped: len(before.records)}
	for _, record := range after.records {
		if unmatched[record] > 0 {
			unmatched[record]--
			a.dropped--
		} else {
			a.added++
		}
	}
	return a
}

// turned reports whether most records have given way to others, as on a list's next page.
func (a advance) turned() bool { return a.added > 0 && a.dropped*2 >= a.had }

// grew reports whether records have been added to those that were there.
func (a advance) grew() bool { return a.added > a.dropped && !a.turned() }

// checkedRecords counts the ticked boxes in the page's lists.
func checkedRecords(page *browserfleet.Snapshot) (count int) {
	for _, line := range page.Lines {
		if e := line.Element; e != nil && e.Checked && e.Role == "checkbox" && len(line.Records) > 0 && !line.Margin {
			count++
		}
	}
	return count
}
