package document

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// The fonts Symbol and Wingdings have signs in the places of letters, so that "5 mg" can show as "5 μg".
// Office writes such a place as a letter, or as a private character that is symbolArea higher.
const symbolArea = 0xF000

// These are Adobe's encoding of Symbol, from 0x20 and from 0xA0. The pieces of tall brackets have no character.
const (
	symbolLow  = ` !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼`
	symbolHigh = `€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…��↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑�����������⟩∫⌠�⌡���������`
)

// inFont returns the characters that text shows in a font.
func inFont(font, text string) string {
	var signAt func(place rune) rune
	switch strings.ToLower(strings.Trim(font, `'"`)) {
	case "symbol":
		signAt = symbolAt
	case "wingdings":
		signAt = wingdingAt
	default:
		return text
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r > ' ' && r <= '~':
			return signAt(r)
		case r >= symbolArea && r <= symbolArea+0xFF:
			return signAt(r - symbolArea)
		}
		return r
	}, text)
}

func symbolAt(place rune) rune {
	switch {
	case place >= 0x20 && place <= 0x7E:
		return []rune(symbolLow)[place-0x20]
	case place >= 0xA0 && place <= 0xFE:
		return []rune(symbolHigh)[place-0xA0]
	}
	return utf8.RuneError
}

// wingdingAt knows the ticks, boxes, arrows and faces that documents use in place of words.
func wingdingAt(place rune) rune {
	const (
		places = " JKLlnoq\u00a7\u00a8\u00df\u00e0\u00e1\u00e2\u00e7\u00e8\u00fb\u00fc\u00fd\u00fe"
		signs  = " ☺😐☹●■☐☐▪☐←→↑↓←→✗✓☒☑"
	)
	if i := slices.Index([]rune(places), place); i >= 0 {
		return []rune(signs)[i]
	}
	return utf8.RuneError
}
