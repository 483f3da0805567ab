# Adds the order plugin to Argo CD's repo-server. List this folder under `components`
# in the kustomization that installs Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

configMapGenerator:
  - name: argosync-order
    files: [plugin.yaml]

patches:
  - path: repo-server.yaml

# The plugin renders with the Helm and Kustomize of the Argo CD that it runs beside.
replacements:
  - source:
      kind: Deployment
      name: argocd-repo-server
      fieldPath: spec.template.spec.containers.[name=argocd-repo-server].image
    targets:
      - select: {kind: Deployment, name: argocd-repo-server}
        fieldPaths: ["spec.template.spec.initContainers.[name=argosync-order-tools].image"]
