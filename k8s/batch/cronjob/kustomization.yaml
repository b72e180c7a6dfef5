apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
components: [../../common]
resources: [cronjob.yaml]
configMapGenerator:
  - name: nightly
    files: [job.json]
