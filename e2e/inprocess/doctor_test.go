package inprocess

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/fleet/doctor"
	"github.com/trawlfleet/trawl/internal/testkit"
)

// diagnose runs the doctor, and returns its finding on one check.
func (u *user) diagnose(check string) (found doctor.Finding) {
	u.t.Helper()
	c := u.start("doctor", "--json")
	testkit.Receive(u.t, "the doctor to end", c.ended)
	testkit.Lacks(u.t, c.output(), "ecret")
	status := 0
	for line := range strings.Lines(c.stdout.String()) {
		var f doctor.Finding
		testkit.Check(u.t, json.Unmarshal([]byte(line), &f))
		if f.Check == check {
			found = f
		}
		if f.Health == doctor.HealthFailed {
			status = 1
		}
	}
	c.exits(status)
	return found
}

func TestDoctorPassesAWorkingMachine(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(*testkit.Request) testkit.Answer { return testkit.Say("OK") })
	u := newUser(t).withBrowser().withModel(model).with("REDIS_URL", testkit.StartRedis(t).URL)
	said := u.run(0, "doctor").stdout.String()
	testkit.Contains(t, said, "renders a page", "nats     ok       embedded", "redis    ok", "model    ok")
	testkit.Equal(t, "what is left in the data directory", len(testkit.Must(os.ReadDir(u.env["TRAWL_DATA_DIR"]))), 0)
	testkit.Equal(t, "model calls", len(model.Requests()), 1)
}

func TestDoctorOnlyWarnsWithoutTesseract(t *testing.T) {
	testkit.NeedTesseract(t)
	u := newUser(t)
	found := u.diagnose("ocr")
	testkit.Equal(t, found.Detail, found.Health, doctor.HealthOK)
	testkit.Contains(t, found.Detail, "Tesseract", "eng")

	t.Setenv("PATH", t.TempDir())
	found = u.diagnose("ocr")
	testkit.Equal(t, found.Detail, found.Health, doctor.HealthWarning)
	testkit.Contains(t, found.Fix, "install the package tesseract-ocr")
}

func TestDoctorSaysHowToMendEach(t *testing.T) {
	t.Parallel()
	u := newUser(t).with("TRAWL_BROWSER_BIN", filepath.Join(t.TempDir(), "missing"))
	model := func(status int) string {
		return testkit.NewModel(t, func(*testkit.Request) testkit.Answer {
			return testkit.Answer{Status: status, Body: `{"error":{"message":"no, ` + rightSecret + `"}}`}
		}).URL
	}
	closed := testkit.FreeAddress(t)
	for _, c := range []struct {
		check, name, value string
		health             doctor.Health
		fix                string
	}{
		{"browser", "", "", doctor.HealthFailed, "TRAWL_BROWSER_BIN"},
		{"browser", "TRAWL_BROWSER_BIN", "../../pkg/browserfleet/testdata/unsandboxed-browser", doctor.HealthFailed, "chromium-sandbox"},
		{"browser", "TRAWL_BROWSER_CDP_URL", closed, doctor.HealthFailed, "TRAWL_BROWSER_CDP_URL"},
		{"nats", "NATS_URL", closed, doctor.HealthFailed, "check NATS_URL"},
		{"nats", "NATS_URL", testkit.NATS(t), doctor.HealthWarning, "start dispatcher and mapper and agent-worker"},
		{"nats", "TRAWL_DATA_DIR", u.file("file", ""), doctor.HealthFailed, "TRAWL_DATA_DIR"},
		{"redis", "REDIS_URL", closed, doctor.HealthFailed, "start Redis"},
		{"redis", "REDIS_URL", "http://" + closed, doctor.HealthFailed, "correct that setting"},
		{"model", "LLM_API_KEY", "", doctor.HealthWarning, "set LLM_API_KEY"},
		{"model", "LLM_BASE_URL", "http://" + closed, doctor.HealthFailed, "start the model's server"},
		{"model", "LLM_BASE_URL", model(http.StatusUnauthorized), doctor.HealthFailed, "check LLM_API_KEY"},
		{"model", "LLM_BASE_URL", model(http.StatusNotFound), doctor.HealthFailed, "check LLM_MODEL"},
	} {
		patient := u.with(c.name, c.value)
		if c.name == "LLM_BASE_URL" {
			patient = patient.with("LLM_API_KEY", rightSecret)
		}
		f := patient.diagnose(c.check)
		testkit.Equal(t, f.Detail, f.Health, c.health)
		testkit.Contains(t, f.Fix, c.fix)
	}
}

func TestDoctorSaysWhyTheBrowserHasNoSandbox(t *testing.T) {
	t.Parallel()
	u := newUser(t).withBrowser().with("TRAWL_BROWSER_ARGS", "--no-sandbox")
	found := u.diagnose("browser")
	testkit.Equal(t, found.Detail, found.Health, doctor.HealthWarning)
	testkit.Contains(t, found.Detail, "without its sandbox")

	found = u.with("TRAWL_BROWSER_SANDBOX", "required").diagnose("browser")
	testkit.Equal(t, found.Detail, found.Health, doctor.HealthFailed)
	testkit.Contains(t, found.Fix, "take that out of TRAWL_BROWSER_ARGS")

	testkit.Contains(t, u.with("TRAWL_BROWSER_SANDBOX", "off").run(2, "doctor").stderr.String(), "must be auto, required or preferred")
}

func TestDoctorCountsAFleetsSlots(t *testing.T) {
	t.Parallel()
	u := newUser(t).serve("--slots", "3").with("TRAWL_BROWSER_BIN", "none")
	testkit.Eventually(t, "all roles are seen", func() bool {
		return strings.HasSuffix(u.diagnose("nats").Detail, "a dispatcher, 3 mapper slots and 3 agent-worker slots")
	})
}
