//go:build deploy

package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// keda is the release whose definition of a ScaledObject the overlay is held to.
const keda = "github.com/kedacore/keda/v2@v2.20.2"

// startAPIServer starts etcd and kube-apiserver, and returns a kubectl for them. No pod is run.
func startAPIServer(t *testing.T) (kubectl func(args ...string) *process) {
	t.Helper()
	f := newMachine(t)
	etcd, peer := "http://"+testkit.FreeAddress(t), "http://"+testkit.FreeAddress(t)
	f.start("etcd", "--data-dir", t.TempDir(), "--unsafe-no-fsync", "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)

	address, token := testkit.FreeAddress(t), rand.Text()
	host, port, _ := net.SplitHostPort(address)
	cert, key := testkit.Certificate(t)
	f.start("kube-apiserver", "--etcd-servers", etcd, "--bind-address", host, "--advertise-address", host, "--secure-port", port,
		"--tls-cert-file", cert, "--tls-private-key-file", key, "--token-auth-file", tempFile(t, token+",admin,admin,system:masters\n"),
		"--service-account-issuer", "https://"+address, "--service-account-key-file", cert, "--service-account-signing-key-file", key,
		"--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.0.0.0/24")

	kubectl = func(args ...string) *process {
		return f.start("kubectl", append([]string{"--server", "https://" + address, "--certificate-authority", cert, "--token", token}, args...)...)
	}
	testkit.Eventually(t, "the API server is ready", func() bool { return kubectl("get", "--raw", "/readyz").await().stdout.String() == "ok" })
	return kubectl
}

// podOf returns a pod as the workload's controller would make it.
func podOf(t *testing.T, o *object) map[string]any {
	t.Helper()
	var pod map[string]any
	testkit.Check(t, o.template().Decode(&pod))
	pod["apiVersion"], pod["kind"] = "v1", "Pod"
	pod["metadata"].(map[string]any)["name"] = o.Metadata.Name
	if spec := pod["spec"].(map[string]any); o.Kind == "StatefulSet" {
		spec["volumes"] = append(spec["volumes"].([]any), map[string]any{"name": "data", "persistentVolumeClaim": map[string]string{"claimName": "data"}})
	}
	return pod
}

func TestKubernetesAcceptsTheManifestsAndAdmitsTheirPods(t *testing.T) {
	t.Parallel()
	kubectl := startAPIServer(t)
	apply := func(manifests string, flags ...string) *process {
		return kubectl(append([]string{"apply", "--server-side", "--validate=strict", "--warnings-as-errors", "-n", "trawl", "-f", tempFile(t, manifests)}, flags...)...)
	}
	var module struct{ Dir string }
	download := exec.CommandContext(t.Context(), "go", "mod", "download", "-json", keda)
	download.Dir = t.TempDir() // or it would add to go.sum
	testkit.Check(t, json.Unmarshal(testkit.Must(download.Output()), &module))
	kubectl("create", "-f", filepath.Join(module.Dir, "config/crd/bases/keda.sh_scaledobjects.yaml")).exits(0)
	kubectl("wait", "--for=condition=established", "crd/scaledobjects.keda.sh").exits(0)

	// The steps of docs/fleet.md, and what the controller manager would add.
	secrets := t.TempDir()
	newMachine(t).start("sh", "../k8s/new-secrets.sh", secrets).exits(0)
	kubectl("apply", "-f", "../k8s/base/namespace.yaml").exits(0)
	kubectl("-n", "trawl", "create", "secret", "generic", "trawl", "--from-file", secrets).exits(0)
	kubectl("-n", "trawl", "create", "serviceaccount", "default").exits(0)

	admitted := map[string]bool{}
	for _, dir := range []string{".", "keda", "batch/job", "batch/cronjob", "batch/embedded"} {
		manifests, objects := render(t, dir)
		apply(manifests).exits(0)
		for _, o := range objects {
			if o.template() == nil || admitted[o.Metadata.Name] {
				continue
			}
			admitted[o.Metadata.Name] = true
			pod := string(testkit.Must(yaml.Marshal(podOf(t, o))))
			lax := strings.Replace(pod, "allowPrivilegeEscalation: false", "allowPrivilegeEscalation: true", 1)
			testkit.Contains(t, apply(lax).exits(1).stderr.String(), `violates PodSecurity "restricted:latest"`)
			apply(pod).exits(0)
		}
	}
	testkit.Equal(t, "pods", strings.Count(kubectl("-n", "trawl", "get", "pods", "-o", "name").exits(0).stdout.String(), "\n"), 8)

	// With Chromium's sandbox, the pods still pass at the restricted level.
	sandboxed := k8sWithSandbox(t)
	for dir, name := range map[string]string{".": "agent-worker", "batch/embedded": "embedded"} {
		_, objects := renderFrom(t, sandboxed, dir)
		pod := podOf(t, workloadNamed(t, objects, name))
		pod["metadata"].(map[string]any)["name"] = name + "-sandboxed"
		apply(string(testkit.Must(yaml.Marshal(pod)))).exits(0)
		profile := kubectl("-n", "trawl", "get", "pod", name+"-sandboxed", "-o", "jsonpath={.spec.securityContext.seccompProfile.type}")
		testkit.Equal(t, name+"'s profile", profile.exits(0).stdout.String(), "Localhost")
	}

	// The profile's installer is admitted in its own namespace, and not in the fleet's.
	manifests, objects := render(t, "seccomp")
	apply(manifests, "-n", "trawl-seccomp").exits(0)
	kubectl("-n", "trawl-seccomp", "create", "serviceaccount", "default").exits(0)
	installer := string(testkit.Must(yaml.Marshal(podOf(t, workloadNamed(t, objects, "installer")))))
	apply(installer, "-n", "trawl-seccomp").exits(0)
	testkit.Contains(t, apply(installer).exits(1).stderr.String(), `violates PodSecurity "restricted:latest"`)
}

func TestComposeAcceptsTheFiles(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	args := []string{"--env-file", "../.env.example", "-f", "../docker-compose.yml"}
	testkit.Equal(t, "warnings", f.start("docker-compose", append(args, "config", "-q")...).exits(0).stderr.String(), "")

	args = append(args, "-f", "../deploy/compose.users.yml", "config", "-q")
	testkit.Contains(t, f.start("docker-compose", args...).await().stderr.String(), "set it in .env")
	f.env = append(f.env, passwords()...)
	f.start("docker-compose", args...).exits(0)
}

func TestPrometheusAcceptsTheAlertsAndTheDashboardsQueries(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	f.start("promtool", "test", "rules", "../deploy/alerts_test.yml").exits(0)

	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	testkit.Check(t, json.Unmarshal([]byte(readFile("../deploy/dashboard.json")), &dashboard))
	var rules strings.Builder
	rules.WriteString("groups:\n- name: dashboard\n  rules:\n")
	for i, panel := range dashboard.Panels {
		for j, target := range panel.Targets {
			fmt.Fprintf(&rules, "  - {record: q%d_%d, expr: %q}\n", i, j, strings.NewReplacer("$__rate_interval", "1m", "$__range", "1h").Replace(target.Expr))
		}
	}
	f.start("promtool", "check", "rules", "../deploy/alerts.yml", tempFile(t, rules.String())).exits(0)
}
