# Runs the tasks that need a model or a browser.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: agent-worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: agent-worker}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      terminationGracePeriodSeconds: 40 # above TRAWL_GRACE
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      # By default each crawled host would first be looked up under the cluster's domains.
      dnsConfig:
        options: [{name: ndots, value: "1"}]
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: agent-worker}
      containers:
        - name: agent-worker
          image: trawl-agent
          args: [agent-worker]
          envFrom:
            - configMapRef: {name: settings}
          env:
            - {name: NATS_USER, value: agent-worker}
            - {name: NATS_PASSWORD_FILE, value: /run/secrets/trawl/nats-agent-worker}
            - {name: TRAWL_HTTP, value: "0.0.0.0:8080"}
            - {name: REDIS_URL, value: "redis://redis:6379"}
            - {name: REDIS_PASSWORD_FILE, value: /run/secrets/trawl/redis-password}
            - {name: TRAWL_PROFILE_KEY_FILE, value: /run/secrets/trawl/profile-key}
            - {name: TRAWL_SECRETS_FILE, value: /run/secrets/trawl/secrets.json}
            - {name: LLM_API_KEY_FILE, value: /run/secrets/trawl/llm-api-key}
            - {name: TRAWL_SLOTS, value: "4"}
            - {name: TRAWL_BROWSER_MAX_MEMORY_MB, value: "2048"}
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
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /run/secrets/trawl, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: secrets
          secret:
            secretName: trawl
            defaultMode: 0440
            items:
              - {key: nats-agent-worker, path: nats-agent-worker}
              - {key: redis-password, path: redis-password}
              - {key: profile-key, path: profile-key}
              - {key: secrets.json, path: secrets.json}
              - {key: llm-api-key, path: llm-api-key}
        # The browser's profile and downloads, and its shared memory in place of /dev/shm.
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: agent-worker
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: agent-worker}
