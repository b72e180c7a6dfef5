# The fleet, with workers that KEDA scales by their consumer's lag.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: trawl
resources:
  - ../base
  - scalers.yaml
  - network.yaml
patches:
  # Or each apply would undo the scaling.
  - target: {kind: Deployment, name: mapper|agent-worker}
    patch: '[{"op": "remove", "path": "/spec/replicas"}]'
