apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
components: [../../common]
resources: [embedded.yaml]
configMapGenerator:
  - name: embedded
    files: [job.json]
