//go:build linux

// Command seccomp prints the seccomp profile under which Chromium has its sandbox in
// a container. That is Docker's default profile for a container with no capabilities,
// and three more rules. `make seccomp` writes it to k8s/seccomp/chromium.json.
//
// The profile is in the format of the OCI runtime specification, which Docker and
// Kubernetes both read. Docker's own format would be unsafe on Kubernetes: its rules
// have conditions, such as "only with CAP_SYS_ADMIN", that the OCI format lacks.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"os"
	"slices"

	"github.com/moby/profiles/seccomp"
	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"
)

func main() {
	onlyDefault := flag.Bool("docker-default", false, "leave out the rules for Chromium's sandbox")
	flag.Parse()

	profile := dockerDefault()
	if !*onlyDefault {
		profile.Syscalls = append(profile.Syscalls, sandboxRules()...)
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(profile); err != nil {
		log.Fatal(err)
	}
}

// sandboxRules allow what Chromium builds its sandbox with. The kernel still checks
// capabilities, so all but the making of a user namespace works only inside one.
func sandboxRules() []specs.LinuxSyscall {
	const otherNamespaces = unix.CLONE_NEWNS | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC | unix.CLONE_NEWCGROUP
	return []specs.LinuxSyscall{
		// Start a process in new user, PID and network namespaces, and in no other kind.
		{
			Names:  []string{"clone"},
			Action: specs.ActAllow,
			Args:   []specs.LinuxSeccompArg{{Index: 0, Op: specs.OpMaskedEqual, Value: otherNamespaces, ValueTwo: 0}},
		},
		// Move to a new user namespace.
		{
			Names:  []string{"unshare"},
			Action: specs.ActAllow,
			Args:   []specs.LinuxSeccompArg{{Index: 0, Op: specs.OpEqualTo, Value: unix.CLONE_NEWUSER}},
		},
		// Give up the file system, by making an empty directory the root.
		{
			Names:  []string{"chroot"},
			Action: specs.ActAllow,
		},
	}
}

// dockerDefault returns Docker's default profile as it applies to a container with
// no capabilities, on both amd64 and arm64. The library would resolve it only for
// the machine that runs this program.
func dockerDefault() specs.LinuxSeccomp {
	docker := seccomp.DefaultProfile()
	profile := docker.LinuxSeccomp
	for _, family := range docker.ArchMap {
		if family.Arch == specs.ArchX86_64 || family.Arch == specs.ArchAARCH64 {
			profile.Architectures = append(profile.Architectures, family.Arch)
			profile.Architectures = append(profile.Architectures, family.SubArches...)
		}
	}
	for _, rule := range docker.Syscalls {
		if applies(rule) {
			profile.Syscalls = append(profile.Syscalls, rule.LinuxSyscall)
		}
	}
	return profile
}

// applies reports whether a rule holds without capabilities on amd64 or arm64.
// Any kernel is taken to be recent enough for it.
func applies(rule *seccomp.Syscall) bool {
	if rule.Excludes != nil && namesOurArch(rule.Excludes) {
		return false
	}
	if rule.Includes == nil {
		return true
	}
	if len(rule.Includes.Caps) > 0 {
		return false
	}
	return len(rule.Includes.Arches) == 0 || namesOurArch(rule.Includes)
}

func namesOurArch(filter *seccomp.Filter) bool {
	return slices.Contains(filter.Arches, "amd64") || slices.Contains(filter.Arches, "arm64")
}
