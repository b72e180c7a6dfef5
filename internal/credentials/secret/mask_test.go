package secret_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func maskOf(value string) *secret.Mask {
	m := &secret.Mask{}
	m.Add(value, "{{secret:X}}")
	return m
}

func everyByte(format, value string) (out string) {
	for _, b := range []byte(value) {
		out += fmt.Sprintf(format, b)
	}
	return out
}

func TestEveryEncodingIsFound(t *testing.T) {
	t.Parallel()
	for _, value := range []string{`p@ss w0rd~*'"<&>+/?`, "señha-çã0😀x", `a\nb%41&amp;1c`, "hunter2", "correct horse battery"} {
		quoted := string(testkit.Must(json.Marshal(value)))
		for name, form := range map[string]string{
			"plain": value, "query": url.QueryEscape(value), "path": url.PathEscape(value), "twice": url.QueryEscape(url.QueryEscape(value)),
			"browser":   strings.NewReplacer("~", "%7E", "%2A", "*").Replace(url.QueryEscape(value)),
			"each byte": everyByte("%%%02x", value), "html": html.EscapeString(value), "json": quoted[1 : len(quoted)-1],
			"csv": strings.ReplaceAll(value, `"`, `""`),
			"hex": hex.EncodeToString([]byte(value)), "base64": base64.RawStdEncoding.EncodeToString([]byte(value)), "upper": strings.ToUpper(value),
		} {
			testkit.Equal(t, name+" of "+value, maskOf(value).Text("a="+form+";b"), "a={{secret:X}};b")
		}
		for _, user := range []string{"a:", "ab:", "abc:"} {
			header := base64.StdEncoding.EncodeToString([]byte(user + value + "!"))
			if masked := maskOf(value).Text(header); len(masked) > len("{{secret:X}}")+12 || masked == header {
				t.Errorf("%q after %q: %s became %s", value, user, header, masked)
			}
		}
	}
}

func TestOnlyTheValueIsReplaced(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ value, text, want string }{
		{"1234", "PIN 1234, order 512345, x%201234", "PIN {{secret:X}}, order 512345, x%20{{secret:X}}"},
		{"admin", "Admin: admin, administrator", "Admin: {{secret:X}}, administrator"},
		{"secret", "a secret is {{secret:X}}", "a {{secret:X}} is {{secret:X}}"},
		{"s3cr3t_pa*ss", `xs3cr3t\_pa\*ssx`, "x{{secret:X}}x"},
		{"s3cr3t_pa*ss", "s3cr\u200b3t_\n pa*ss", "{{secret:X}}"},
		{"s3cr3t_pa*ss", "Results for s3cr3t_p…", "Results for {{secret:X}}…"},
		{"password123", "Password…", "Password…"},
	} {
		testkit.Equal(t, c.text, maskOf(c.value).Text(c.text), c.want)
	}
}

func TestABinaryFileKeepsItsLength(t *testing.T) {
	t.Parallel()
	m := maskOf("hunter2")
	m.Add("1234", "pin")
	testkit.Equal(t, "PDF", string(m.File([]byte("%PDF-1.4 (hunter2) 1234"))), "%PDF-1.4 (*******) 1234")
	testkit.Equal(t, "CSV", string(m.File([]byte("hunter2,1234"))), "{{secret:X}},pin")
}

// A field that is added to a result must be masked, or be listed here as one that no page fills.
func TestEveryTextOfAResultIsMasked(t *testing.T) {
	t.Parallel()
	const value = `hunter"2`
	ours := " Type Job Task Corrects URL Recipe ContentHash ModelFields ModelReason Blobs SHA256 Object Path Field ID RemovedChunks Input "
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		switch v.Interface().(type) {
		case string:
			v.SetString(value)
		case json.RawMessage, map[string]any:
			testkit.Check(t, json.Unmarshal([]byte(`{"a":[`+strconv.Quote(value)+`]}`), v.Addr().Interface()))
			return
		}
		switch v.Kind() {
		case reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem())
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0))
		case reflect.Struct:
			for field, member := range v.Fields() {
				if field.IsExported() && (!strings.Contains(ours, " "+field.Name+" ") || v.Type() == reflect.TypeFor[tasks.Step]()) {
					fill(member)
				}
			}
		default:
		}
	}
	r := &tasks.Result{Evidence: map[string]tasks.Evidence{"": {Text: value, Selector: value}}}
	fill(reflect.ValueOf(r).Elem())
	maskOf(value).Result(r)
	testkit.Lacks(t, string(testkit.Must(json.Marshal(r))), "hunter")
	testkit.Equal(t, "data", string(r.Data), `{"a":["{{secret:X}}"]}`)
}

func FuzzMask(f *testing.F) {
	f.Add("hunter2!", "a %2", "&amp b")
	f.Add(`pa\ss 1%`, `\`, "20")
	f.Add("%41bcdef1&", "%", "lt;")
	f.Fuzz(func(t *testing.T, value, before, after string) {
		value = "k9" + value + "Z7qx"
		if masked := maskOf(value).Text(before + value + after); strings.Contains(masked, value) {
			t.Errorf("%q is still in %q", value, masked)
		}
	})
}
