image: {repository: registry.example.com/argosync, pullSecrets: [registry]}
replicas: 1
memoryLimitMiB: 1024
argocd: {serverName: argocd-server}
git: {secrets: [argosync-git, second-git]}
endpoints:
  addresses:
    smoke: {url: "https://example.com:8443", username: agent, passwordFile: smoke-token, headers: {X-Scope-OrgID: shop}, headerFiles: {X-Key: smoke-token}}
shards:
  - {name: payments, selector: team=payments}
  - {name: rest, selector: "team notin (payments)", watchNamespaces: [argocd]}
monitoring: {serviceMonitor: true, alerts: true, labels: {release: prometheus}}
extraArgs: [--log-level=debug]
extraEnv: [{name: NO_PROXY, value: "*"}]
podLabels: {team: platform}
podAnnotations: {example.com/owner: platform}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: platform, operator: Exists}]
