package markdown

import "strings"

// Fence returns code as a block that nothing in it can close.
func Fence(code, language string) string {
	fence := strings.Repeat("`", max(longestBackticks(code)+1, 3))
	return fence + language + "\n" + code + "\n" + fence
}

func appendCodeSpan(out, code []byte) []byte {
	fence, pad := strings.Repeat("`", longestBackticks(code)+1), ""
	if code[0] == '`' || code[len(code)-1] == '`' {
		pad = " "
	}
	out = append(append(out, fence...), pad...)
	out = append(out, code...)
	return append(append(out, pad...), fence...)
}

func longestBackticks[T string | []byte](code T) (longest int) {
	run := 0
	for i := range len(code) {
		run++
		if code[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}
