# What the fleet and the batch jobs share. Name your images here.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
namespace: trawl
# For Chromium's sandbox, apply ../seccomp, and then uncomment this line.
#components: [../sandbox]
labels:
  - pairs: {app.kubernetes.io/name: trawl}
    includeTemplates: true
images:
  - {name: trawl, newName: registry.example/trawl, newTag: "1"}
  - {name: trawl-agent, newName: registry.example/trawl-agent, newTag: "1"}
  - {name: nats, newTag: 2.15-alpine}
  - {name: redis, newTag: 8-alpine}
