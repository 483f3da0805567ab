apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      initContainers:
        - name: argosync-order-tools
          image: argocd # Replaced by the repo-server's own.
          command: [cp, /usr/local/bin/helm, /usr/local/bin/kustomize, /tools/]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: argosync-order-tools, mountPath: /tools}
      containers:
        # Listed first, so that it stays the Pod's default container.
        - name: argocd-repo-server
        - name: argosync-order
          image: argosync
          command: [/var/run/argocd/argocd-cmp-server]
          env:
            - {name: PATH, value: "/tools:/usr/local/bin:/usr/bin:/"}
            - {name: HOME, value: /tmp}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            runAsUser: 999 # The repo-server's, since they share a socket.
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: var-files, mountPath: /var/run/argocd}
            - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
            - {name: argosync-order, mountPath: /home/argocd/cmp-server/config}
            - {name: argosync-order-tools, mountPath: /tools, readOnly: true}
            # Not the repo-server's /tmp, which holds every repository.
            - {name: argosync-order-tmp, mountPath: /tmp}
      volumes:
        - {name: argosync-order, configMap: {name: argosync-order}}
        - {name: argosync-order-tools, emptyDir: {}}
        - {name: argosync-order-tmp, emptyDir: {}}
