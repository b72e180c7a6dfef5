package httpapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A right is something that a token may do. None includes another.
type right string

const (
	mayRead    right = "read"
	maySubmit  right = "submit"
	mayApprove right = "approve"
)

func allRights() []right { return []right{mayRead, maySubmit, mayApprove} }

// neededRight takes a route that names no right, and is not a GET, for an approver's.
func (r route) neededRight() right {
	if r.method == http.MethodGet {
		return cmp.Or(r.needs, mayRead)
	}
	return cmp.Or(r.needs, mayApprove)
}

// A Token admits its holder to some of the API.
type Token struct {
	name   string
	rights []right
	value  string
}

var tokenName = regexp.MustCompile(`^[\w.@-]{1,64}$`)

// ParseTokens reads TRAWL_API_TOKEN, which may do everything, and TRAWL_API_TOKENS.
// Either may be empty. An error quotes nothing, since any part could be a token.
func ParseTokens(single, named string) ([]Token, error) {
	var tokens []Token
	if single != "" {
		tokens = append(tokens, Token{name: "TRAWL_API_TOKEN", rights: allRights(), value: single})
	}
	entries := strings.FieldsFunc(named, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if named != "" && len(entries) == 0 {
		return nil, errors.New("it has no entry; write one like ci:read+submit:TOKEN")
	}
	for i, entry := range entries {
		token, err := parseToken(entry)
		if err != nil {
			return nil, fmt.Errorf("entry %d %w", i+1, err)
		}
		if slices.ContainsFunc(tokens, func(other Token) bool { return other.name == token.name || other.value == token.value }) {
			return nil, fmt.Errorf("entry %d has the name or the value of another token; give each its own", i+1)
		}
		tokens = append(tokens, token)
	}
	return tokens, nil
}

func parseToken(entry string) (Token, error) {
	parts := strings.SplitN(entry, ":", 3)
	if len(parts) < 3 || parts[2] == "" {
		return Token{}, errors.New("is not NAME:RIGHTS:TOKEN; write it like ci:read+submit:TOKEN")
	}
	token := Token{name: parts[0], value: parts[2]}
	if !tokenName.MatchString(token.name) {
		return Token{}, errors.New("must have a name of 1 to 64 letters, digits, dots, hyphens, underscores or @")
	}
	for word := range strings.SplitSeq(parts[1], "+") {
		if !slices.Contains(allRights(), right(word)) {
			return Token{}, errors.New("has a right that is not read, submit or approve; join several with +")
		}
		token.rights = append(token.rights, right(word))
	}
	return token, nil
}
