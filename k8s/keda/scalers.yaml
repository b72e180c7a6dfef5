# KEDA's lag counts the tickets that wait and those that run, so the target for a
# pod is its TRAWL_SLOTS. The dispatcher releases only what may run now, up to
# twice the fleet's slots: a busy fleet doubles, and a slow domain adds no pod.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: mapper
spec:
  scaleTargetRef: {name: mapper}
  minReplicaCount: 1
  maxReplicaCount: 20
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats-peers.trawl.svc:8222
        account: TRAWL
        stream: TRAWL_READY
        consumer: mapper
        lagThreshold: "32"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: agent-worker
spec:
  scaleTargetRef: {name: agent-worker}
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats-peers.trawl.svc:8222
        account: TRAWL
        stream: TRAWL_READY
        consumer: agent-worker
        lagThreshold: "4"
