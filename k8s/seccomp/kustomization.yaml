# Puts the seccomp profile that ../sandbox names on every node. See docs/fleet.md.
#
# `make seccomp` writes chromium.json. It is derived from Docker's default profile,
# github.com/moby/profiles, which is by the Moby authors under the Apache License 2.0.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: trawl-seccomp
resources: [installer.yaml]
images:
  - {name: debian, newTag: trixie-slim}
configMapGenerator:
  # A change to the profile restarts the installer, which copies it again.
  - name: profile
    files: [chromium.json]
