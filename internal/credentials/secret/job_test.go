package secret_test

import (
	"encoding/json"
	"testing"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestAJobIsShownWithoutItsCredentials(t *testing.T) {
	t.Parallel()
	job := testkit.Must(tasks.ParseJob([]byte(`{
		"url":"https://ann:leak1@a.example/?page=2&api_key=leak2", "urls":["ann:leak3@a.example"], "proxy":"http://u:leak4@proxy.example:8",
		"prompt":"Find the password policy. Sign in with the password leak5! or the token \"leak six\", or the password {{secret:P}}",
		"headers":{"authorization":"Bearer leak7","X-Key":"Bearer {{secret:T}}","accept-language":"de","X-Other":"leak8{{secret:T}}"},
		"cookies":{"sid":"leak9"}, "vars":{"month":"March","password":"leak10"},
		"actions":[{"do":"type","selector":"#p","text":"leak11"}], "deliver":["https://hooks.example/services/leak12"]}`)))
	shown := string(testkit.Must(json.Marshal(secret.WithoutCredentials(job))))
	testkit.Lacks(t, shown, "leak")
	testkit.Contains(t, shown, "page=2", "password policy", "password {{secret:P}}", "Bearer {{secret:T}}", `"de"`, "March", "proxy.example:8", "hooks.example")
	testkit.Equal(t, "the job itself", []string{job.Cookies["sid"], job.Actions[0].Text}, []string{"leak9", "leak11"})
}
