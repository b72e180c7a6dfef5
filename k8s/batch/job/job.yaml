# Submits job.json to the fleet, waits, writes the results to a volume, and exits with the job's status.
apiVersion: batch/v1
kind: Job
metadata:
  name: crawl
spec:
  backoffLimit: 4
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
      - action: FailJob # an invalid job, or one that is partly done: another try would end the same
        onExitCodes: {operator: In, values: [2, 3]}
  template:
    metadata:
      labels: {app.kubernetes.io/component: client}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: trawl
          image: trawl
          args: [trawl, submit, /job/job.json, --id, $(RUN), --output, /results/$(RUN).jsonl]
          env:
            - name: RUN # the same for each of this Job's pods, so a second one resumes
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']"}
            - {name: NATS_URL, value: "nats://nats:4222"}
            - {name: NATS_USER, value: submitter}
            - {name: NATS_PASSWORD_FILE, value: /run/secrets/trawl/nats-submitter}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: job, mountPath: /job, readOnly: true}
            - {name: results, mountPath: /results}
            - {name: secrets, mountPath: /run/secrets/trawl, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: job
          configMap: {name: crawl}
        - name: results
          persistentVolumeClaim: {claimName: crawl}
        - name: secrets
          secret:
            secretName: trawl
            defaultMode: 0440
            items:
              - {key: nats-submitter, path: nats-submitter}
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: crawl
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
