package e2e

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/frontend/apischema"
	"github.com/trawlfleet/trawl/internal/frontend/cli"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// agree holds a list in the manual to one from the code, in both directions and in any order.
func agree(t *testing.T, what string, manual, code []string) {
	t.Helper()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(manual, code)))) {
		if !slices.Contains(manual, name) {
			t.Errorf("%s: the manual lacks %q", what, name)
		} else if !slices.Contains(code, name) {
			t.Errorf("%s: the manual has %q, and the code does not", what, name)
		}
	}
}

// codeIn returns what a column has in backquotes.
func codeIn(rows [][]markdown, column int) (all []string) {
	for _, row := range rows {
		all = append(all, row[column].code()...)
	}
	return all
}

// plainValues writes equal values alike, such as 2m and 2m0s.
func plainValues(values []string) (plain []string) {
	for _, value := range values {
		if d, err := time.ParseDuration(value); err == nil && value != "0" {
			value = d.String()
		}
		plain = append(plain, strings.ToLower(value))
	}
	return plain
}

func jsonFields[T any]() []string {
	return slices.Collect(maps.Keys(apischema.Of(reflect.TypeFor[T]()).Properties))
}

// constantsOf returns the values that pkg/tasks declares for a type.
func constantsOf[T ~string]() (values []string) {
	for _, path := range testkit.Must(filepath.Glob("../pkg/tasks/*.go")) {
		values = append(values, submatches(`(?m)^\t\w+ +`+reflect.TypeFor[T]().Name()+` += "(\w+)"`, readFile(path))...)
	}
	return values
}

func TestTheManualHasAJobsFieldsAndDefaults(t *testing.T) {
	t.Parallel()
	defaults := map[string][]string{}
	for _, field := range new(tasks.Job).Fields() {
		// Resolve leaves out a default that a zero stands for, and then the help has it.
		defaults[field.Name] = submatches(`\(default (\w+)\)`, field.Help)
		if _, isBool := field.Value.(*bool); isBool {
			defaults[field.Name] = []string{"false"}
		}
	}
	for _, job := range []tasks.Job{{}, {Prompt: "Look"}, {Kind: tasks.KindCrawl}, {Kind: tasks.KindMap}} {
		job.URLs = []string{"a.example"}
		var given, resolved map[string]json.RawMessage
		testkit.Check(t, json.Unmarshal(testkit.Must(json.Marshal(job)), &given))
		testkit.Check(t, json.Unmarshal(testkit.Must(json.Marshal(testkit.Must(job.Resolve()))), &resolved))
		for name, value := range resolved {
			if given[name] == nil {
				defaults[name] = append(defaults[name], strings.Trim(string(value), `["]`))
			}
		}
	}

	rows := manualPage("docs/jobs.md").rows(t, "Fields", "Field")
	agree(t, "fields", codeIn(rows, 0), slices.Collect(maps.Keys(defaults)))
	for _, row := range rows {
		for _, name := range row[0].code() {
			agree(t, "the default of "+name, plainValues(row[1].code()), plainValues(defaults[name]))
			if choices := apischema.Choices()[name]; choices != nil {
				agree(t, "the values of "+name, row[2].code(), choices)
			}
		}
	}
}

func TestTheManualHasResultsStatusesAndCodes(t *testing.T) {
	t.Parallel()
	page := manualPage("docs/jobs.md")
	summaryRows := page.rows(t, "Summaries", "Fields")
	agree(t, "a result's fields", codeIn(page.rows(t, "Results", "Fields"), 0), jsonFields[tasks.Result]())
	agree(t, "a summary's fields", codeIn(summaryRows, 0), jsonFields[tasks.Summary]())

	about := func(rows [][]markdown, name string) []string {
		return codeIn(slices.DeleteFunc(slices.Clone(rows), func(row []markdown) bool { return !slices.Contains(row[0].code(), name) }), 1)
	}
	agree(t, "reasons to drop a link", about(summaryRows, "dropped"), constantsOf[tasks.DropReason]())
	agree(t, "events", about(page.rows(t, "Subjects", "Subject"), "trawl.events.<job>.<task>"), constantsOf[tasks.EventType]())
	agree(t, "changes", codeIn(manualPage("docs/crawling.md").rows(t, "Recrawls", "`change`"), 0), constantsOf[tasks.Change]())

	taskRows := page.rows(t, "Statuses and codes", "Status")
	agree(t, "statuses", append(codeIn(taskRows, 0), about(summaryRows, "status")...), constantsOf[tasks.Status]())
	codes := codeIn(page.rows(t, "Summaries", "A job that"), 2)
	for _, row := range taskRows {
		statuses := row[0].code()
		own := markdown(regexp.MustCompile(` \(.*?\)`).ReplaceAllString(string(row[1]), "")).code()
		if len(own) == 0 {
			own = statuses
		}
		for _, code := range own {
			if status := tasks.Code(code).Status(); !slices.Contains(statuses, string(status)) {
				t.Errorf("the code %s comes with the status %s, and the manual says %s", code, status, statuses)
			}
		}
		codes = append(codes, own...)
	}
	agree(t, "codes", codes, constantsOf[tasks.Code]())
}

func TestTheManualHasTheSettingsAndTheirDefaults(t *testing.T) {
	t.Parallel()
	// A program with every group of settings shows which variables are read, by reading them.
	var read []string
	settings, flags := &config.Settings{}, pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.Register(flags, ^config.Group(0), slog.LevelInfo)
	testkit.Check(t, settings.Load(flags, func(name string) string {
		read = append(read, name)
		return ""
	}))
	ours := func(name string) bool { // and not the system's, OpenTelemetry's, or another's NAME_FILE
		base, isFile := strings.CutSuffix(name, "_FILE")
		return regexp.MustCompile(`^(TRAWL|NATS|REDIS|LLM|OPENAI)_`).MatchString(name) && (!isFile || !slices.Contains(read, base))
	}
	defaults := map[string][]string{"TRAWL_HTTP": {"off"}, "TRAWL_LOG_LEVEL": {"warn"}} // those that other programs have
	flags.VisitAll(func(f *pflag.Flag) {
		for _, name := range submatches(`\[\$(\w+)\]`, f.Usage) {
			if !slices.Contains([]string{"", "0", "0s", "[]"}, f.DefValue) {
				defaults[name] = append(defaults[name], f.DefValue)
			}
		}
	})

	rows := manualPage("docs/settings.md").rows(t, "", "Variable")
	agree(t, "settings", codeIn(rows, 0), slices.DeleteFunc(slices.Clone(read), func(name string) bool { return !ours(name) }))
	for _, row := range rows {
		for _, name := range row[0].code() {
			agree(t, "the default of "+name, plainValues(row[1].code()), plainValues(defaults[name]))
		}
	}
}

// helpPages returns the help of every command, by its words.
func helpPages(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	var visit func(command string)
	visit = func(command string) {
		words, program := strings.Fields(command), cli.Trawl
		switch words[0] {
		case "dispatcher":
			program = cli.Dispatcher
		case "mapper":
			program = cli.Mapper
		case "agent-worker":
			program = cli.AgentWorker
		}
		var out strings.Builder
		process := cli.Process{Args: append(words[1:], "--help"), Getenv: func(string) string { return "" }, Stdout: &out, Stderr: &out}
		testkit.Equal(t, command, program(t.Context(), process), 0)
		pages[command] = out.String()
		for _, list := range submatches(`(?s)Available Commands:\n(.*?)\n\n`, out.String()) {
			for _, name := range submatches(`(?m)^  (\S+)`, list) {
				visit(command + " " + name)
			}
		}
	}
	for _, program := range []string{"trawl", "dispatcher", "mapper", "agent-worker"} {
		visit(program)
	}
	delete(pages, "trawl help")
	return pages
}

// ownFlags returns those in a command's help that are not settings, nor cobra's own.
func ownFlags(help string) []string {
	help = regexp.MustCompile(`(?m)^.*(\[\$|--help|--version|--no-descriptions).*\n`).ReplaceAllString(help, "")
	_, help, _ = strings.Cut(help, "\nFlags:\n")
	return submatches(`(?m)^ +(?:-\w, )?(--[\w-]+)`, help)
}

const longFlag = "(?:^|[ `])(--[a-z][\\w-]*)"

func TestTheManualHasTheCommandsAndTheirFlags(t *testing.T) {
	t.Parallel()
	help, page := helpPages(t), manualPage("docs/cli.md")
	commands := []string{"trawl"}
	for _, usage := range codeIn(page.rows(t, "Commands", "Command"), 0) {
		command := regexp.MustCompile(`^[a-z-]+( [a-z]+)?`).FindString(usage)
		commands = append(commands, command)
		for _, sub := range submatches(`[\[|]([a-z]+)`, usage) {
			commands = append(commands, command+" "+sub)
		}
	}
	for _, row := range manualPage("docs/browser.md").rows(t, "", "Command") {
		flags := []string{"--json", "--env-file"}
		for _, usage := range row[0].code() {
			command := "trawl browser " + strings.Fields(usage)[0]
			commands, flags = append(commands, command), append(flags, ownFlags(help[command])...)
		}
		agree(t, "the flags of "+string(row[0]), append(submatches(longFlag, string(row[1])), "--json", "--env-file"), flags)
	}
	agree(t, "commands", commands, slices.Collect(maps.Keys(help)))

	var documented, defined []string
	for _, row := range page.rows(t, "Flags", "Flag") {
		flags := submatches(longFlag, string(row[0]))
		documented = append(documented, flags...)
		for _, command := range row[1].code() {
			testkit.Contains(t, help[command]+help["trawl "+command], flags...)
		}
	}
	for _, field := range new(tasks.Job).Fields() {
		if field.Name != "row_parts" && field.Name != "from_parts" { // which --rows and --from fill in
			documented = append(documented, "--"+strings.ReplaceAll(field.Name, "_", "-"))
		}
	}
	for command, text := range help {
		if !strings.HasPrefix(command, "trawl browser") {
			defined = append(defined, ownFlags(text)...)
		}
	}
	// A fleet's rate is a setting, and takes the place of the job's flag.
	agree(t, "flags", documented, append(defined, "--rate"))
}

func TestTheManualsCommandsUseFlagsThatExist(t *testing.T) {
	t.Parallel()
	help := helpPages(t)
	for _, path := range manualPaths() {
		page := manualPage(path)
		for _, line := range append(page.commands(), markdown(page.prose()).code()...) {
			m := regexp.MustCompile(`(?s)^(?:\w+=\S+ )*(trawl [a-z]+)( [a-z]+)?(.*)`).FindStringSubmatch(line)
			if m == nil {
				continue
			}
			text := help[m[1]]
			if strings.Contains(text, "Available Commands:") {
				text = help[m[1]+m[2]]
			}
			if text == "" {
				t.Errorf("%s has %q, which is no command", path, line)
			}
			for _, flag := range submatches(longFlag, m[3]) {
				if !strings.Contains(text, " "+flag+" ") {
					t.Errorf("%s has %q, which takes no %s", path, line, flag)
				}
			}
		}
	}
}

func TestTheManualHasTheRoutesAndTheirParameters(t *testing.T) {
	t.Parallel()
	var document struct {
		Paths map[string]map[string]struct{ Parameters []struct{ Name, In string } }
	}
	testkit.Check(t, json.Unmarshal([]byte(awaitStatus(t, newMachine(t).serve()+"/v1/openapi.json", http.StatusOK)), &document))
	rows := manualPage("docs/api.md").rows(t, "Routes", "Route")
	var routes []string
	for path, operations := range document.Paths {
		for method, operation := range operations {
			route := strings.ToUpper(method) + " " + path
			routes = append(routes, route)
			row := slices.IndexFunc(rows, func(row []markdown) bool { return slices.Contains(row[0].code(), route) })
			for _, p := range operation.Parameters {
				if row >= 0 && p.In == "query" && !slices.Contains(rows[row][1].code(), p.Name) {
					t.Errorf("%s: the manual lacks the parameter %q", route, p.Name)
				}
			}
		}
	}
	agree(t, "routes", codeIn(rows, 0), routes)
}

func TestTheManualHasTheMCPToolsAndTheirHints(t *testing.T) {
	t.Parallel()
	documented := map[string]string{}
	for _, row := range manualPage("docs/mcp.md").rows(t, "", "Tool") {
		for _, tool := range row[0].code() {
			documented[tool] = fmt.Sprintf("read-only %t, destructive %t", row[2] == "Read-only", row[2] == "Destructive")
		}
	}
	testkit.Equal(t, "the tools in docs/mcp.md", documented, newMachine(t).mcp("--eval").hints())
}

func TestTheManualHasAnAgentsToolsAndTheirArguments(t *testing.T) {
	t.Parallel()
	f, site := newMachine(t), testkit.NewSite(t, testkit.Pages{"/": "A page"})
	model := testkit.NewModel(t, func(*testkit.Request) testkit.Answer { return testkit.Call("done", "data", "A page") })
	f.setenv("LLM_BASE_URL", model.URL)
	// An input and a screenshot bring out the tool and the arguments that are not always offered.
	f.start("trawl", "agent", site.URL, "Read it", "--inputs", "../examples/contract.csv", "--vision", "always").exits(0)

	var offered, documented []string
	for _, definition := range model.Requests()[0].Tools {
		var tool struct {
			Function struct {
				Name       string
				Parameters struct{ Properties map[string]any }
			}
		}
		testkit.Check(t, json.Unmarshal(definition, &tool))
		offered = append(offered, fmt.Sprint(tool.Function.Name, slices.Sorted(maps.Keys(tool.Function.Parameters.Properties))))
	}
	for _, usage := range codeIn(manualPage("docs/agents.md").rows(t, "Tools", "Tool"), 0) {
		words := submatches(`(\w+)`, usage)
		documented = append(documented, fmt.Sprint(words[0], slices.Sorted(slices.Values(append(words[1:], "reason")))))
	}
	agree(t, "tools", documented, offered)
}
