package condition

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
)

// CEL's names are ASCII words, and a field may be called preço or `unit price`.
// Such a name goes through CEL in hexadecimal, after this prefix.
const encodedPrefix = "_field_"

var (
	plainName   = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	encodedName = regexp.MustCompile(encodedPrefix + `[0-9a-f]*`)
	// token matches a string, which stays as it is; a name in backquotes; or a word.
	token = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" + `|[\pL_][\pL\pM\pN_]*`)
)

// reserved reports whether CEL keeps a word for itself, though no condition has a use for it.
func reserved(word string) bool {
	return slices.Contains([]string{
		"as", "break", "const", "continue", "else", "for", "function", "if", "import", "let", "loop", "package",
		"namespace", "return", "var", "void", "while", "type", "list", "bytes",
	}, word)
}

func encodeName(name string) string {
	if plainName.MatchString(name) && !reserved(name) {
		return name
	}
	return encodedPrefix + hex.EncodeToString([]byte(name))
}

func encodeNames(source string) string {
	return token.ReplaceAllStringFunc(source, func(text string) string {
		if text[0] == '"' || text[0] == '\'' {
			return text
		}
		return encodeName(strings.Trim(text, "`"))
	})
}

func decodeNames(message string) string {
	return encodedName.ReplaceAllStringFunc(message, func(text string) string {
		name, err := hex.DecodeString(strings.TrimPrefix(text, encodedPrefix))
		if err != nil {
			return text
		}
		return string(name)
	})
}
