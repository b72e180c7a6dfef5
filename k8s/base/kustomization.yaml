apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
components: [../common]
resources:
  - namespace.yaml
  - network.yaml
  - nats
  - redis.yaml
  - dispatcher.yaml
  - mapper.yaml
  - agent-worker.yaml
configMapGenerator:
  # Every role gets these. Add LLM_MODEL, TRAWL_RETENTION and the like; a change restarts the roles.
  - name: settings
    literals:
      - NATS_URL=nats://nats:4222
      # No job may reach these. The name leads to each NATS pod, while NATS_URL leads only to their Service.
      - TRAWL_OWN_SERVERS=nats-peers:8222,nats-peers:4222,nats-peers:6222
      - TRAWL_RATE=2
      - TRAWL_MIN_APPROVE=none # sensitive or writes keeps every job from waiving approvals
