apiVersion: apps/v1
kind: Deployment
metadata:
  name: argosync-agent
  namespace: argosync
  labels:
    app.kubernetes.io/name: argosync
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: argosync
  template:
    metadata:
      labels:
        app.kubernetes.io/name: argosync
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      serviceAccountName: argosync-agent
      automountServiceAccountToken: true
      enableServiceLinks: false
      # No user ID: the image has one, and OpenShift assigns its own.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: agent
          image: argosync
          args:
            - agent
            - --namespace=argosync
            - --argocd-namespace=argocd
            - --listen=:8080
            - --log-format=json
            - --argocd-credentials=/var/run/argocd
            - --endpoints=/var/run/endpoints/endpoints.yaml
            - --git-credentials=/var/run/git
          env:
            - name: ARGOCD_SERVER
              value: argocd-server.argocd.svc:443
            - name: ARGOCD_INSECURE
              value: "false"
            - name: GOMEMLIMIT
              value: 400MiB
            # A login, in place of a token.
            - name: ARGOCD_AUTH_USERNAME
              valueFrom:
                secretKeyRef: { name: argosync-argocd, key: username, optional: true }
            - name: ARGOCD_AUTH_PASSWORD
              valueFrom:
                secretKeyRef: { name: argosync-argocd, key: password, optional: true }
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet: { path: /healthz, port: http }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
          resources:
            requests: { cpu: 50m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: argocd
              mountPath: /var/run/argocd
              readOnly: true
            - name: endpoints
              mountPath: /var/run/endpoints
              readOnly: true
            - name: git-0
              mountPath: /var/run/git/argosync-git
              readOnly: true
      volumes:
        # The keys are token, of the agent's Argo CD account, and ca.crt if Argo CD's certificate is its own.
        # Rollouts work without the Secret. Drift control and resource timeouts need it.
        - name: argocd
          secret:
            secretName: argosync-argocd
            optional: true
        # The key endpoints.yaml has the addresses that checks may read. Other keys are the files that it names.
        - name: endpoints
          secret:
            secretName: argosync-endpoints
            optional: true
        # A read-only Git credential, with the keys of an Argo CD repo-creds Secret. Only classes that inspect
        # the commits of a private repository need it. Mount each further one in a folder of its own.
        - name: git-0
          secret:
            secretName: argosync-git
            optional: true
