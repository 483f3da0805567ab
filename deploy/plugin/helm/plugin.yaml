# Helm 4 takes post-renderers only as plugins: helm plugin install deploy/plugin/helm
apiVersion: v1
type: postrenderer/v1
name: argosync-order
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: argosync
      args: [order]
