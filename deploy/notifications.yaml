# Triggers and templates for Argo CD's notifications controller. Add them to its ConfigMap:
#
#   kubectl -n argocd patch configmap argocd-notifications-cm --patch-file notifications.yaml
#
# The agent puts each notice into the status annotation of one Application, so a rollout's event is one message.
# No trigger has oncePer, with which the controller would note a failed delivery as sent. Without it, a message is sent
# when a condition turns true, and tried until it arrives. So each has two conditions, at which its notices take turns.
# A notice's detail may have anyone's text. It goes into a code block, with a zero-width space after each
# character that could end the block, open a tag or mention someone.
data:
  trigger.on-argosync-awaiting-approval: |
    - description: A rollout waits for an approval.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'awaiting-approval' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {}) &&
        (fromJSON(app.metadata.annotations['argosync.io/status']).notices['awaiting-approval'].turn ?? 0) == 0
      send: [argosync-awaiting-approval]
    - description: A rollout waits for an approval.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'awaiting-approval' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {}) &&
        (fromJSON(app.metadata.annotations['argosync.io/status']).notices['awaiting-approval'].turn ?? 0) == 1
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
          {{ merge (dict "event" "awaiting-approval" "application" ($n.about | default .app.metadata.name)) (omit $n "about" "turn" "after") | toJson }}

  trigger.on-argosync-held: |
    - description: A change is held for a person.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'held' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {}) &&
        (fromJSON(app.metadata.annotations['argosync.io/status']).notices['held'].turn ?? 0) == 0
      send: [argosync-held]
    - description: A change is held for a person.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'held' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {}) &&
        (fromJSON(app.metadata.annotations['argosync.io/status']).notices['held'].turn ?? 0) == 1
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
          {{ merge (dict "event" "held" "application" ($n.about | default .app.metadata.name)) (omit $n "about" "turn" "after") | toJson }}

  trigger.on-argosync-failed: |
    - description: A rollout has failed.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'failed' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {}) &&
        (fromJSON(app.metadata.annotations['argosync.io/status']).notices['failed'].turn ?? 0) == 0
      send: [argosync-failed]
    - description: A rollout has failed.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'failed' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {}) &&
        (fromJSON(app.metadata.annotations['argosync.io/status']).notices['failed'].turn ?? 0) == 1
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
          {{ merge (dict "event" "failed" "application" ($n.about | default .app.metadata.name)) (omit $n "about" "turn" "after") | toJson }}

  trigger.on-argosync-rolled-back: |
    - description: A rollout was rolled back.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'rolled-back' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {}) &&
        (fromJSON(app.metadata.annotations['argosync.io/status']).notices['rolled-back'].turn ?? 0) == 0
      send: [argosync-rolled-back]
    - description: A rollout was rolled back.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'rolled-back' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {}) &&
        (fromJSON(app.metadata.annotations['argosync.io/status']).notices['rolled-back'].turn ?? 0) == 1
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
          {{ merge (dict "event" "rolled-back" "application" ($n.about | default .app.metadata.name)) (omit $n "about" "turn" "after") | toJson }}

  trigger.on-argosync-rolled-out: |
    - description: A rollout has finished.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'rolled-out' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {}) &&
        (fromJSON(app.metadata.annotations['argosync.io/status']).notices['rolled-out'].turn ?? 0) == 0
      send: [argosync-rolled-out]
    - description: A rollout has finished.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'rolled-out' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {}) &&
        (fromJSON(app.metadata.annotations['argosync.io/status']).notices['rolled-out'].turn ?? 0) == 1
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
          {{ merge (dict "event" "rolled-out" "application" ($n.about | default .app.metadata.name)) (omit $n "about" "turn" "after") | toJson }}

  trigger.on-argosync-drifted: |
    - description: Live objects differ from the last deployment.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'drifted' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {}) &&
        (fromJSON(app.metadata.annotations['argosync.io/status']).notices['drifted'].turn ?? 0) == 0
      send: [argosync-drifted]
    - description: Live objects differ from the last deployment.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'drifted' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {}) &&
        (fromJSON(app.metadata.annotations['argosync.io/status']).notices['drifted'].turn ?? 0) == 1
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
          {{ merge (dict "event" "drifted" "application" ($n.about | default .app.metadata.name)) (omit $n "about" "turn" "after") | toJson }}

  trigger.on-argosync-removing: |
    - description: Applications are no longer generated, and go when their grace ends.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'removing' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {}) &&
        (fromJSON(app.metadata.annotations['argosync.io/status']).notices['removing'].turn ?? 0) == 0
      send: [argosync-removing]
    - description: Applications are no longer generated, and go when their grace ends.
      when: >-
        'argosync.io/status' in (app.metadata.annotations ?? {}) &&
        'removing' in (fromJSON(app.metadata.annotations['argosync.io/status']).notices ?? {}) &&
        (fromJSON(app.metadata.annotations['argosync.io/status']).notices['removing'].turn ?? 0) == 1
      send: [argosync-removing]
  template.argosync-removing: |
    message: |-
      {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "removing" -}}
      {{ $n.title }}
      ```
      {{ regexReplaceAll "[`<@]" $n.detail "${0}\u200b" }}
      ```
      Next: `{{ $n.command }}`
    email:
      subject: |-
        {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "removing" -}}
        {{ $n.title }}
    webhook:
      argosync:
        method: POST
        body: |-
          {{- $n := index (fromJson (index .app.metadata.annotations "argosync.io/status")).notices "removing" -}}
          {{ merge (dict "event" "removing" "application" ($n.about | default .app.metadata.name)) (omit $n "about" "turn" "after") | toJson }}

  # The stock on-deployed goes by syncResult.revision, which is empty for a repair, so that can fire it again.
  # This one goes by Argo CD's history, which has only full syncs. It sends the stock template.
  # Deployments take turns at three conditions. Once one has a delivery, it stays true until the next deployment, so that
  # neither a repair nor a change of health fires it again. None fires for a deployment that has a note with oncePer.
  trigger.on-argosync-deployed: |
    - description: A full sync has ended, and the Application is Healthy.
      when: >-
        len(app.status?.history ?? []) > 0 && int(app.status.history[-1].id) % 3 == 0 &&
        none(keys(fromJSON((app.metadata.annotations ?? {})['notified.notifications.argoproj.io'] ?? '{}')),
          # startsWith string(app.status.history[-1].id) + ':' && # contains ':on-argosync-deployed:') &&
        (app.status.operationState?.phase == 'Succeeded' && app.status.health.status == 'Healthy' ||
          any(toPairs(fromJSON((app.metadata.annotations ?? {})['notified.notifications.argoproj.io'] ?? '{}')),
            #[0] contains 'on-argosync-deployed:[0]' && #[1] > time.Parse(app.status.history[-1].deployedAt).Unix() - 60))
      send: [app-deployed]
    - description: A full sync has ended, and the Application is Healthy.
      when: >-
        len(app.status?.history ?? []) > 0 && int(app.status.history[-1].id) % 3 == 1 &&
        none(keys(fromJSON((app.metadata.annotations ?? {})['notified.notifications.argoproj.io'] ?? '{}')),
          # startsWith string(app.status.history[-1].id) + ':' && # contains ':on-argosync-deployed:') &&
        (app.status.operationState?.phase == 'Succeeded' && app.status.health.status == 'Healthy' ||
          any(toPairs(fromJSON((app.metadata.annotations ?? {})['notified.notifications.argoproj.io'] ?? '{}')),
            #[0] contains 'on-argosync-deployed:[1]' && #[1] > time.Parse(app.status.history[-1].deployedAt).Unix() - 60))
      send: [app-deployed]
    - description: A full sync has ended, and the Application is Healthy.
      when: >-
        len(app.status?.history ?? []) > 0 && int(app.status.history[-1].id) % 3 == 2 &&
        none(keys(fromJSON((app.metadata.annotations ?? {})['notified.notifications.argoproj.io'] ?? '{}')),
          # startsWith string(app.status.history[-1].id) + ':' && # contains ':on-argosync-deployed:') &&
        (app.status.operationState?.phase == 'Succeeded' && app.status.health.status == 'Healthy' ||
          any(toPairs(fromJSON((app.metadata.annotations ?? {})['notified.notifications.argoproj.io'] ?? '{}')),
            #[0] contains 'on-argosync-deployed:[2]' && #[1] > time.Parse(app.status.history[-1].deployedAt).Unix() - 60))
      send: [app-deployed]
