# The files of this folder go beside main.tf, for a release that has checks and guards.

resource "argosync_check" "errors" {
  name       = "errors"
  endpoint   = "metrics"
  prometheus = { query = "errors{app=\"{{ .name }}\"}", max = 0 }
  interval   = "1s"
  passes     = 2
}

resource "argosync_change_guard" "data" {
  name = "data"
  hold = [{ kind = "Secret", actions = ["delete"] }]
}
