image:
  # Build the image with `make image`, push it to your registry, and name it here.
  repository: argosync
  # The default is the chart's appVersion.
  tag: ""
  # A digest, such as sha256:..., is used instead of the tag.
  digest: ""
  pullSecrets: []

# Pods for each shard. One leads, and the others stand by.
replicas: 2

# The memory limit of each Pod. The chart tells Go's garbage collector to stay below it.
memoryLimitMiB: 512
requests:
  cpu: 50m
  memory: 128Mi

argocd:
  namespace: argocd
  # Host and port of the Argo CD API. The default is the Service argocd-server in that namespace.
  server: ""
  # The name to expect in the server's certificate, if it is not the host above.
  # Argo CD's own certificate always names argocd-server, whatever the Service is called.
  serverName: ""
  # For an argocd-server that runs with --rootpath.
  rootPath: ""
  # For an argocd-server that runs with --insecure, and so speaks HTTP.
  plainText: false
  # Accept any certificate.
  insecure: false
  # PEM that verifies the server. A key ca.crt in the Secret below takes precedence.
  certificate: ""
  # Without that PEM, `helm install` and `helm upgrade` copy the certificate that argocd-server serves.
  # `helm template` cannot, so Argo CD cannot either.
  copyCertificate: true
  # Your Secret with the agent's Argo CD account: the key token, or username and password. It need not exist yet.
  secret: argosync-argocd

# PEM of your own authorities. The agent trusts them, beside the public ones, for Argo CD, Git and endpoints.
privateCA: ""

git:
  # Your Secrets with read-only Git credentials, each with the keys of an Argo CD repo-creds Secret. They need not exist.
  secrets: [argosync-git]

endpoints:
  # The addresses that checks may read. For example:
  #   prometheus: {url: http://prometheus.monitoring:9090}
  #   grafana: {url: https://grafana.example.com, tokenFile: grafana-token}
  #   mimir: {url: https://mimir.example.com/prometheus, headers: {X-Scope-OrgID: shop}, username: argosync, passwordFile: mimir-password}
  addresses: {}
  # Your Secret with a key for each tokenFile, passwordFile, caFile and entry of headerFiles. It need not exist.
  # Without addresses above, its key endpoints.yaml lists them.
  secret: argosync-endpoints

# One Deployment for each entry. Every governed set must belong to exactly one. For example:
#   - {name: payments, selector: team=payments}
#   - {name: rest, selector: team!=payments}
#   - {name: team-a, watchNamespaces: [team-a]}
shards: []

# Both need the Prometheus Operator. Give them the labels that your Prometheus selects.
monitoring:
  serviceMonitor: false
  alerts: false
  labels: {}

# More flags for `argosync agent`, such as --log-level=debug.
extraArgs: []
# More environment variables, such as HTTPS_PROXY.
extraEnv: []

podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
