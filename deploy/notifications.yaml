# Triggers and templates for Argo CD's notifications controller. Add them to its ConfigMap:
#
#   kubectl -n argocd patch configmap argocd-notifications-cm --patch-file notifications.yaml
#
# The agent puts each notice into the status annotation of one Application, so a rollout's event is one message.
# A notice's detail may have anyone's text. It goes into a code block, with a zero-width space after each
# character that could end the block, open a tag or mention someone.
data:
  trigger.on-argosync-awaiting-approval: |
    - description: A rollout waits for an approval.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'awaiting-approval' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {})
      oncePer: fromJSON(app.metadata.annotations['argosync.io/status']).notices['awaiting-approval'].id
      send: [argosync-awaiting-approval]
  template.argosync-awaiting-approval: |
    message: |-
      {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "awaiting-approval" -}}
      {{ $n.title }}
      ```
      {{ regexReplaceAll "[`<@]" $n.detail "${0}\u200b" }}
      ```
      Next: `{{ $n.command }}`
    email:
      subject: |-
        {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "awaiting-approval" -}}
        {{ $n.title }}
    webhook:
      argosync:
        method: POST
        body: |-
          {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "awaiting-approval" -}}
          {{ merge (dict "event" "awaiting-approval" "application" .app.metadata.name) $n | toJson }}

  trigger.on-argosync-held: |
    - description: A change is held for a person.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'held' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {})
      oncePer: fromJSON(app.metadata.annotations['argosync.io/status']).notices['held'].id
      send: [argosync-held]
  template.argosync-held: |
    message: |-
      {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "held" -}}
      {{ $n.title }}
      ```
      {{ regexReplaceAll "[`<@]" $n.detail "${0}\u200b" }}
      ```
      Next: `{{ $n.command }}`
    email:
      subject: |-
        {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "held" -}}
        {{ $n.title }}
    webhook:
      argosync:
        method: POST
        body: |-
          {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "held" -}}
          {{ merge (dict "event" "held" "application" .app.metadata.name) $n | toJson }}

  trigger.on-argosync-failed: |
    - description: A rollout has failed.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'failed' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {})
      oncePer: fromJSON(app.metadata.annotations['argosync.io/status']).notices['failed'].id
      send: [argosync-failed]
  template.argosync-failed: |
    message: |-
      {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "failed" -}}
      {{ $n.title }}
      ```
      {{ regexReplaceAll "[`<@]" $n.detail "${0}\u200b" }}
      ```
      Next: `{{ $n.command }}`
    email:
      subject: |-
        {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "failed" -}}
        {{ $n.title }}
    webhook:
      argosync:
        method: POST
        body: |-
          {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "failed" -}}
          {{ merge (dict "event" "failed" "application" .app.metadata.name) $n | toJson }}

  trigger.on-argosync-rolled-back: |
    - description: A rollout was rolled back.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'rolled-back' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {})
      oncePer: fromJSON(app.metadata.annotations['argosync.io/status']).notices['rolled-back'].id
      send: [argosync-rolled-back]
  template.argosync-rolled-back: |
    message: |-
      {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "rolled-back" -}}
      {{ $n.title }}
      ```
      {{ regexReplaceAll "[`<@]" $n.detail "${0}\u200b" }}
      ```
      Next: `{{ $n.command }}`
    email:
      subject: |-
        {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "rolled-back" -}}
        {{ $n.title }}
    webhook:
      argosync:
        method: POST
        body: |-
          {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "rolled-back" -}}
          {{ merge (dict "event" "rolled-back" "application" .app.metadata.name) $n | toJson }}

  trigger.on-argosync-rolled-out: |
    - description: A rollout has finished.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'rolled-out' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {})
      oncePer: fromJSON(app.metadata.annotations['argosync.io/status']).notices['rolled-out'].id
      send: [argosync-rolled-out]
  template.argosync-rolled-out: |
    message: |-
      {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "rolled-out" -}}
      {{ $n.title }}
      ```
      {{ regexReplaceAll "[`<@]" $n.detail "${0}\u200b" }}
      ```
      Next: `{{ $n.command }}`
    email:
      subject: |-
        {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "rolled-out" -}}
        {{ $n.title }}
    webhook:
      argosync:
        method: POST
        body: |-
          {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "rolled-out" -}}
          {{ merge (dict "event" "rolled-out" "application" .app.metadata.name) $n | toJson }}

  trigger.on-argosync-drifted: |
    - description: Live objects differ from the last deployment.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'drifted' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {})
      oncePer: fromJSON(app.metadata.annotations['argosync.io/status']).notices['drifted'].id
      send: [argosync-drifted]
  template.argosync-drifted: |
    message: |-
      {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "drifted" -}}
      {{ $n.title }}
      ```
      {{ regexReplaceAll "[`<@]" $n.detail "${0}\u200b" }}
      ```
      Next: `{{ $n.command }}`
    email:
      subject: |-
        {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "drifted" -}}
        {{ $n.title }}
    webhook:
      argosync:
        method: POST
        body: |-
          {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "drifted" -}}
          {{ merge (dict "event" "drifted" "application" .app.metadata.name) $n | toJson }}

  # The stock on-deployed goes by syncResult.revision, which is empty for a repair, so that can fire it again.
  # This one goes by Argo CD's history, which has only full syncs. It sends the stock template.
  trigger.on-argosync-deployed: |
    - description: A full sync has ended, and the Application is Healthy.
      when: >-
        app.status?.operationState?.phase == 'Succeeded' && app.status.health.status == 'Healthy' &&
        len(app.status.history ?? []) > 0
      oncePer: app.status.history[-1].id
      send: [app-deployed]
