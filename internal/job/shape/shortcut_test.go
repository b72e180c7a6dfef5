package shape_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/trawlfleet/trawl/internal/job/shape"
)

func randomValue(random *rand.Rand, depth int) any {
	text := func() string {
		pieces := []string{"", "", " ", "a", "<&>", `"`, `\`, "\n", "\x7f", "é", "\u2028", "\xff"}
		return pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))]
	}
	switch draw := random.IntN(8); {
	case draw < 2 && depth > 0:
		object := map[string]any{}
		for range random.IntN(4) {
			object[text()] = randomValue(random, depth-1)
		}
		return object
	case draw < 4 && depth > 0:
		list := []any{}
		for range random.IntN(4) {
			list = append(list, randomValue(random, depth-1))
		}
		return list
	case draw == 4:
		return []any{nil, nil, false, json.Number("0")}[random.IntN(4)]
	}
	return text()
}

func TestShortcutsAgreeWithThePlainWays(t *testing.T) {
	t.Parallel()
	var anything *shape.Shape
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		value := randomValue(random, 3)
		if want, err := shape.Marshal(value); err != nil || !bytes.Equal(anything.Encode(value), want) {
			t.Fatalf("Encode gives %s, and Marshal %s, %v", anything.Encode(value), want, err)
		}
		if leaves := slices.Collect(anything.Leaves(value)); shape.IsEmpty(value) != (len(leaves) == 0) {
			t.Fatalf("IsEmpty(%q) = %v, but its leaves are %v", value, shape.IsEmpty(value), leaves)
		}
	}
}
