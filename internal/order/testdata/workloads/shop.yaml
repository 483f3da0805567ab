# A rendered chart, with the habits that renderers and people have.
---
# Source: shop/templates/account.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop   # A trailing comment.
  annotations:
---
# Source: shop/templates/disabled.yaml
---
apiVersion: v1
kind: ConfigMap
metadata:
    name: "scripts"

    annotations:
        note: >-
          Indented by four,
          and folded.
data:
    enabled: 'yes'
    start.sh: |
        #!/bin/sh
        cat <<END
        ---
        metadata:
        END
---
kind: Deployment
apiVersion: apps/v1
spec:
  selector: {matchLabels: &labels {app: shop}}
  template:
    metadata:
      labels: *labels
      annotations: {checksum: 0123}
    spec:
      containers:
      - {name: shop, image: "registry.example.com/shop:1.10"}
metadata:
  name: shop
...
