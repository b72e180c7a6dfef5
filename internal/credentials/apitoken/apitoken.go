// Package apitoken owns the tokens of the HTTP API, and what each may do.
package apitoken

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A Right is something that a token may do. None includes another.
type Right string

// The rights.
const (
	Read    Right = "read"
	Submit  Right = "submit"
	Approve Right = "approve"
)

func allRights() []Right { return []Right{Read, Submit, Approve} }

// A Token admits its holder to some of the API.
type Token struct {
	Name   string
	Rights []Right
	Value  string
}

var tokenName = regexp.MustCompile(`^[\w.@-]{1,64}$`)

// Parse reads TRAWL_API_TOKEN, which may do everything, and TRAWL_API_TOKENS.
// Either may be empty. An error quotes nothing, since any part could be a token.
func Parse(single, named string) ([]Token, error) {
	var tokens []Token
	if single != "" {
		tokens = append(tokens, Token{Name: "TRAWL_API_TOKEN", Rights: allRights(), Value: single})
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
		if slices.ContainsFunc(tokens, func(other Token) bool { return other.Name == token.Name || other.Value == token.Value }) {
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
	token := Token{Name: parts[0], Value: parts[2]}
	if !tokenName.MatchString(token.Name) {
		return Token{}, errors.New("must have a name of 1 to 64 letters, digits, dots, hyphens, underscores or @")
	}
	for word := range strings.SplitSeq(parts[1], "+") {
		if !slices.Contains(allRights(), Right(word)) {
			return Token{}, errors.New("has a right that is not read, submit or approve; join several with +")
		}
		token.Rights = append(token.Rights, Right(word))
	}
	return token, nil
}

// Find returns the token with the given value, or nil. It compares digests, so that its timing does not reveal a token's length.
func Find(tokens []Token, given string) *Token {
	digest := sha256.Sum256([]byte(strings.TrimSpace(given)))
	for _, token := range tokens {
		if own := sha256.Sum256([]byte(token.Value)); hmac.Equal(digest[:], own[:]) {
			return &token
		}
	}
	return nil
}
