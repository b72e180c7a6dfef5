package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An object has the fields of the manifests that the tests read.
type object struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		Template    yaml.Node
		JobTemplate *object `yaml:"jobTemplate"`
	}
}

// template returns the template of a workload's pods, or nil.
func (o *object) template() *yaml.Node {
	switch {
	case o.Spec.JobTemplate != nil:
		return o.Spec.JobTemplate.template()
	case o.Spec.Template.IsZero():
		return nil
	}
	return &o.Spec.Template
}

type podSpec struct {
	Containers []struct {
		Image         string
		Command, Args []string
		Env           []struct {
			Name, Value string
			From        *struct {
				Secret *struct{ Key string } `yaml:"secretKeyRef"`
			} `yaml:"valueFrom"`
		}
		EnvFrom []struct {
			ConfigMap struct{ Name string } `yaml:"configMapRef"`
		} `yaml:"envFrom"`
		Mounts []struct {
			Name string
			Path string `yaml:"mountPath"`
		} `yaml:"volumeMounts"`
		Ports []struct {
			Name   string
			Number string `yaml:"containerPort"`
		}
		Startup   probe `yaml:"startupProbe"`
		Liveness  probe `yaml:"livenessProbe"`
		Readiness probe `yaml:"readinessProbe"`
	}
	Volumes []struct {
		Name      string
		ConfigMap struct{ Name string } `yaml:"configMap"`
		Secret    struct{ Items []struct{ Key, Path string } }
	}
}

type probe struct {
	HTTP *struct{ Path, Port string } `yaml:"httpGet"`
}

// render returns the output of kustomize for a directory of k8s, and the objects in it.
func render(t *testing.T, dir string) (manifests string, objects []*object) {
	t.Helper()
	return renderFrom(t, "../k8s", dir)
}

// renderFrom is render for a copy of k8s.
func renderFrom(t *testing.T, root, dir string) (manifests string, objects []*object) {
	t.Helper()
	manifests = (&fleet{t: t}).start("kustomize", "build", path.Join(root, dir)).exits(0).stdout.String()
	for decoder := yaml.NewDecoder(strings.NewReader(manifests)); ; {
		o := &object{}
		if err := decoder.Decode(o); errors.Is(err, io.EOF) {
			return manifests, objects
		} else if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, o)
	}
}

// A cluster runs the pods of rendered manifests on a stage.
type cluster struct {
	*stage
	configMaps map[string]map[string]string
	workloads  map[string]*object
	secrets    string            // a directory
	volumes    map[string]string // by workload or pod, and name
	settings   map[string]string // what an operator would add to the manifests
}

func newCluster(t *testing.T, dirs ...string) *cluster {
	t.Helper()
	c := &cluster{
		stage:      newStage(t, "nats-0.nats-peers", "nats-1.nats-peers", "nats-2.nats-peers", "redis"),
		configMaps: map[string]map[string]string{}, workloads: map[string]*object{}, secrets: t.TempDir(), volumes: map[string]string{},
		settings: map[string]string{"TRAWL_ALLOW_PRIVATE": "127.0.0.0/8", "TRAWL_RATE": "0"},
	}
	c.hosts["nats"] = c.hosts["nats-0.nats-peers"]
	c.hosts["nats-peers"] = c.hosts["nats-0.nats-peers"]
	newMachine(t).start("sh", "../k8s/new-secrets.sh", c.secrets).exits(0)
	for _, dir := range dirs {
		_, objects := render(t, dir)
		for _, o := range objects {
			if o.Kind == "ConfigMap" {
				c.configMaps[o.Metadata.Name] = o.Data
			} else if o.template() != nil {
				c.workloads[o.Metadata.Name] = o
			}
		}
	}
	return c
}

// A pod is a guest with its HTTP probes.
type pod struct {
	*guest
	probes []string
}

// run starts a pod of a workload. Whatever it asks of the downward API is its name.
func (c *cluster) run(workload, name string) *pod {
	c.t.Helper()
	var template struct{ Spec podSpec }
	testkit.Check(c.t, c.workloads[workload].template().Decode(&template))
	first := template.Spec.Containers[0]
	spec := container{host: workload, command: slices.Concat(first.Command, first.Args), env: map[string]string{}, files: map[string]string{}, volumes: map[string]string{}}
	image, _, _ := strings.Cut(path.Base(first.Image), ":")
	spec.target = map[string]string{"trawl": "core", "trawl-agent": "agent"}[image]
	owner := workload
	if c.workloads[workload].Kind == "StatefulSet" {
		spec.host, owner = name+".nats-peers", name
	}

	for _, from := range first.EnvFrom {
		maps.Copy(spec.env, c.configMaps[from.ConfigMap.Name])
	}
	for _, v := range first.Env {
		switch {
		case v.From == nil:
			spec.env[v.Name] = v.Value
		case v.From.Secret != nil:
			spec.env[v.Name] = string(testkit.Must(os.ReadFile(filepath.Join(c.secrets, v.From.Secret.Key))))
		default:
			spec.env[v.Name] = name
		}
		for i, arg := range spec.command {
			spec.command[i] = strings.ReplaceAll(arg, "$("+v.Name+")", spec.env[v.Name])
		}
	}
	maps.Copy(spec.env, c.settings)
	for _, mount := range first.Mounts {
		if files := c.filesOf(&template.Spec, mount.Name); len(files) > 0 {
			for file, content := range files {
				spec.files[path.Join(mount.Path, file)] = content
			}
		} else if mount.Name != "tmp" {
			spec.volumes[mount.Path] = c.volume(owner, mount.Name)
		}
	}

	p := &pod{guest: c.start(spec)}
	for _, probe := range []probe{first.Startup, first.Liveness, first.Readiness} {
		for _, port := range first.Ports {
			if probe.HTTP != nil && probe.HTTP.Port == port.Name {
				p.probes = append(p.probes, "http://"+p.address+":"+c.ports[port.Number]+probe.HTTP.Path)
			}
		}
	}
	return p
}

// filesOf returns the files of a volume that is a ConfigMap or a Secret.
func (c *cluster) filesOf(pod *podSpec, volume string) map[string]string {
	files := map[string]string{}
	for _, v := range pod.Volumes {
		if v.Name == volume {
			maps.Copy(files, c.configMaps[v.ConfigMap.Name])
			for _, item := range v.Secret.Items {
				files[item.Path] = readFile(filepath.Join(c.secrets, item.Key))
			}
		}
	}
	return files
}

func (c *cluster) volume(owner, name string) string {
	if c.volumes[owner+"/"+name] == "" {
		c.volumes[owner+"/"+name] = c.t.TempDir()
	}
	return c.volumes[owner+"/"+name]
}

// aim points the batch jobs at a site.
func (c *cluster) aim(url string) {
	for _, files := range c.configMaps {
		if job, ok := files["job.json"]; ok {
			files["job.json"] = strings.ReplaceAll(job, "https://example.com/", url)
		}
	}
}

// batch runs a pod of a Job to its end, and returns the status and the change of each result that it has written, by path.
func (c *cluster) batch(workload, run string, status int) map[string]string {
	c.t.Helper()
	c.run(workload, run).exits(status)
	file := run + ".jsonl"
	if status != 0 {
		file = run + ".partial.jsonl"
	}
	outcomes := map[string]string{}
	for line := range strings.Lines(readFile(filepath.Join(c.volume(workload, "results"), file))) {
		var r tasks.Result
		testkit.Check(c.t, json.Unmarshal([]byte(line), &r))
		outcomes[r.URL[strings.LastIndex(r.URL, "/"):]] += strings.TrimSpace(fmt.Sprint(r.Status, " ", r.Change))
	}
	return outcomes
}

func TestTheKubernetesFleetRunsItsBatchJobs(t *testing.T) {
	t.Parallel()
	var edition atomic.Int64
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n := edition.Load(); n < 0 {
			http.NotFound(w, r)
		} else {
			testkit.Pages{"/": testkit.Links("/news"), "/news": fmt.Sprint("<p>Edition ", n)}.ServeHTTP(w, r)
		}
	}))
	c := newCluster(t, ".", "batch/job", "batch/cronjob")
	c.aim(site.URL + "/")

	// All at once, as kubectl apply does.
	pods := []*pod{c.run("dispatcher", "a"), c.run("dispatcher", "b"), c.run("mapper", "c"), c.run("agent-worker", "d"), c.run("redis", "e")}
	for i := range 3 {
		pods = append(pods, c.run("nats", fmt.Sprint("nats-", i)))
	}
	for _, p := range pods {
		for _, url := range p.probes {
			awaitStatus(t, url, http.StatusOK)
		}
	}
	metrics := "http://" + pods[0].address + ":" + c.ports["8080"] + "/metrics"
	testkit.Eventually(t, "each store has three copies", func() bool { return scrape(t, metrics).sum("trawl_store_copies") == 3*5 })

	testkit.Equal(t, "the Job", c.batch("crawl", "uid-1", 0), map[string]string{"/": "done", "/news": "done"})
	requests := len(site.Hits())
	testkit.Equal(t, "its second pod", c.batch("crawl", "uid-1", 0), map[string]string{"/": "done", "/news": "done"})
	testkit.Equal(t, "requests after that", len(site.Hits()), requests)

	c.batch("nightly", "nightly-1", 0)
	edition.Add(1)
	testkit.Equal(t, "the second night", c.batch("nightly", "nightly-2", 0), map[string]string{"/": "done same", "/news": "done changed"})
	edition.Store(-1)
	testkit.Equal(t, "a Job that fails", c.batch("crawl", "uid-2", 1), map[string]string{"/": "error"})

	// The monitoring port is closed to a job, though the job may visit private addresses.
	for _, files := range c.configMaps {
		if _, ok := files["job.json"]; ok {
			files["job.json"] = fmt.Sprintf(`{"url":"http://%s/varz"}`, c.natsAt("8222"))
		}
	}
	testkit.Equal(t, "a Job for the monitoring port", c.batch("crawl", "uid-3", 1), map[string]string{"/varz": "blocked"})

	// What KEDA's triggers name is what the servers report.
	scalers, _ := render(t, "keda")
	_, report := get(t, "http://"+c.natsAt("8222")+"/jsz?acc=TRAWL&consumers=true")
	for field, name := range map[string]string{"account": "TRAWL", "stream": "TRAWL_READY", "consumer": "agent-worker"} {
		testkit.Contains(t, scalers, field+": "+name+"\n")
		testkit.Contains(t, report, `"name": "`+name+`"`)
	}
}

func TestTheEmbeddedJobNeedsNoFleet(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Star(1, "page"))
	c := newCluster(t, "batch/embedded")
	c.aim(site.URL + "/")
	testkit.Equal(t, "results", c.batch("embedded", "uid", 0), map[string]string{"/": "done", "/1": "done"})
	testkit.Must(os.Stat(filepath.Join(c.volume("embedded", "results"), "data", "runs", "uid")))
}

func TestADispatcherAddsReplicasToWhatAClientHasMade(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	f.setenv("NATS_URL", testkit.NATSCluster(t))
	testkit.Eventually(t, "a client has made the stores", func() bool { return f.start("trawl", "jobs").await().cmd.ProcessState.Success() })
	metrics := f.role("dispatcher", "--replicas", "3", "--http", "127.0.0.1:0").httpURL() + "/metrics"
	testkit.Eventually(t, "each store has three copies", func() bool { return scrape(t, metrics).sum("trawl_store_copies") == 3*5 })
	f.role("mapper") // which asks for one
	testkit.Eventually(t, "they are kept", func() bool { return scrape(t, metrics).sum("trawl_store_replicas") == 3*5 })
}
