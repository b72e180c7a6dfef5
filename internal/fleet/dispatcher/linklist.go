package dispatcher

import (
	"cmp"
	"fmt"
)

// A linkList has postponed links of one site, oldest first. In a large job, those in its middle are in chunks on disk.
type linkList struct {
	head, tail []postponed
	onDisk     onDisk
}

// onDisk says which chunks a linkList has.
type onDisk struct {
	Number uint32 `json:"number,omitempty"` // 0 until it has had one
	First  uint32 `json:"first,omitempty"`
	End    uint32 `json:"end,omitempty"`
	Links  int    `json:"links,omitempty"`
}

func (l *linkList) len() int { return len(l.head) + l.onDisk.Links + len(l.tail) }

// first returns the first n links of one of a site's lists, which must have so many.
func (s *site) first(l *linkList, n int) []postponed {
	spill := &s.job.spill
	for d := &l.onDisk; len(l.head) < n && d.First < d.End; d.First++ {
		key := chunkKey(d.Number, d.First)
		value, found := spill.get(key)
		if !found {
			spill.err = cmp.Or(spill.err, fmt.Errorf("the disk lacks postponed links of %s", s.host))
		}
		chunk := spill.take(key, value)
		l.head, d.Links = append(l.head, s.loadLinks(chunk)...), d.Links-len(chunk)
	}
	if len(l.head) < n {
		moved := min(n-len(l.head), len(l.tail))
		l.head, l.tail, l.onDisk.Links = append(l.head, l.tail[:moved]...), l.tail[moved:], 0
	}
	return l.head[:min(n, len(l.head))]
}

// drop removes the first n links of one of a site's lists.
func (s *site) drop(l *linkList, n int) {
	dropped := s.first(l, n)
	l.head = l.head[len(dropped):]
	if len(l.head) == 0 {
		l.head = nil
	}
}

func (s *site) loadLinks(saved []savedTask) (links []postponed) {
	for _, link := range saved {
		links = append(links, postponed{s.origin(link.Root), int(link.Depth), newTask{link.ID.String(), link.URL, link.Anchor}})
	}
	return links
}

func saveLinks(links []postponed) (saved []savedTask) {
	for _, p := range links {
		saved = append(saved, savedTask{
			ID: p.task.id(), URL: p.task.url(), Anchor: p.task.anchor(), Root: p.origin.root, Depth: int32(p.depth),
		})
	}
	return saved
}
