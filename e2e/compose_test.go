package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/demosite"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// loadCompose reads docker-compose.yml and overrides, with .env.example for .env and env for the shell's.
func loadCompose(t *testing.T, env []string, overrides ...string) *types.Project {
	t.Helper()
	options := testkit.Must(cli.NewProjectOptions(append([]string{"../docker-compose.yml"}, overrides...),
		cli.WithEnv(env), cli.WithEnvFiles("../.env.example"), cli.WithDotEnv, cli.WithProfiles([]string{"*"})))
	project, err := options.LoadProject(t.Context())
	testkit.Check(t, err)
	return project
}

// A composition is a compose project whose services run on a stage.
type composition struct {
	*stage
	project *types.Project
	volumes map[string]string
	guests  map[string][]*guest
}

func composeUp(t *testing.T, project *types.Project) *composition {
	t.Helper()
	c := &composition{newStage(t, "nats", "redis"), project, map[string]string{}, map[string][]*guest{}}
	for name := range project.Volumes {
		c.volumes[name] = t.TempDir()
	}
	// This visits a service after those that it depends on.
	testkit.Check(t, project.ForEachService(nil, func(name string, service *types.ServiceConfig) error {
		if len(service.Profiles) == 0 {
			c.up(name)
		}
		return nil
	}))
	return c
}

// up starts one more container of a service, and waits until its health check passes.
func (c *composition) up(name string) {
	c.t.Helper()
	g := c.run(name)
	c.guests[name] = append(c.guests[name], g)
	check := slices.Clone(c.project.Services[name].HealthCheck.Test[1:])
	for i := range check {
		check[i] = strings.ReplaceAll(check[i], "127.0.0.1", g.address)
	}
	if check[0] == "wget" { // which the image has, and this machine may lack
		awaitStatus(c.t, g.local(check[len(check)-1]), http.StatusOK)
		return
	}
	testkit.Eventually(c.t, name+" is healthy", func() bool {
		p := g.exec(check...)
		<-p.ended
		return p.cmd.ProcessState.Success()
	})
}

// run is `docker compose run`.
func (c *composition) run(name string, args ...string) *guest {
	c.t.Helper()
	service := c.project.Services[name]
	if args == nil {
		args = service.Command
	}
	command := slices.Concat([]string(service.Entrypoint), args)
	if command[0] == "tini" {
		command = command[2:]
	}
	spec := container{host: name, command: command, env: map[string]string{}, files: map[string]string{}, volumes: map[string]string{}}
	if service.Build != nil {
		spec.target = service.Build.Target
	}
	for name, value := range service.Environment {
		if value != nil {
			spec.env[name] = *value
		}
	}
	for _, volume := range service.Volumes {
		if volume.Type == types.VolumeTypeBind {
			spec.files[volume.Target] = readFile(volume.Source)
		} else {
			spec.volumes[volume.Target] = c.volumes[volume.Source]
		}
	}
	for _, secret := range service.Secrets {
		spec.files[secret.Target] = readFile(c.project.Secrets[secret.Source].File)
	}
	return c.start(spec)
}

func TestTheComposeFleetRunsJobs(t *testing.T) {
	t.Parallel()
	site, model := testkit.NewSite(t, demosite.New()), testkit.NewModel(t, testkit.WorkPortal)
	c := composeUp(t, loadCompose(t, []string{"LLM_BASE_URL=" + model.URL, "TRAWL_ALLOW_PRIVATE=127.0.0.1", "TRAWL_RATE=0", "STORE_LIMIT=900TB"}))
	testkit.Contains(t, c.guests["nats"][0].stderr.String(), "and not the 900TB of STORE_LIMIT")
	c.up("mapper") // as --scale does

	host := newMachine(t)
	host.setenv("NATS_URL", "nats://"+c.natsAt("4222"))
	crawl := host.publish("shop", fmt.Sprintf(`{"id":"shop","kind":"crawl","url":"%s/shop/"}`, site.URL))
	testkit.Equal(t, "the crawl", crawl.Summary.Counts, map[tasks.Status]int{tasks.StatusDone: len(demosite.Products()) + 2})
	agent := c.run("trawl", "agent", site.URL+"/portal/", "Which order in March is for compasses?", "--json").exits(0).feed().Results[0]
	testkit.Equal(t, "the agent", []any{agent.Tier, string(agent.Data)}, []any{tasks.TierBrowser, `"PO-1014"`})

	_, settings := get(t, "http://"+c.natsAt("8222")+"/varz")
	testkit.Contains(t, settings, `"sync_always": true`)
	c.guests["nats"][0].kill()
	c.up("nats")
	testkit.Equal(t, "results on the volume", len(c.run("trawl", "results", "shop", "--json").exits(0).feed().Results), len(crawl.Results))
}

func TestTheComposeFileIsConfined(t *testing.T) {
	t.Parallel()
	for name, service := range loadCompose(t, nil).Services {
		testkit.Equal(t, name+" is read-only, with no capability", []any{service.ReadOnly, service.CapDrop}, []any{true, []string{"ALL"}})
		if service.Build == nil && (service.User == "" || service.Init == nil) {
			t.Errorf("%s runs as root, or has no init", name)
		}
		if _, has := service.Environment["LLM_API_KEY"]; has != (name == "agent-worker") {
			t.Errorf("whether %s has the model's key is %v", name, has)
		}
		for _, port := range service.Ports {
			testkit.Equal(t, name+"'s published address", port.HostIP, "127.0.0.1")
		}
		if service.ContainerName != "" || len(service.Ports) > 0 && !slices.Contains([]string{"nats", "dispatcher", "postgres", "s3"}, name) {
			t.Errorf("%s cannot be scaled", name)
		}
	}
	used := readFile("../docker-compose.yml") + readFile("../deploy/compose.users.yml")
	for _, m := range regexp.MustCompile(`(?m)^#?([A-Z_]+)=`).FindAllStringSubmatch(readFile("../.env.example"), -1) {
		if !regexp.MustCompile(`\$\{` + m[1] + `\b| ` + m[1] + `:\n`).MatchString(used) {
			t.Errorf(".env.example offers %s, which reaches no container", m[1])
		}
	}
}

func TestComposePassesOnEverySettingOfEachRole(t *testing.T) {
	t.Parallel()
	// These describe the servers and the browser, which the file and the images provide.
	fixed := regexp.MustCompile(`^(NATS_|REDIS_|TRAWL_REPLICAS$|TRAWL_BROWSER_(BIN|CDP_URL|HEADLESS)$)`)
	services, help := loadCompose(t, nil).Services, helpPages(t)
	for _, role := range []string{"dispatcher", "mapper", "agent-worker"} {
		for _, name := range submatches(`\$([A-Z_]+)`, help[role]) {
			if _, isPassed := services[role].Environment[name]; !isPassed && !fixed.MatchString(name) {
				t.Errorf("%s reads %s, which cannot be set in .env", role, name)
			}
		}
	}
}
