// Package secretref owns {{secret:NAME}}, the placeholder that stands for a
// secret in a job and in what a model reads and types.
package secretref

import "regexp"

var (
	namePattern = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,100}$`)
	placeholder = regexp.MustCompile(`\{\{\s*secret\s*:\s*([^{}]*?)\s*\}\}`)
)

// ValidName reports whether a secret may have this name.
func ValidName(name string) bool { return namePattern.MatchString(name) }

// For returns the placeholder for the secret of this name.
func For(name string) string { return "{{secret:" + name + "}}" }

// Names returns the names of the secrets whose placeholders text has.
func Names(text string) (names []string) {
	for _, m := range placeholder.FindAllStringSubmatch(text, -1) {
		names = append(names, m[1])
	}
	return names
}

// Replace puts what value returns for a name in the place of each placeholder.
func Replace(text string, value func(name string) string) string {
	return placeholder.ReplaceAllStringFunc(text, func(p string) string { return value(Names(p)[0]) })
}

// Only reports whether text is placeholders and nothing else.
func Only(text string) bool {
	return text != "" && placeholder.ReplaceAllString(text, "") == ""
}
