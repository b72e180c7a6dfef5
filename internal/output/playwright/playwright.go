// Package playwright owns the writing of flows as tests for Playwright.
//
// A flow's texts come from pages and from files that people edit. They reach the code only as
// JSON strings, and never as a name, a comment or a pattern.
package playwright

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/agent/flow"
)

//go:embed site.mjs
var siteJS string

const header = `// Written by trawl flows export --playwright. Run it with: npx playwright test
//
// It really does what its steps say, and asks for no approval.
// BASE_URL replaces a test's scheme, host and port. Each test names the other variables that it needs.

import { expect, test } from "@playwright/test";

test.use({ viewport: { width: 1280, height: 800 } });

`

// Export returns a file with a test for each flow, or an error that names the first step which no test can take.
func Export(flows []*flow.Flow) (string, error) {
	var file strings.Builder
	file.WriteString(header + strings.ReplaceAll(siteJS, "playwright-core", "@playwright/test"))
	for _, f := range flows {
		t := &test{Flow: f, variables: map[string]bool{}}
		code, err := t.write()
		if err != nil {
			return "", fmt.Errorf("the flow %s cannot be a Playwright test: %w", f.ID(), err)
		}
		file.WriteString("\n" + code)
	}
	return file.String(), nil
}

// A test is the export of one flow.
type test struct {
	*flow.Flow
	// variables has the environment variables that its code reads.
	variables map[string]bool
	downloads int
}

func (t *test) write() (string, error) {
	switch {
	case t.DryRun:
		return "", errors.New("it is a dry run's, and stops before its first write; run the job once, and export that flow")
	case !strings.HasPrefix(t.Start, "/"):
		return "", errors.New("each row of its job has a start URL of its own; export the flow of a job with one URL")
	}
	var body strings.Builder
	fmt.Fprintf(&body, "  await page.goto(base + %s);\n  await site.settle();\n", t.address(t.Start))
	for i, step := range t.Steps {
		action, err := t.action(step)
		if err != nil {
			return "", fmt.Errorf("step %d (%s) %w", i+1, step.Tool, err)
		}
		statements := slices.Concat([]string{action, "await site.settle();"}, t.expectations(step.Expect))
		body.WriteString(block(fmt.Sprintf("%d. %s", i+1, step.Describe()), statements))
	}
	if checks := t.answerChecks(); len(checks) > 0 {
		body.WriteString(block("The outcome", checks))
	}

	const opening = `test(%s, async ({ page }) => {
  test.setTimeout(%d);
  const env = environment(%s);
  const base = new URL(process.env.BASE_URL ?? %s).origin;
  const site = new Site(page);
`
	const millisecondsPerStep = 30_000
	variables := append([]string{}, slices.Sorted(maps.Keys(t.variables))...)
	title := fmt.Sprintf("%s (%s)", t.Prompt, t.ID())
	code := fmt.Sprintf(opening, quote(title), (len(t.Steps)+1)*millisecondsPerStep, quote(variables), quote("https://"+t.Site))
	return code + body.String() + "});\n", nil
}

func block(title string, statements []string) string {
	return fmt.Sprintf("\n  await test.step(%s, async () => {\n    %s\n  });\n", quote(title), strings.Join(statements, "\n    "))
}

func (t *test) expectations(e flow.Expect) (statements []string) {
	if e.Path != "" {
		statements = append(statements, fmt.Sprintf("await expect(site.page).toHaveURL(atPath(%s));", t.text(e.Path)))
	}
	if e.File == "" {
		return statements
	}
	t.downloads++
	statements = append(statements, expectDownloads(t.downloads))
	if e.File != "*" {
		statements = append(statements, fmt.Sprintf("expect(site.downloads.at(-1)).toMatch(wording(%s));", t.text(e.File)))
	}
	return statements
}

func expectDownloads(fewest int) string {
	return fmt.Sprintf("await expect.poll(() => site.downloads.length).toBeGreaterThanOrEqual(%d);", fewest)
}

// described matches a line of a snapshot that stands for something other than text.
var described = regexp.MustCompile(`^(img|dialog|frame) "`)

// answerChecks returns the statements that check how the flow ends. Of an answer, they check only that its place is there.
func (t *test) answerChecks() (statements []string) {
	shows := func(line string) {
		const check = "await expect.poll(() => site.shows(%s)).toBe(true);"
		statements = append(statements, fmt.Sprintf(check, t.text(line)))
	}
	for line := range strings.Lines(t.Answer.Shows) {
		if !described.MatchString(line) {
			shows(strings.TrimSpace(line))
		}
	}
	for _, pointer := range slices.Sorted(maps.Keys(t.Answer.Rules)) {
		for _, r := range t.Answer.Rules[pointer][:min(len(t.Answer.Rules[pointer]), 1)] {
			if r.Label != "" {
				shows(r.Label)
			} else if r.CSS != "" {
				const check = "await expect(site.page.locator(%s).first()).toBeAttached();"
				statements = append(statements, fmt.Sprintf(check, quote("css="+r.CSS)))
			}
		}
	}
	if t.Answer.Files > 0 {
		statements = append(statements, expectDownloads(t.Answer.Files))
	}
	return statements
}

// quote returns the literal for a value that has come from JSON.
func quote(value any) string {
	data, _ := json.Marshal(value) // which also escapes the characters that end a line in JavaScript
	return string(data)
}

// text returns the expression for a text with placeholders.
func (t *test) text(template string) string { return t.join(template, "%s") }

// address is text for a URL, in which values are escaped.
func (t *test) address(template string) string { return t.join(template, "encodeURIComponent(%s)") }

func (t *test) join(template, valueFormat string) string {
	var terms []string
	for _, part := range t.Parts(template) {
		switch part.Kind {
		case flow.PartText:
			terms = append(terms, quote(part.Text))
		case flow.PartYear:
			terms = append(terms, "String(new Date().getFullYear())")
		default:
			terms = append(terms, fmt.Sprintf(valueFormat, t.variable(part)))
		}
	}
	if terms == nil {
		return `""`
	}
	return strings.Join(terms, " + ")
}

// variable returns the expression for a part that the environment gives.
// Each name has a prefix, so that no flow can name any other variable.
func (t *test) variable(part flow.Part) string {
	prefixes := map[flow.PartKind]string{
		flow.PartVar: "VAR_", flow.PartSecret: "SECRET_", flow.PartHidden: "HIDDEN_", flow.PartInput: "INPUT_FILE",
	}
	name := prefixes[part.Kind] + part.Text
	t.variables[name] = true
	return "env[" + quote(name) + "]"
}
