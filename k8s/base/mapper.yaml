# Fetches pages over HTTP. It has no browser, and no key to the model.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mapper
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: mapper}
  template:
    metadata:
      labels: {app.kubernetes.io/component: mapper}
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
            matchLabels: {app.kubernetes.io/component: mapper}
      containers:
        - name: mapper
          image: trawl
          args: [mapper]
          envFrom:
            - configMapRef: {name: settings}
          env:
            - {name: NATS_USER, value: mapper}
            - {name: NATS_PASSWORD_FILE, value: /run/secrets/trawl/nats-mapper}
            - {name: TRAWL_HTTP, value: "0.0.0.0:8080"}
            - {name: REDIS_URL, value: "redis://redis:6379"}
            - {name: REDIS_PASSWORD_FILE, value: /run/secrets/trawl/redis-password}
            - {name: TRAWL_PROFILE_KEY_FILE, value: /run/secrets/trawl/profile-key}
            - {name: TRAWL_SECRETS_FILE, value: /run/secrets/trawl/secrets.json}
            - {name: TRAWL_SLOTS, value: "32"}
            - {name: GOMEMLIMIT, value: 1600MiB}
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
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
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
              - {key: nats-mapper, path: nats-mapper}
              - {key: redis-password, path: redis-password}
              - {key: profile-key, path: profile-key}
              - {key: secrets.json, path: secrets.json}
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: mapper
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: mapper}
