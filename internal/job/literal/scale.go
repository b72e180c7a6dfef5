package literal

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Magnitude returns the power of ten that follows n, a number in text, as in
// "8.1k" and "1,6 milhões", and where its word ends. The power is 0 if none does.
func Magnitude(text string, n Number) (power, end int) {
	end = n.End
	for range 2 { // "mil millones"
		rest := strings.TrimLeft(text[end:], " \u00a0\u202f")
		size := len(rest) - len(strings.TrimLeftFunc(rest, unicode.IsLetter))
		more := powerOf(rest[:size])
		if before, _ := utf8.DecodeLastRuneInString(text[:n.Start]); rest[:size] == "m" && isCurrency(before) {
			more = 6 // elsewhere it is metres
		}
		if more == 0 || power > 0 && size < len("mil") {
			break
		}
		power, end = power+more, len(text)-len(rest)+size
	}
	return power, end
}

// powerOf knows a few languages. With any other word, such as the "Mio." of "1,2 Mio.",
// 1200000 is not found on the page, so a model must quote the words that it has taken
// it from. A recipe or a flow leaves a number to the model when a new word follows it.
func powerOf(word string) int {
	switch word {
	case "M":
		return 6
	case "B":
		return 9
	}
	switch strings.ToLower(word) {
	case "k", "thousand", "mil":
		return 3
	case "million", "millions", "milhão", "milhões", "millón", "millones":
		return 6
	case "bn", "billion", "billions", "bilhão", "bilhões":
		return 9
	}
	return 0
}

// Scale multiplies a plain decimal by a power of ten, which is not negative.
func Scale(value string, power int) string {
	if value == "" || power == 0 {
		return value
	}
	digits := strings.TrimPrefix(value, "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	fraction += strings.Repeat("0", power)
	return value[:len(value)-len(digits)] + decimal(whole+fraction[:power], fraction[power:])
}
