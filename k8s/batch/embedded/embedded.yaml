# Runs job.json with no fleet, NATS or Redis. Its store is on the volume, beside the results.
apiVersion: batch/v1
kind: Job
metadata:
  name: embedded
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
      labels: {app.kubernetes.io/component: embedded}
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
      # By default each crawled host would first be looked up under the cluster's domains.
      dnsConfig:
        options: [{name: ndots, value: "1"}]
      containers:
        - name: trawl
          image: trawl-agent
          args: [trawl, submit, /job/job.json, --id, $(RUN), --output, /results/$(RUN).jsonl]
          env:
            - name: RUN # the same for each of this Job's pods, so a second one resumes
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']"}
            - {name: TRAWL_DATA_DIR, value: /results/data}
            - {name: TRAWL_RATE, value: "2"}
            - {name: TRAWL_SLOTS, value: "4"}
            - {name: LLM_API_KEY_FILE, value: /run/secrets/trawl/llm-api-key}
            - {name: TRAWL_SECRETS_FILE, value: /run/secrets/trawl/secrets.json}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 4Gi}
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
          configMap: {name: embedded}
        - name: results
          persistentVolumeClaim: {claimName: embedded}
        - name: secrets
          secret:
            secretName: trawl
            defaultMode: 0440
            items:
              - {key: llm-api-key, path: llm-api-key}
              - {key: secrets.json, path: secrets.json}
        # The browser's profile and downloads, and its shared memory in place of /dev/shm.
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 1Gi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: embedded
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
