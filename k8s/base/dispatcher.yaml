# They share the shards out. With one shard, one is active and the other stands by.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dispatcher
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: dispatcher}
  template:
    metadata:
      labels: {app.kubernetes.io/component: dispatcher}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: dispatcher}
      containers:
        - name: dispatcher
          image: trawl
          args: [dispatcher]
          envFrom:
            - configMapRef: {name: settings}
          env:
            - {name: NATS_USER, value: dispatcher}
            - {name: NATS_PASSWORD_FILE, value: /run/secrets/trawl/nats-dispatcher}
            - {name: TRAWL_HTTP, value: "0.0.0.0:8080"}
            - {name: TRAWL_API_TOKEN_FILE, value: /run/secrets/trawl/api-token}
            - name: TRAWL_API_TOKENS
              valueFrom:
                secretKeyRef: {name: trawl, key: api-tokens, optional: true}
            - {name: REDIS_URL, value: "redis://redis:6379"} # to show each domain's back-off
            - {name: REDIS_PASSWORD_FILE, value: /run/secrets/trawl/redis-password}
            - {name: TRAWL_SECRETS_FILE, value: /run/secrets/trawl/secrets.json} # for destinations
            - {name: TRAWL_REPLICAS, value: "3"}
            - {name: TRAWL_DATA_DIR, value: /data}
            - {name: GOMEMLIMIT, value: 800MiB}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /run/secrets/trawl, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: data, mountPath: /data}
      volumes:
        - name: secrets
          secret:
            secretName: trawl
            defaultMode: 0440
            items:
              - {key: nats-dispatcher, path: nats-dispatcher}
              - {key: api-token, path: api-token}
              - {key: redis-password, path: redis-password}
              - {key: secrets.json, path: secrets.json}
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
        # The frontiers of large jobs. A new pod gets them back from NATS.
        - name: data
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: dispatcher
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: dispatcher}
