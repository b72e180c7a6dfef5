package llm_test

import (
	"net/http"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/llm"
)

func TestBaseURLs(t *testing.T) {
	t.Parallel()
	const (
		azure      = "https://acme.openai.azure.com"
		deployment = azure + "/openai/deployments/"
		chat       = "/chat/completions"
	)
	for _, c := range []struct{ base, configured, asked, url, header, model string }{
		{"", "", "", llm.DefaultBaseURL + chat, "Authorization", llm.DefaultModel},
		{"https://api.groq.com/openai/v1/", "m", "", "https://api.groq.com/openai/v1" + chat, "Authorization", "m"},
		{"http://gateway.example/v1" + chat + "?team=a", "", "", "http://gateway.example/v1" + chat + "?team=a", "Authorization", "default"},
		{azure, "m", "", azure + "/openai/v1" + chat, "Api-Key", "m"},
		{azure + "/openai/v1/", "m", "", azure + "/openai/v1" + chat, "Api-Key", "m"},
		{deployment + "prod", "", "", deployment + "prod" + chat + "?api-version=2025-04-01-preview", "Api-Key", "prod"},
		{deployment + "prod" + chat + "?api-version=1", "gpt-4o", "", deployment + "prod" + chat + "?api-version=1", "Api-Key", "gpt-4o"},
		{deployment + "prod?api-version=1", "", "../big", deployment + "..%2Fbig" + chat + "?api-version=1", "Api-Key", "../big"},
		{deployment + "prod/responses?api-version=1", "gpt-4o", "", azure + "/openai/responses?api-version=1", "Api-Key", "prod"},
	} {
		e, req := inTurn(problem(401, "who?")), hello()
		req.Model = c.asked
		_, err := e.clientAt(c.base, c.configured).Complete(t.Context(), req)
		testkit.Fails(t, err, "who?")
		sent := e.requests[0]
		testkit.Equal(t, c.base, []any{sent.URL.String(), e.bodies[0]["model"]}, []any{c.url, c.model})
		testkit.Contains(t, sent.Header.Get(c.header), key)
		testkit.Equal(t, "headers with the key", len(sent.Header["Authorization"])+len(sent.Header["Api-Key"]), 1)
	}
}

func TestAnthropicGetsASchemaAsATool(t *testing.T) {
	t.Parallel()
	e := inTurn(testkit.RawCalls("answer", `{"n":1}`))
	testkit.Equal(t, "reply", summarize(e.clientAt("https://api.anthropic.com/v1/", "m").Complete(t.Context(), reading())), `{"n":1}`)
}

func TestTheKeyFollowsNoRedirectToAnotherServer(t *testing.T) {
	t.Parallel()
	redirect := func(target string) *endpoint {
		return inTurn(testkit.Answer{Status: http.StatusTemporaryRedirect, Header: http.Header{"Location": {target}}}, testkit.Say("ok"))
	}
	for _, base := range []string{"https://models.example/v1", "https://models.example/openai/deployments/prod"} {
		for _, target := range []string{"https://other.example/", "https://sub.models.example/", "https://models.example:8443/", "http://models.example/"} {
			e := redirect(target)
			_, err := e.clientAt(base, "m").Complete(t.Context(), hello())
			testkit.Fails(t, err, target, "base URL")
			testkit.Equal(t, "requests", len(e.requests), 1)
		}
		testkit.Equal(t, "at the same server", summarize(redirect("/v2").clientAt(base, "m").Complete(t.Context(), hello())), `"ok"`)
	}
}
