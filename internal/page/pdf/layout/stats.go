package layout

import (
	"math"
	"slices"
)

// stats count the sizes of type, and the distances between its lines, on the pages so far. Their keys are in half points.
type stats struct {
	sizes          map[int]int         // bytes of proportional text, by size
	monospaceSizes map[int]int         // the same for monospace
	leadings       map[int]map[int]int // pairs of long lines, by size and then by distance
	all, monospace int
	bold           int
}

// A bodyType is the type that most of a file is set in.
type bodyType struct {
	size                float64
	isMonospace, isBold bool
}

func newStats() *stats {
	return &stats{sizes: map[int]int{}, monospaceSizes: map[int]int{}, leadings: map[int]map[int]int{}}
}

func halfPoints(points float64) int { return int(math.Round(2 * min(points, 1000))) }

func (st *stats) add(s *sheet) {
	for i, l := range s.phrases {
		if l.rows != nil {
			continue
		}
		for _, w := range l.words {
			st.addWord(w)
		}
		if i > 0 {
			st.addPair(s.phrases[i-1], l)
		}
	}
	// Tables are often in smaller type, so they count for little, but they may be all that there is.
	for _, l := range s.phrases {
		for _, row := range l.rows {
			st.sizes[halfPoints(l.size)] += 4 * len(row.cells)
			st.all += 4 * len(row.cells)
		}
	}
}

func (st *stats) addWord(w *Word) {
	st.all += len(w.Text)
	if w.Font.IsBold {
		st.bold += len(w.Text)
	}
	if w.Font.IsMonospace {
		st.monospace += len(w.Text)
		st.monospaceSizes[halfPoints(w.Size)] += len(w.Text)
	} else {
		st.sizes[halfPoints(w.Size)] += len(w.Text)
	}
}

// addPair counts the distance between two lines that are likely to be of one paragraph.
func (st *stats) addPair(above, below *line) {
	const longLine = 12
	distance := below.baseline - above.baseline
	size := halfPoints(above.size)
	if size != halfPoints(below.size) || distance < 0.8*above.size || distance > widestLeading*above.size {
		return
	}
	if above.rows != nil || above.Width() < longLine*above.size || above.overlapX(below.Box) <= 0 || above.endsSentence() {
		return
	}
	if st.leadings[size] == nil {
		st.leadings[size] = map[int]int{}
	}
	st.leadings[size][halfPoints(distance)]++
}

func (st *stats) body() bodyType {
	body := bodyType{isMonospace: st.monospace*100 > st.all*97, isBold: st.bold*10 > st.all*7}
	sizes := st.sizes
	if body.isMonospace {
		sizes = st.monospaceSizes
	}
	body.size = float64(commonest(sizes)) / 2
	return body
}

// leading returns the usual distance between the baselines of a paragraph in a size.
func (st *stats) leading(size float64) float64 {
	const usual, wide, enoughPairs = 1.3, 1.7, 3
	counts := st.leadings[halfPoints(size)]
	distance := commonest(counts)
	if leading := float64(distance) / 2; distance > 0 && (leading < wide*size || counts[distance] >= enoughPairs) {
		return leading
	}
	return usual * size
}

// commonest returns the key with the highest count, and the lowest of several such. It is 0 for no keys.
func commonest(counts map[int]int) int {
	var best, bestCount int
	for key, count := range counts {
		if count > bestCount || count == bestCount && key < best {
			best, bestCount = key, count
		}
	}
	return best
}

// median sorts values, which must not be empty, and returns the one in the middle.
func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// most reports whether more than half of the items pass a test.
func most[T any](items []T, passes func(T) bool) bool { return 2*count(items, passes) > len(items) }

func count[T any](items []T, passes func(T) bool) int {
	var n int
	for _, item := range items {
		if passes(item) {
			n++
		}
	}
	return n
}
