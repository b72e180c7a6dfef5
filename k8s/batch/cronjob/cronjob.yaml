# Runs job.json on the fleet each night. Its name and since make each run say what has changed.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly
spec:
  schedule: "0 3 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 3600
  jobTemplate:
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
                - name: RUN # nightly-<minute>, for each pod of one run
                  valueFrom:
                    fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}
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
              configMap: {name: nightly}
            - name: results
              persistentVolumeClaim: {claimName: nightly}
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
  name: nightly
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
