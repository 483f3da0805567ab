version: "2"

run:
  timeout: 20m

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/argosync/terraform-provider-argosync]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocritic
    - godox
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - nosprintfhostport
    - predeclared
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    depguard:
      rules:
        pure:
          files:
            - "**/internal/{manifest,rollout,problem,rule,graph,compile,preview,order,policy}/**"
            - "!$test"
          deny:
            - { pkg: github.com/hashicorp/terraform, desc: pure packages know nothing of Terraform }
            - { pkg: k8s.io/client-go, desc: pure packages use no client }
            - { pkg: sigs.k8s.io/controller-runtime, desc: pure packages use no client }
            - { pkg: google.golang.org/grpc, desc: pure packages use no client }
            - { pkg: net/http, desc: pure packages use no client }
            - { pkg: net$, desc: pure packages use no client }
            - { pkg: os, desc: pure packages take their input as arguments }
            - { pkg: math/rand, desc: the same input must give the same bytes }
            - { pkg: crypto/rand, desc: the same input must give the same bytes }
            - { pkg: github.com/argosync/terraform-provider-argosync/internal/agent, desc: it is not pure }
            - { pkg: github.com/argosync/terraform-provider-argosync/internal/argocd, desc: it is not pure }
            - { pkg: github.com/argosync/terraform-provider-argosync/internal/cli, desc: it is not pure }
            - { pkg: github.com/argosync/terraform-provider-argosync/internal/provider, desc: it is not pure }
            - { pkg: github.com/argosync/terraform-provider-argosync/internal/sandbox, desc: it is not pure }
            - { pkg: github.com/argosync/terraform-provider-argosync/internal/state, desc: it is not pure }
        argocd:
          files: ["$all", "!**/internal/argocd/**", "!**/tools/argocd-*/**"]
          deny:
            - { pkg: github.com/argoproj, desc: "Argo CD's Go types drop newer fields, so they stay inside internal/argocd" }
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: pure packages take the time as an argument
        - pattern: ^v1\.Now(Micro)?$
          pkg: ^k8s\.io/apimachinery/pkg/apis/meta/v1$
          msg: pure packages take the time as an argument
    errcheck:
      exclude-functions:
        - (*github.com/gofrs/flock.Flock).Close
    nolintlint:
      require-explanation: true
      require-specific: true

  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^internal/(manifest|rollout|problem|rule|graph|compile|preview|order|policy)/
      - linters: [forbidigo]
        path: _test\.go$
