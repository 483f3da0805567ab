# Whoever can write ConfigMaps here can approve a wave, so the agent has a namespace to itself.
apiVersion: v1
kind: Namespace
metadata:
  name: argosync
  labels:
    app.kubernetes.io/name: argosync
    pod-security.kubernetes.io/enforce: restricted
