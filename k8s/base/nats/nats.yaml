apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  replicas: 3
  serviceName: nats-peers
  podManagementPolicy: Parallel # none is ready until a second has joined it
  selector:
    matchLabels: {app.kubernetes.io/component: nats}
  template:
    metadata:
      labels: {app.kubernetes.io/component: nats}
    spec:
      terminationGracePeriodSeconds: 60 # above lame_duck_duration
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
            matchLabels: {app.kubernetes.io/component: nats}
      containers:
        - name: nats
          image: nats
          command: [sh, /etc/nats/start.sh]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - {name: GOMEMLIMIT, value: 1600MiB}
            - {name: GOGC, value: "50"} # with Go's default, its spare buffers pile up during a large job
          ports:
            - {name: client, containerPort: 4222}
            - {name: cluster, containerPort: 6222}
            - {name: monitor, containerPort: 8222}
          # It passes once this server's copies have caught up, so an update takes down no second one before.
          startupProbe:
            httpGet: {path: /healthz, port: monitor}
            timeoutSeconds: 5
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: "/healthz?js-server-only=true", port: monitor}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: "/healthz?js-enabled-only=true", port: monitor}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop: # hands over what it leads, and sends its clients elsewhere
              exec:
                command: [nats-server, --signal, ldm=1]
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /etc/nats, readOnly: true}
            - {name: secrets, mountPath: /run/secrets/trawl, readOnly: true}
      volumes:
        - name: config
          configMap: {name: nats}
        - name: secrets
          secret:
            secretName: trawl
            defaultMode: 0440
            items:
              - {key: nats-dispatcher, path: nats-dispatcher}
              - {key: nats-mapper, path: nats-mapper}
              - {key: nats-agent-worker, path: nats-agent-worker}
              - {key: nats-submitter, path: nats-submitter}
              - {key: nats-approver, path: nats-approver}
              - {key: nats-operator, path: nats-operator}
              - {key: nats-route, path: nats-route}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  selector: {app.kubernetes.io/component: nats}
  ports:
    - {name: client, port: 4222}
---
# Names each server, as nats-0.nats-peers, before it is ready.
apiVersion: v1
kind: Service
metadata:
  name: nats-peers
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/component: nats}
  ports:
    - {name: cluster, port: 6222}
    - {name: monitor, port: 8222}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nats
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: nats}
