package llm

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

// azureVersion serves a deployment's URL that names no version. It is the last
// of the dated ones, and unlike the last stable one it has Responses.
const azureVersion = "2025-04-01-preview"

var (
	// The path /openai/v1 is no sign of Azure: Groq has it too.
	azureHost = regexp.MustCompile(`(?i)\.(openai|cognitiveservices|services\.ai|api\.cognitive)` +
		`\.(azure\.(com|us|cn)|microsoft\.com)$`)
	deploymentPath = regexp.MustCompile(`^(.*)/openai/deployments/([^/]+)$`)
)

// An endpoint is what a base URL tells about how to call it.
type endpoint struct {
	config  openai.ClientConfig
	header  http.Header // added to each request
	query   string      // the query string for each request that has none
	model   string      // the model for requests that name none
	dialect dialect     // what is known from the URL, and could not be learned from a refusal

	host        string
	isOllama    bool // it is on Ollama's port
	reportsCost bool // it is known to say what each call cost
}

func newEndpoint(cfg Config) (*endpoint, error) {
	u, err := url.Parse(cmp.Or(strings.TrimSpace(cfg.BaseURL), DefaultBaseURL))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("it is not an http or https URL; write it like http://localhost:8080/v1") // unquoted, as it may hold a key
	}
	e := &endpoint{config: openai.DefaultConfig(cfg.APIKey), query: u.RawQuery, model: cmp.Or(cfg.Model, "default")}
	e.host = strings.ToLower(u.Hostname())
	e.isOllama = u.Port() == "11434"
	e.reportsCost = e.host == "openrouter.ai"
	origin := (&url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host}).String()
	path := strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/chat/completions")
	path, responses := strings.CutSuffix(path, "/responses")
	if responses {
		e.dialect |= viaResponses
	}

	switch deployment := deploymentPath.FindStringSubmatch(path); {
	case deployment != nil:
		path, e.model = deployment[1], cmp.Or(cfg.Model, deployment[2])
		e.config = openai.DefaultAzureConfig(cfg.APIKey, "")
		e.config.APIVersion = cmp.Or(u.Query().Get("api-version"), azureVersion)
		e.config.AzureModelMapperFunc = func(model string) string {
			if model == e.model {
				return deployment[2]
			}
			return url.PathEscape(model) // another deployment of the same resource
		}
	case azureHost.MatchString(u.Hostname()):
		if path == "" || path == "/openai" {
			path, e.query = "/openai/v1", ""
		}
		e.config, e.header = openai.DefaultConfig(""), http.Header{}
		e.header.Set(openai.AzureAPIKeyHeader, cfg.APIKey)
	case u.Hostname() == "api.anthropic.com":
		e.dialect |= noJSONSchema | noJSONMode // it takes response_format, and ignores it
	case origin+path == DefaultBaseURL:
		e.model = cmp.Or(cfg.Model, DefaultModel)
	}
	e.config.BaseURL = origin + path
	return e, nil
}

// api returns a go-openai client whose requests pass through x.
func (e *endpoint) api(x *exchange) *openai.Client {
	config := e.config
	config.HTTPClient = x
	return openai.NewClientWithConfig(config)
}

// stayAtOrigin follows only a redirect that repeats the request to the same
// server. net/http would hand a bearer token to another port or a subdomain,
// and Azure's header to anyone.
func stayAtOrigin(next *http.Request, via []*http.Request) error {
	const maxRedirects = 3
	first := via[0]
	if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host || next.Method != first.Method || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}
