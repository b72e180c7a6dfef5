# Gives Chromium its sandbox in the agent workers and the embedded Job. Their pods then
# start only on a node that has the profile, so apply ../seccomp first. See docs/fleet.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment|Job, name: agent-worker|embedded}
    patch: |
      - op: replace
        path: /spec/template/spec/securityContext/seccompProfile
        value: {type: Localhost, localhostProfile: trawl/chromium.json}
      # On a node that denies user namespaces, a task then fails, and does not run without the sandbox.
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: TRAWL_BROWSER_SANDBOX, value: required}
