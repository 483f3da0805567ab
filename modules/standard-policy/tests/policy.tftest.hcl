run "defaults" {
  assert {
    condition     = length(output.rules) == 3
    error_message = "The policy is not a class, a termination rule and a drift policy."
  }
}

run "the_defaults_compile" {
  module {
    source = "./tests/compiled"
  }

  variables {
    rules = run.defaults.rules
  }

  assert {
    condition = alltrue([
      for line in [
        "automatic: dev -> staging (soak 10m) -> prod (25% at a time, approval)",
        "source manual",
        "remove manual",
        "stuck syncs end after 15m; give way to a newer change; retry limit 2",
        "drift repaired",
      ] : strcontains(replace(data.argosync_compiled.web.summary, "/ +/", " "), line)
    ])
    error_message = "The summary is:\n${data.argosync_compiled.web.summary}"
  }
}

run "own_waves_and_an_autoscaler" {
  command = plan

  variables {
    environment_label = "ring"
    environments      = [{ name = "canary", soak = "1h" }, { name = "rest", max_update = 2 }]
    drift             = "warn"
    ignore_replicas   = true
  }

  assert {
    condition = jsondecode(output.rules[0]).spec.waves == [
      { name = "canary", matchLabels = { ring = "canary" }, soak = "1h" },
      { name = "rest", matchLabels = { ring = "rest" }, maxUpdate = "2" },
    ]
    error_message = "The class is ${output.rules[0]}."
  }
  assert {
    condition     = jsondecode(output.rules[2]).spec.mode == "warn" && jsondecode(output.rules[2]).spec.ignore[*].kind == ["Deployment", "StatefulSet"]
    error_message = "The drift policy is ${output.rules[2]}."
  }
}

run "unattended" {
  variables {
    group_by   = ["addon"]
    on_failure = "rollback"
    on_newer   = "finish"
    environments = [
      { name = "staging", checks = ["errors", "smoke"] },
      { name = "prod", max_failures = "10%" },
    ]
    checks = {
      errors = { endpoint = "metrics", prometheus = { query = "errors", max = 0.01 }, delay = "7m" }
      smoke  = { endpoint = "tests", http = { path = "/{{ .name }}" }, interval = "5s", passes = 1, max_failures = 2 }
    }
    freezes = {
      holidays = { from = "2026-12-23T00:00:00Z", until = "2027-01-04T00:00:00Z", environments = ["prod"], reason = "Year end" }
    }
  }

  assert {
    condition     = [for rule in slice(output.rules, 3, 6) : jsondecode(rule).kind] == ["Check", "Check", "Freeze"]
    error_message = "The rules are ${join(" ", output.rules)}."
  }
}

run "unattended_compiles" {
  module {
    source = "./tests/compiled"
  }

  variables {
    rules = run.unattended.rules
  }

  assert {
    condition = alltrue([
      for line in [
        "staging (check errors and smoke) -> prod (10% may fail); each addon by itself; rolls back a failure; finishes a revision",
        "check errors errors is at most 0.01 on metrics; first after 7m0s, then every 30s, 3 good",
        "check smoke GET /{{ .name }} gives 200 on tests; every 5s, 1 good, at most 2 bad",
        "freeze holidays no rollout in prod from 2026-12-23T00:00:00Z until 2027-01-04T00:00:00Z: Year end",
      ] : strcontains(replace(data.argosync_compiled.web.summary, "/ +/", " "), line)
    ])
    error_message = "The summary is:\n${data.argosync_compiled.web.summary}"
  }
}

run "previews" {
  variables {
    environments      = []
    automatic_changes = ["any"]
    removal_grace     = "1m"
    max_removals      = "100%"
  }
}

run "previews_go_by_themselves" {
  module {
    source = "./tests/compiled"
  }

  variables {
    rules = run.previews.rules
  }

  assert {
    condition     = can(regex("(?m)^remove +automatic after 1m$", data.argosync_compiled.web.summary))
    error_message = "The summary is:\n${data.argosync_compiled.web.summary}"
  }
}

run "removal_settings_need_automatic_removals" {
  command = plan

  variables {
    automatic_changes = ["create"]
    removal_grace     = "1h"
    max_removals      = 5
  }

  expect_failures = [var.removal_grace, var.max_removals]
}

run "everything_off" {
  command = plan

  variables {
    environments      = []
    automatic_changes = ["any"]
    sync_timeout      = null
    retries           = 0
    drift             = "off"
  }

  assert {
    condition     = [for rule in output.rules : jsondecode(rule).spec] == [{ changes = ["any"] }, { supersede = true, retry = { limit = 0 } }]
    error_message = "The rules are ${join(" ", output.rules)}."
  }
}

run "bad_input" {
  command = plan

  variables {
    automatic_changes = []
    retries           = -1
    drift             = "repair"
  }

  expect_failures = [var.automatic_changes, var.retries, var.drift]
}

run "ignoring_needs_a_drift_policy" {
  command = plan

  variables {
    drift           = "off"
    ignore_replicas = true
  }

  expect_failures = [var.ignore_replicas]
}
