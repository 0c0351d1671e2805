# SPDX-License-Identifier: BSD-2-Clause
# Runs `xdpml run` on every node labelled xdpml=on. docs/install.md has the commands.
apiVersion: v1
kind: Namespace
metadata:
  name: xdpml
  labels:
    # The host's network and BPF are beyond the baseline policy.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: xdpml
  namespace: xdpml
  labels: &labels
    app.kubernetes.io/name: xdpml
spec:
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      nodeSelector:
        kubernetes.io/os: linux
        xdpml: "on"
      tolerations:
        - operator: Exists
      priorityClassName: system-node-critical
      hostNetwork: true
      automountServiceAccountToken: false
      containers:
        - name: xdpml
          image: xdpml:0.2.0
          args: [run, /etc/xdpml/xdpml.conf]
          resources:
            requests: { cpu: 10m, memory: 128Mi }
            # The filters' maps are charged to the pod that made them.
            limits: { memory: 512Mi }
          securityContext:
            readOnlyRootFilesystem: true
            # The runtimes' default profile forbids writing under /sys/fs, where libxdp pins.
            appArmorProfile: { type: Unconfined }
            seccompProfile: { type: RuntimeDefault }
            capabilities:
              drop: [ALL]
              add: [BPF, NET_ADMIN, PERFMON, SYS_ADMIN]
          volumeMounts:
            # Mounted whole: a subPath would never see the ConfigMap change.
            - { name: config, mountPath: /etc/xdpml, readOnly: true }
            - { name: bpf, mountPath: /sys/fs/bpf }
            - { name: run, mountPath: /run/xdpml }
            - { name: state, mountPath: /var/lib/xdpml }
      volumes:
        - name: config
          configMap: { name: xdpml }
        # On the host, so that the filters outlive the pod.
        - name: bpf
          hostPath: { path: /sys/fs/bpf, type: Directory }
        - name: run
          hostPath: { path: /run/xdpml, type: DirectoryOrCreate }
        # Guard's baselines and events.
        - name: state
          hostPath: { path: /var/lib/xdpml, type: DirectoryOrCreate }
