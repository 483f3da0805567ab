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
        # The direction of imports, from the bottom up. Each rule lists the folders that may import a package.
        # Any may import problem, graph, list, budget and clock. The architecture guide draws the result.
        manifest:
          files: ["**/internal/**", "!$test", "!**/internal/{manifest,rule,policy,order,compile,rollout,argocd,endpoint,git,kube,preview,apply,agent,operate,dashboard,provider,doctor,cli}/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/manifest, desc: it is not below this package }]
        rule:
          files: ["**/internal/**", "!$test", "!**/internal/{rule,policy,order,compile,rollout,argocd,endpoint,preview,apply,agent,operate,dashboard,provider,doctor,cli}/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/rule, desc: it is not below this package }]
        policy:
          files: ["**/internal/**", "!$test", "!**/internal/{policy,compile,rollout,preview,apply,agent,operate,dashboard,provider,doctor,cli}/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/policy, desc: it is not below this package }]
        order:
          files: ["**/internal/**", "!$test", "!**/internal/{order,compile,preview,apply,provider,cli}/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/order, desc: it is not below this package }]
        compile:
          files: ["**/internal/**", "!$test", "!**/internal/{compile,preview,apply,provider,cli}/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/compile, desc: it is not below this package }]
        rollout:
          files: ["**/internal/**", "!$test", "!**/internal/{rollout,argocd,endpoint,git,kube,preview,apply,agent,operate,dashboard,provider,doctor,cli}/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/rollout, desc: it is not below this package }]
        decide:
          files: ["**/internal/**", "!$test", "!**/internal/{rollout/decide,agent,operate}/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/rollout/decide, desc: it is not below this package }]
        preview:
          files: ["**/internal/**", "!$test", "!**/internal/{preview,apply,dashboard,provider,cli}/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/preview, desc: it is not below this package }]
        argocd:
          files: ["**/internal/**", "!$test", "!**/internal/{argocd,apply,agent,provider,doctor,cli}/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/argocd, desc: it is not below this package }]
        endpoint:
          files: ["**/internal/**", "!$test", "!**/internal/{endpoint,agent,doctor,cli}/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/endpoint, desc: it is not below this package }]
        git:
          files: ["**/internal/**", "!$test", "!**/internal/{git,agent,doctor,cli}/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/git, desc: it is not below this package }]
        kube:
          files: ["**/internal/**", "!$test", "!**/internal/{kube,agent,operate,doctor,cli}/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/kube, desc: it is not below this package }]
        apply:
          files: ["**/internal/**", "!$test", "!**/internal/{apply,provider}/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/apply, desc: it is not below this package }]
        cache-and-store:
          files: ["**/internal/**", "!$test", "!**/internal/{agent,operate}/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/agent/, desc: it is not below this package }]
        agent:
          files: ["**/internal/**", "!$test", "!**/internal/cli/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/agent$, desc: it is not below this package }]
        operate:
          files: ["**/internal/**", "!$test", "!**/internal/{operate,dashboard,provider,cli}/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/operate, desc: it is not below this package }]
        dashboard:
          files: ["**/internal/**", "!$test", "!**/internal/cli/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/dashboard, desc: it is not below this package }]
        doctor:
          files: ["**/internal/**", "!$test", "!**/internal/cli/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/doctor, desc: it is not below this package }]
        front-ends:
          files: ["**/internal/**", "!$test"]
          deny:
            - { pkg: github.com/argosync/terraform-provider-argosync/internal/provider, desc: only a main package imports a front end }
            - { pkg: github.com/argosync/terraform-provider-argosync/internal/cli, desc: only a main package imports a front end }
            - { pkg: github.com/argosync/terraform-provider-argosync/dev, desc: the product does not import its tools }
            - { pkg: github.com/argosync/terraform-provider-argosync/test, desc: the product does not import its tests }

        terraform:
          files: ["**/internal/**", "!**/internal/provider/**"]
          deny: [{ pkg: github.com/hashicorp/terraform, desc: only the provider knows of Terraform }]
        argocd-types:
          files: ["$all", "!**/internal/argocd/official/**", "!**/tools/argocd-*/**"]
          deny:
            - { pkg: github.com/argoproj, desc: "Argo CD's Go types drop newer fields, so they stay inside internal/argocd/official" }
        argocd-client:
          files: ["**/internal/**", "!$test", "!**/internal/provider/**"]
          deny: [{ pkg: github.com/argosync/terraform-provider-argosync/internal/argocd/official, desc: it would double the size of the CLI }]

        # A package is pure unless it is named here. It may import only what does no I/O and has no randomness.
        pure:
          files: ["**/internal/**", "!$test", "!**/internal/{argocd,endpoint,git,kube,apply,agent,operate,dashboard,provider,doctor,cli}/**"]
          list-mode: strict
          allow:
            - bytes
            - cmp
            - compress/gzip
            - context
            - crypto/sha256
            - embed
            - encoding
            - errors
            - fmt
            - hash/crc32
            - hash/maphash # Its seeds are random, so its sums only key what is kept in memory.
            - io$
            - iter
            - maps
            - math$
            - net/url
            - path$
            - reflect
            - regexp
            - slices
            - strconv
            - strings
            - sync
            - text/tabwriter
            - text/template/parse
            - time
            - unicode
            - unique
            - weak
            - github.com/Masterminds/semver
            - github.com/agext/levenshtein
            - github.com/argosync/terraform-provider-argosync/internal
            - github.com/aymanbagabas/go-udiff
            - github.com/bmatcuk/doublestar
            - github.com/evanphx/json-patch
            - github.com/gobwas/glob
            - github.com/itchyny/gojq
            - github.com/robfig/cron
            - go.yaml.in/yaml
            - golang.org/x/text/encoding
            - k8s.io/apimachinery/pkg/api/resource
            - k8s.io/apimachinery/pkg/apis/meta/v1
            - k8s.io/apimachinery/pkg/labels
            - k8s.io/apimachinery/pkg/util/json
            - k8s.io/apimachinery/pkg/util/validation
            - sigs.k8s.io/kustomize/api/types
            - sigs.k8s.io/structured-merge-diff
            - sigs.k8s.io/yaml
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: pure packages take the time as an argument
        - pattern: ^v1\.Now(Micro)?$
          pkg: ^k8s\.io/apimachinery/pkg/apis/meta/v1$
          msg: pure packages take the time as an argument
        - pattern: ^time\.LoadLocation$
          msg: it reads the machine's database of time zones
        - pattern: ^(fmt\.(Print|Scan).*|print|println)$
          msg: pure packages return what they have to say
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
        path-except: ^internal/
      - linters: [forbidigo]
        path: ^internal/(argocd|endpoint|git|kube|apply|agent|operate|dashboard|provider|doctor|cli)/|_test\.go$
