package e2e

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// seccompProfile is the profile that lets Chromium have its sandbox, from the repository's root.
const seccompProfile = "k8s/seccomp/chromium.json"

// k8sWithSandbox returns a copy of k8s in which the sandbox is turned on as docs/fleet.md says.
func k8sWithSandbox(t *testing.T) (root string) {
	t.Helper()
	root = t.TempDir()
	testkit.Check(t, os.CopyFS(root, os.DirFS("../k8s")))
	common := filepath.Join(root, "common", "kustomization.yaml")
	uncommented := strings.Replace(readFile(common), "#components:", "components:", 1)
	testkit.Check(t, os.WriteFile(common, []byte(uncommented), 0o600))
	return root
}

func workloadNamed(t *testing.T, objects []*object, name string) *object {
	t.Helper()
	i := slices.IndexFunc(objects, func(o *object) bool { return o.Metadata.Name == name && o.template() != nil })
	if i < 0 {
		t.Fatalf("there is no workload %s", name)
	}
	return objects[i]
}

// localProfiles returns the profile on the node that each workload asks for, if it asks for one.
func localProfiles(t *testing.T, root string) map[string]string {
	t.Helper()
	profiles := map[string]string{}
	for _, dir := range []string{"keda", "batch/job", "batch/cronjob", "batch/embedded"} {
		_, objects := renderFrom(t, root, dir)
		for _, o := range objects {
			if o.template() == nil {
				continue
			}
			var template struct {
				Spec struct {
					Security struct {
						Seccomp map[string]string `yaml:"seccompProfile"`
					} `yaml:"securityContext"`
				}
			}
			testkit.Check(t, o.template().Decode(&template))
			if seccomp := template.Spec.Security.Seccomp; seccomp["type"] != "RuntimeDefault" {
				profiles[o.Metadata.Name] = seccomp["localhostProfile"]
			}
		}
	}
	return profiles
}

func TestOnlyPodsWithABrowserAskForTheProfileAndOnlyWithTheComponent(t *testing.T) {
	t.Parallel()
	testkit.Equal(t, "as shipped", localProfiles(t, "../k8s"), map[string]string{})
	sandboxed := k8sWithSandbox(t)
	testkit.Equal(t, "with the component", localProfiles(t, sandboxed),
		map[string]string{"agent-worker": "trawl/chromium.json", "embedded": "trawl/chromium.json"})
	manifests, _ := renderFrom(t, sandboxed, ".")
	testkit.Equal(t, "workloads that require the sandbox", strings.Count(manifests, "TRAWL_BROWSER_SANDBOX"), 1)
}

func TestTheInstallerPutsTheProfileWhereTheKubeletLooks(t *testing.T) {
	t.Parallel()
	_, objects := render(t, "seccomp")
	var template struct {
		Spec struct {
			Init    []struct{ Command []string } `yaml:"initContainers"`
			Volumes []struct {
				Name     string
				HostPath struct{ Path string } `yaml:"hostPath"`
			}
		}
	}
	testkit.Check(t, workloadNamed(t, objects, "installer").template().Decode(&template))

	node := t.TempDir()
	installer := container{command: template.Spec.Init[0].Command, files: map[string]string{}, volumes: map[string]string{}}
	for _, o := range objects {
		for name, content := range o.Data {
			installer.files[path.Join("/profile", name)] = content
		}
	}
	for _, volume := range template.Spec.Volumes {
		if volume.HostPath.Path != "" {
			dir := filepath.Join(node, volume.HostPath.Path)
			testkit.Check(t, os.MkdirAll(dir, 0o700))
			installer.volumes["/"+volume.Name] = dir
		}
	}
	newStage(t).start(installer).exits(0)
	installed := readFile(filepath.Join(node, "var/lib/kubelet/seccomp/trawl/chromium.json"))
	testkit.Equal(t, "the installed profile", installed, readFile("../"+seccompProfile))
}

func TestComposeGivesTheProfileToTheAgentWorkerAlone(t *testing.T) {
	t.Parallel()
	for name, service := range loadCompose(t, nil).Services {
		want := []string{"no-new-privileges:true"}
		if name == "agent-worker" {
			want = append(want, "seccomp=./"+seccompProfile)
		}
		testkit.Equal(t, name+"'s options", service.SecurityOpt, want)
	}
}

func TestTheProfileAllowsNothingThatNeedsACapabilityButChroot(t *testing.T) {
	t.Parallel()
	var profile struct {
		DefaultAction string
		Syscalls      []struct {
			Names  []string
			Action string
			Args   []any
		}
	}
	testkit.Check(t, json.Unmarshal([]byte(readFile("../"+seccompProfile)), &profile))
	testkit.Equal(t, "the default", profile.DefaultAction, "SCMP_ACT_ERRNO")

	alwaysAllowed := map[string]bool{}
	for _, rule := range profile.Syscalls {
		for _, name := range rule.Names {
			if rule.Action == "SCMP_ACT_ALLOW" && len(rule.Args) == 0 {
				alwaysAllowed[name] = true
			}
		}
	}
	testkit.Equal(t, "chroot is allowed", alwaysAllowed["chroot"], true)
	for _, name := range []string{"clone", "clone3", "unshare", "setns", "mount", "pivot_root", "bpf", "keyctl", "perf_event_open", "init_module"} {
		testkit.Equal(t, name+" is allowed with any arguments", alwaysAllowed[name], false)
	}
}
