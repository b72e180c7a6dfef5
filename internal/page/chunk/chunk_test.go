package chunk_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/trawlfleet/trawl/internal/page/chunk"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const pageURL = "https://example.com/manual"

func split(t *testing.T, markdown string, limit int, earlier ...tasks.Chunk) []tasks.Chunk {
	t.Helper()
	opts := chunk.Options{MaxTokens: limit, Page: pageURL, Earlier: earlier}
	chunks, err := chunk.Split(chunk.Document{Markdown: markdown, URL: pageURL}, opts)
	if err != nil {
		t.Fatal(err)
	}
	return chunks
}

func textsOf(chunks []tasks.Chunk) (texts []string) {
	for _, c := range chunks {
		texts = append(texts, c.Text)
	}
	return texts
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

// checkBound checks that each chunk has text, an id of its own, and a true count of tokens within the limit.
func checkBound(t *testing.T, chunks []tasks.Chunk, limit int) {
	t.Helper()
	tokenizer, ids := codec.NewCl100kBase(), map[string]bool{}
	for _, c := range chunks {
		tokens, err := tokenizer.Count(c.Text)
		if err != nil || tokens != c.Tokens || tokens > limit || strings.TrimSpace(c.Text) == "" || ids[c.ID] {
			t.Fatalf("with a limit of %d, this chunk has %d tokens (%v): %+v", limit, tokens, err, c)
		}
		ids[c.ID] = true
	}
}

// checkWhole checks that the chunks, without what tables and code repeat, are the Markdown but for white space.
func checkWhole(t *testing.T, chunks []tasks.Chunk, markdown string) {
	t.Helper()
	rest := withoutSpace(markdown)
	for _, c := range chunks {
		text := withoutSpace(c.Text)
		for _, opening := range []string{tableHeader, codeFence + "go"} {
			if !strings.HasPrefix(rest, text) && !strings.HasPrefix(rest, withoutSpace(opening)) {
				text = strings.TrimPrefix(text, withoutSpace(opening))
			}
		}
		if !strings.HasPrefix(rest, text) {
			text = strings.TrimSuffix(text, codeFence)
		}
		if !strings.HasPrefix(rest, text) || !utf8.ValidString(c.Text) {
			t.Fatalf("the chunk %q does not go on with %.200q", c.Text, rest)
		}
		rest = rest[len(text):]
	}
	if rest != "" {
		t.Fatalf("no chunk has %.200q", rest)
	}
}

const tableHeader, codeFence = "| Part | Use |\n| --- | --- |\n", "```"

// A writer makes up Markdown.
type writer struct{ *rand.Rand }

func newWriter(seed int) writer { return writer{rand.New(rand.NewPCG(uint64(seed), 16))} }

func (w writer) join(most int, separator string, part func() string) string {
	parts := make([]string, 1+w.IntN(most))
	for i := range parts {
		parts[i] = part()
	}
	return strings.Join(parts, separator)
}

func (w writer) word() string {
	words := strings.Fields("the valve opens when a pump runs dry and water leaves tank über 42 मीटर 👩‍🔧 `a.b` [see](https://example.com/?a=B)")
	return words[w.IntN(len(words))]
}

func (w writer) ideograph() string { return string(rune(0x4E00 + w.IntN(300))) }
func (w writer) sentence() string  { return "Then " + w.join(14, " ", w.word) + "." }
func (w writer) paragraph() string { return w.join(4, " ", w.sentence) }

func (w writer) block() string {
	switch w.IntN(16) {
	case 0, 1:
		return strings.Repeat("#", 1+w.IntN(4)) + " " + w.join(5, " ", w.word)
	case 2:
		return tableHeader + w.join(30, "\n", func() string { return "| " + w.word() + " | " + w.sentence() + " |" })
	case 3:
		code := w.join(30, "\n", func() string { return []string{"", "# ", "\t\t"}[w.IntN(3)] + w.sentence() })
		return codeFence + "go\n" + code + "\n" + codeFence
	case 4:
		return w.join(12, "\n", func() string { return []string{"- ", "  - ", "> "}[w.IntN(3)] + w.sentence() })
	case 5:
		return w.join(20, "。", func() string { return w.join(40, "", w.ideograph) })
	case 6:
		return w.join(3000, "", func() string { return string(rune('a' + w.IntN(26))) })
	case 7:
		return w.join(60, " ", w.sentence)
	case 8:
		return strings.Repeat("The same again.\n\n", w.IntN(60)) + "e" + strings.Repeat("\u0301", w.IntN(200))
	}
	return w.paragraph()
}

func TestChunksHoldAllTheTextInOrderAndWithinTheBound(t *testing.T) {
	t.Parallel()
	for seed := range 80 {
		w := newWriter(seed)
		limit := []int{tasks.MinChunkTokens, 64, 200, 512}[seed%4]
		var earlier []tasks.Chunk
		markdown := ""
		for range 2 { // the second time, as a recrawl of a page that has grown at both ends
			markdown = w.join(8, "\n\n", w.block) + "\n\n" + markdown + "\n\n" + w.block()
			earlier = split(t, markdown, limit, earlier...)
			checkBound(t, earlier, limit)
			checkWhole(t, earlier, markdown)
		}
		if diff := cmp.Diff(earlier, split(t, markdown, limit, earlier...)); diff != "" {
			t.Fatalf("seed %d: a page that is the same has other chunks:\n%s", seed, diff)
		}
	}
}

// changed returns how many chunks an edit has removed or added, whichever is more.
func changed(before, after []tasks.Chunk) int {
	forward, backward := tasks.Result{Chunks: after}, tasks.Result{Chunks: before}
	forward.NoteRemovedChunks(before)
	backward.NoteRemovedChunks(after)
	return max(len(forward.RemovedChunks), len(backward.RemovedChunks))
}

func TestAnEditChangesAtMostTwoChunks(t *testing.T) {
	t.Parallel()
	const limit, edits = 256, 40
	w := newWriter(1)
	for _, page := range []struct {
		name, separator string
		part            func() string
	}{
		{"a manual", "\n\n", func() string { return []string{"## " + w.word() + "\n\n", "", "", "", ""}[w.IntN(5)] + w.paragraph() }},
		{"no headings", "\n\n", w.paragraph},
		{"one paragraph", " ", w.sentence},
		{"Chinese", "。", func() string { return w.join(30, "", w.ideograph) }},
		{"one word", "", func() string { return w.join(12, "", w.ideograph) }},
		{"repeats", "\n\n", func() string { return "Keep the valve shut while the pump runs." }},
	} {
		parts := make([]string, 120)
		for i := range parts {
			parts[i] = page.part()
		}
		before := split(t, strings.Join(parts, page.separator), limit)
		localAfresh := 0
		for i := range edits {
			edited, at := slices.Clone(parts), w.IntN(len(parts))
			addition := []string{"x", " Then check the seal once more."}[i%2]
			if page.separator == "" {
				addition = withoutSpace(addition)
			}
			edited[at] += addition
			markdown := strings.Join(edited, page.separator)
			if n := changed(before, split(t, markdown, limit, before...)); n < 1 || n > 2 {
				t.Errorf("%s: an edit of part %d changed %d of %d chunks", page.name, at, n, len(before))
			}
			if changed(before, split(t, markdown, limit)) <= 2 {
				localAfresh++
			}
		}
		t.Logf("%s: without the earlier chunks, %d of %d edits changed at most two", page.name, localAfresh, edits)
		if localAfresh < edits*3/4 {
			t.Errorf("%s: without the earlier chunks, only %d of %d edits changed at most two", page.name, localAfresh, edits)
		}
	}
}

func TestHeadings(t *testing.T) {
	t.Parallel()
	markdown := "Foreword\n\n# Pump\n\n## The `a_b` [*valve*](https://example.com) \\& R\\&amp;D\n\nShut.\n\n```\n# a comment\n```\n\n" +
		"### Empty\n\nSeals\n-----\r\n\r\n- ## A card\n\n# Tank"
	var got [][]string
	for _, c := range split(t, markdown, 512) {
		firstLine, _, _ := strings.Cut(c.Text, "\n")
		got = append(got, append([]string{firstLine}, c.Headings...))
	}
	const valve = "The a_b valve & R&amp;D"
	want := [][]string{
		{"Foreword"}, {"# Pump", "Pump", valve}, {"### Empty", "Pump", valve, "Empty"}, {"Seals", "Pump", "Seals"}, {"# Tank", "Tank"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestATableOrCodeIsCutOnlyIfItAloneIsTooLarge(t *testing.T) {
	t.Parallel()
	for opening, closing := range map[string]string{tableHeader: "", "  ~~~~sh\n": "\n  ~~~~"} {
		var rows []string
		for i := range 12 {
			rows = append(rows, fmt.Sprintf("| seal %d | Keeps water in. Wears out. |", i))
		}
		block := opening + strings.Join(rows, "\n") + closing
		tokens := split(t, block, 512)[0].Tokens
		if texts := textsOf(split(t, "# Parts\n\nSee below.\n\n"+block+"\n\nThat is all.", tokens)); !slices.Contains(texts, block) {
			t.Errorf("a block that fits is not whole in %q", texts)
		}
		var got []string
		for _, text := range textsOf(split(t, block, tokens/3)) {
			body, isOpened := strings.CutPrefix(text, opening)
			body, isClosed := strings.CutSuffix(body, closing)
			if !isOpened || !isClosed {
				t.Errorf("%q cannot stand alone", text)
			}
			got = append(got, strings.Split(body, "\n")...)
		}
		if diff := cmp.Diff(rows, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestProseIsCutBetweenSentences(t *testing.T) {
	t.Parallel()
	for _, sentence := range []string{
		"Read [Pumps. Part Two](https://example.com/?A) first. ", "Ask https://example.com/?Q=a now. ", "水泵运行时请关闭阀门。",
	} {
		for _, text := range textsOf(split(t, strings.Repeat(sentence, 30), 64)) {
			if strings.TrimSpace(strings.ReplaceAll(text, strings.TrimSpace(sentence), "")) != "" {
				t.Errorf("%q has a part of a sentence", text)
			}
		}
	}
}

func TestASecretIsMaskedBeforeItCanBeCut(t *testing.T) {
	t.Parallel()
	secret := strings.Repeat("hunter two ", 40)
	first := "# One\n\n" + secret + "end"
	doc := chunk.Document{Markdown: first + "\n\n# Two", URL: pageURL, Anchors: []chunk.Anchor{{Offset: len(first), Name: "två 2"}}}
	chunks, err := chunk.Split(doc, chunk.Options{MaxTokens: 32, Mask: strings.NewReplacer(secret, "{{secret:X}} ").Replace})
	if diff := cmp.Diff([]string{"# One\n\n{{secret:X}} end", "# Two"}, textsOf(chunks)); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	if chunks[0].URL != pageURL || chunks[1].URL != pageURL+"#tv%C3%A5%202" {
		t.Errorf("the anchors have moved: %+v", chunks)
	}
}

func TestAPageOverTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	_, err := chunk.Split(chunk.Document{Markdown: strings.Repeat("a", 32<<20+1)}, chunk.Options{MaxTokens: 512})
	if !errors.Is(err, chunk.ErrTooLarge) {
		t.Errorf("the error is %v", err)
	}
}

func FuzzSplit(f *testing.F) {
	gap := strings.Repeat(" \n", 400)
	for _, seed := range []string{
		"", " \n", "```", "```\n```", "a|b\n-|-", "# \n#\n=\n=", "\xff\xfe", "```\n" + gap + "a" + gap + "```", "a" + gap + "b",
		strings.Repeat("| head ", 60) + "|\n|-|\n| a |", tableHeader + "| " + strings.Repeat("long ", 99) + "|",
		strings.Repeat("> ", 500) + "a",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, markdown string) {
		chunks := split(t, markdown, tasks.MinChunkTokens)
		checkBound(t, chunks, tasks.MinChunkTokens)
		rest := strings.Join(textsOf(chunks), "\n")
		for _, r := range withoutSpace(strings.ToValidUTF8(markdown, "")) {
			_, after, found := strings.Cut(rest, string(r))
			if !found {
				t.Fatalf("%q is lost from %q", r, textsOf(chunks))
			}
			rest = after
		}
	})
}
