{{- /* What values.schema.json cannot say, or cannot say clearly. */}}
{{- if eq .Release.Namespace .Values.argocd.namespace }}
{{- fail "The agent needs a namespace of its own, because whoever can write ConfigMaps there can approve a wave. Pass --namespace argosync." }}
{{- end }}
{{- range $name, $pem := dict "argocd.certificate" .Values.argocd.certificate "privateCA" .Values.privateCA }}
{{- if and $pem (not (contains "-----BEGIN CERTIFICATE-----" $pem)) }}
{{- fail (printf "%s is not a PEM certificate. Pass the text of the file, as in --set-file %s=ca.crt." $name $name) }}
{{- end }}
{{- end }}
{{- if regexMatch ":[^/]*$" .Values.image.repository }}
{{- fail "image.repository ends with a tag. Put that in image.tag." }}
{{- end }}
{{- range $name, $endpoint := .Values.endpoints.addresses }}
{{- if and .caFile (hasPrefix "http://" .url) }}
{{- fail (printf "The endpoint %s has a caFile, and no certificate is verified over http://. Use https://, or remove caFile." $name) }}
{{- end }}
{{- if and .tokenFile .passwordFile }}
{{- fail (printf "The endpoint %s has two logins. Keep tokenFile or passwordFile." $name) }}
{{- end }}
{{- range $header, $_ := .headers }}
{{- if has (lower $header) (list "authorization" "proxy-authorization" "cookie") }}
{{- fail (printf "The header %s of the endpoint %s holds a secret. Put its value in the Secret, and name that key in headerFiles." $header $name) }}
{{- end }}
{{- end }}
{{- end }}
{{- $seen := dict }}
{{- range .Values.shards }}
{{- if hasKey $seen .name }}
{{- fail (printf "shards has the name %s twice. Give each shard a name of its own." .name) }}
{{- end }}
{{- $_ := set $seen .name true }}
{{- if and (gt (len $.Values.shards) 1) (not .selector) (not .watchNamespaces) }}
{{- fail (printf "The shard %s would govern the sets of the other shards too. Give it a selector or watchNamespaces." .name) }}
{{- end }}
{{- end }}
{{- range $label := list "app.kubernetes.io/name" "argosync.io/shard" }}
{{- if hasKey ($.Values.podLabels | default dict) $label }}
{{- fail (printf "podLabels has %s, by which the Deployment finds its Pods. Remove it." $label) }}
{{- end }}
{{- end }}
