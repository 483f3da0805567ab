# Read by argocd-cmp-server; this is not a Kubernetes object.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: argosync-order
spec:
  # With no discover section, only a source that names the plugin uses it.
  generate:
    command: [argosync, order, plugin]
  parameters:
    static:
      - name: releaseName
        title: Helm release name
      - name: valueFiles
        title: Helm value files in this repository
        collectionType: array
      - name: values
        title: Helm values, as YAML
      - name: skipCrds
        title: Leave out the chart's crds folder
        itemType: boolean
      - name: recurse
        title: Read a plain directory's subfolders too
        itemType: boolean
      - name: dependencies
        title: Resource dependencies, written by the compiler
        collectionType: map
