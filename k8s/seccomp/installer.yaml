# Only the privileged level admits a pod that mounts a directory of its node. The
# installer has a namespace of its own, so that the fleet's can stay restricted.
apiVersion: v1
kind: Namespace
metadata:
  name: trawl-seccomp
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: installer
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: seccomp-installer}
  template:
    metadata:
      labels: {app.kubernetes.io/component: seccomp-installer}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}] # a worker may be placed on a tainted node
      terminationGracePeriodSeconds: 1 # sleep, as a container's first process, ignores SIGTERM
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: install
          image: debian
          # The rename keeps a starting pod from reading half a file.
          command: [sh, -c, "cp /profile/chromium.json /node/chromium.json.new && mv /node/chromium.json.new /node/chromium.json"]
          resources:
            requests: {cpu: 1m, memory: 8Mi}
            limits: {memory: 32Mi}
          securityContext:
            runAsUser: 0 # the owner of the node's directory
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: profile, mountPath: /profile, readOnly: true}
            - {name: node, mountPath: /node}
      containers:
        # A DaemonSet's pod must keep running. This container has no access to the node.
        - name: wait
          image: debian
          command: [sleep, infinity]
          resources:
            requests: {cpu: 1m, memory: 8Mi}
            limits: {memory: 32Mi}
          securityContext:
            runAsUser: 10001
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: profile
          configMap: {name: profile}
        # Change /var/lib/kubelet if your kubelet has another --root-dir.
        - name: node
          hostPath: {path: /var/lib/kubelet/seccomp/trawl, type: DirectoryOrCreate}
