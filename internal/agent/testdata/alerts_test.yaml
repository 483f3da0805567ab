# For promtool test rules.
rule_files: [../../../deploy/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a failure stays on through a change of leader, and ends with the failure
    interval: 1m
    input_series:
      - {series: 'argosync_failed_applications{pod="a", target_kind="ApplicationSet", target_namespace="argocd", target="web"}', values: 0 1x5 stale}
      - {series: 'argosync_failed_applications{pod="b", target_kind="ApplicationSet", target_namespace="argocd", target="web"}', values: _x8 1x3 0x9}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="ArgosyncRolloutFailed", alertstate="firing"}) or vector(0)', eval_time: 0m, exp_samples: [{value: 0}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncRolloutFailed", alertstate="firing"}) or vector(0)', eval_time: 2m, exp_samples: [{value: 1}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncRolloutFailed", alertstate="firing"}) or vector(0)', eval_time: 7m, exp_samples: [{value: 1}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncRolloutFailed", alertstate="firing"}) or vector(0)', eval_time: 9m, exp_samples: [{value: 1}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncRolloutFailed", alertstate="firing"}) or vector(0)', eval_time: 18m, exp_samples: [{value: 0}]}
  - name: one of two shards dies
    interval: 1m
    input_series:
      - {series: 'argosync_leader{job="a"}', values: 1x30}
      - {series: 'argosync_heartbeat_timestamp_seconds{job="a"}', values: 0+60x30}
      - {series: 'argosync_leader{job="b"}', values: 1x5 stale}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="ArgosyncShardDown", alertstate="firing"}) or vector(0)', eval_time: 5m, exp_samples: [{value: 0}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncShardDown", alertstate="firing"}) or vector(0)', eval_time: 15m, exp_samples: [{value: 1}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncDown", alertstate="firing"}) or vector(0)', eval_time: 15m, exp_samples: [{value: 0}]}
  - name: the leader's queue stands still
    interval: 1m
    input_series:
      - {series: 'argosync_leader', values: 1x30}
      - {series: 'argosync_heartbeat_timestamp_seconds', values: 0+60x5 300x25}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="ArgosyncDown", alertstate="firing"}) or vector(0)', eval_time: 5m, exp_samples: [{value: 0}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncDown", alertstate="firing"}) or vector(0)', eval_time: 12m, exp_samples: [{value: 1}]}
  - name: troubles that last
    interval: 1m
    input_series:
      - {series: 'argosync_stalled_applications{target_kind="ApplicationSet", target_namespace="argocd", target="web"}', values: 1x200}
      - {series: 'argosync_drifted_objects{target_kind="ApplicationSet", target_namespace="argocd", target="web"}', values: 1x200}
      - {series: 'argosync_applications{state="Rolling", reason="Syncing", target_kind="ApplicationSet", target_namespace="argocd", target="web"}', values: 1x200}
      - {series: 'argosync_terminations_total{outcome="TimedOut", target_kind="ApplicationSet", target_namespace="argocd", target="web"}', values: 0+1x200}
      - {series: 'argosync_argocd_requests_total{result="error"}', values: 0+1x200}
      - {series: 'argosync_write_errors_total', values: 0+1x200}
      - {series: 'argosync_left_behind_applications{target_kind="ApplicationSet", target_namespace="argocd", target="web"}', values: 1x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="ArgosyncLeftBehind", alertstate="firing"}) or vector(0)', eval_time: 50m, exp_samples: [{value: 0}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncLeftBehind", alertstate="firing"}) or vector(0)', eval_time: 65m, exp_samples: [{value: 1}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncRolloutStalled", alertstate="firing"}) or vector(0)', eval_time: 2m, exp_samples: [{value: 0}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncRolloutStalled", alertstate="firing"}) or vector(0)', eval_time: 20m, exp_samples: [{value: 1}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncDrift", alertstate="firing"}) or vector(0)', eval_time: 2m, exp_samples: [{value: 0}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncDrift", alertstate="firing"}) or vector(0)', eval_time: 35m, exp_samples: [{value: 1}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncRolloutSlow", alertstate="firing"}) or vector(0)', eval_time: 2m, exp_samples: [{value: 0}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncRolloutSlow", alertstate="firing"}) or vector(0)', eval_time: 125m, exp_samples: [{value: 1}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncSyncsKeepTimingOut", alertstate="firing"}) or vector(0)', eval_time: 2m, exp_samples: [{value: 0}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncSyncsKeepTimingOut", alertstate="firing"}) or vector(0)', eval_time: 20m, exp_samples: [{value: 1}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncCannotAskArgoCD", alertstate="firing"}) or vector(0)', eval_time: 2m, exp_samples: [{value: 0}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncCannotAskArgoCD", alertstate="firing"}) or vector(0)', eval_time: 20m, exp_samples: [{value: 1}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncCannotWrite", alertstate="firing"}) or vector(0)', eval_time: 2m, exp_samples: [{value: 0}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncCannotWrite", alertstate="firing"}) or vector(0)', eval_time: 20m, exp_samples: [{value: 1}]}
  - name: a change that nobody releases
    interval: 1m
    input_series:
      - {series: 'argosync_held_applications{target_kind="ApplicationSet", target_namespace="argocd", target="web"}', values: 1x10200}
      - {series: 'argosync_pending_applications{target_kind="ApplicationSet", target_namespace="argocd", target="web"}', values: 1x10200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="ArgosyncWaitingForAPerson", alertstate="firing"}) or vector(0)', eval_time: 23h, exp_samples: [{value: 0}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncWaitingForAPerson", alertstate="firing"}) or vector(0)', eval_time: 25h, exp_samples: [{value: 1}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncFallingBehind", alertstate="firing"}) or vector(0)', eval_time: 6d, exp_samples: [{value: 0}]}
      - {expr: 'count(ALERTS{alertname="ArgosyncFallingBehind", alertstate="firing"}) or vector(0)', eval_time: 169h, exp_samples: [{value: 1}]}
