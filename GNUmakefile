VERSION ?= 0.1.0

# Without this, Terraform asks HashiCorp for its latest version at every run.
export CHECKPOINT_DISABLE = 1

# Static programs run in the image as they are. With cgo, Kustomize's loader of Go plugins also keeps 27 MB that never runs.
export CGO_ENABLED = 0

flags    = -ldflags "-s -w -X main.version=$(VERSION)"
platform = $(shell go env GOOS)_$(shell go env GOARCH)
mirror   = $(HOME)/.terraform.d/plugins

# gotestsum repeats the failures at the end, where a log that is cut short still has them.
# Live tests mostly wait, so more of them than there are cores can run at once.
format = $(if $(CI),testname,pkgname)
gotest = TF_ACC=1 bin/gotestsum --format=$(format) --hide-summary=skipped -- -count=1 -parallel=4 -timeout=60m $(TESTFLAGS)
# Go starts packages in the order given, and the others can run beside the one that takes longest.
first  = ./test/e2e
live   = $(shell go list -e -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/\/(sandboxtest|programs)[] ]/ {print $$1}')

.PHONY: build install dist image demo dashboard bench sandbox prepare test test-live test-core test-race chaos lint vuln generate

# Writes the provider and the CLI to bin/.
build:
	go build $(flags) -o bin/terraform-provider-argosync .
	go build $(flags) -o bin/argosync ./cmd/argosync

# Puts the provider where Terraform and OpenTofu look without any configuration,
# and the CLI in Go's bin folder.
install: build
	set -e; for registry in registry.terraform.io registry.opentofu.org; do \
		dir="$(mirror)/$$registry/argosync/argosync/$(VERSION)/$(platform)"; \
		mkdir -p "$$dir"; \
		install bin/terraform-provider-argosync "$$dir/terraform-provider-argosync_v$(VERSION)"; \
	done
	go install $(flags) ./cmd/argosync

# Writes the files of a release to DIST. Git is the archiver, so no zip is needed.
# A registry takes every line of the provider's SHA256SUMS for a file of its own, so the CLI has a separate list.
DIST      ?= dist
PLATFORMS ?= $(platform)
dist: package = terraform-provider-argosync_$(VERSION)
dist: sum = $$(command -v sha256sum || echo shasum -a 256)
dist:
	mkdir -p $(DIST)
	rm -f $(DIST)/terraform-provider-argosync_* $(DIST)/argosync_*
	set -e; for platform in $(PLATFORMS); do \
		export GOOS=$${platform%_*} GOARCH=$${platform#*_}; \
		provider=bin/$$platform/terraform-provider-argosync_v$(VERSION)$$(go env GOEXE); \
		cli=bin/$$platform/argosync$$(go env GOEXE); \
		go build $(flags) -o $$provider .; \
		go build $(flags) -o $$cli ./cmd/argosync; \
		git archive -o $(DIST)/$(package)_$$platform.zip --add-file=$$provider HEAD LICENSE; \
		git archive -o $(DIST)/argosync_$(VERSION)_$$platform.tar.gz --add-file=$$cli HEAD LICENSE; \
	done
	cp terraform-registry-manifest.json $(DIST)/$(package)_manifest.json
	cd $(DIST) && $(sum) $(package)_*.zip $(package)_manifest.json >$(package)_SHA256SUMS
	cd $(DIST) && $(sum) argosync_*.tar.gz >argosync_$(VERSION)_SHA256SUMS

# Writes the agent's image to DIST/image as an OCI layout. PUSH=registry.example.com/argosync also pushes it.
ARCHITECTURES ?= amd64 arm64
image:
	set -e; for arch in $(ARCHITECTURES); do GOOS=linux GOARCH=$$arch go build $(flags) -o bin/linux_$$arch/argosync ./cmd/argosync; done
	rm -rf $(DIST)/image
	go run ./dev/image/cmd/image -version $(VERSION) -dir $(DIST)/image -push "$(PUSH)" $(ARCHITECTURES:%=bin/linux_%/argosync)

# Tells the story of a rollout on a real Argo CD.
demo: build
	go build -o bin/demo ./dev/demo
	@exec bin/demo

# Keeps a lively fleet and the dashboard running until Ctrl-C. FLAGS="-clusters 125 -screenshots DIR" makes it larger, or takes pictures.
dashboard: build
	go build -o bin/showcase ./dev/showcase
	@exec bin/showcase $(FLAGS)

# Measures speed and scale against baselines from the same run. PARTS="rollout fleet" picks parts.
bench: build
	go build -o bin/bench ./dev/bench
	@exec bin/bench $(PARTS)

# Keeps a real Argo CD running until Ctrl-C. Here and below, ARGOCD=3.1 or ARGOCD=2.14 selects an older release.
sandbox: bin/sandbox
	@exec bin/sandbox -env-file bin/sandbox.env

# Fetches and builds the sandbox's programs, so that no test's timeout pays for that.
prepare: bin/sandbox
	@bin/sandbox prepare

# Built rather than run by `go run`, which does not pass signals on. Go decides whether it is stale.
.PHONY: bin/sandbox
bin/sandbox:
	go build -o $@ ./dev/sandbox/cmd/sandbox

bin/gotestsum: tools/gotestsum/go.mod
	go -C tools/gotestsum build -o $(CURDIR)/$@ gotest.tools/gotestsum

test test-live test-core test-race chaos: bin/gotestsum

# Each benchmark runs once too, so that none breaks unnoticed.
test: prepare
	$(gotest) $(first) ./...
	go test -run='^$$' -bench=. -benchtime=1x $(sort $(dir $(shell grep -rl '^func Benchmark' ./internal ./test)))

# Runs only the packages that use a sandbox or its programs.
test-live: prepare
	$(gotest) $(first) $(live)

# Runs the live tests that rest most on how a release of Argo CD renders and compares, in a third of the time.
test-core: core = $(shell sed -n 's/^func \(Test[A-Za-z0-9]*\).*/\1/p' $(patsubst %,test/e2e/%_test.go,held repair safe_repair commits reading guard review removals renames) | paste -sd'|' -)
test-core: prepare
	$(gotest) -run '^($(core))$$' ./test/e2e
	$(gotest) ./internal/argocd

# Runs the agent under the race detector, which needs a build of its own.
test-race: CGO_ENABLED = 1
test-race: prepare
	$(gotest) -race ./internal/agent ./test/e2e

# Runs the chaos test with more seeds than `make test` does, each on a sandbox of its own.
SEEDS ?= 2 3 4 5 6
chaos: format = standard-verbose
chaos: prepare
	ARGOSYNC_CHAOS_SEEDS="$(SEEDS)" $(gotest) -timeout=4h -run '^TestChaos$$' ./test/e2e

# The linter's cache holds paths, so one that is shared with another checkout gives wrong findings.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache
lint:
	golangci-lint run ./...
	golangci-lint fmt --diff tools
	go build -o bin/writers ./dev/writers
	go vet -vettool=bin/writers ./internal/...

# Lists the known vulnerabilities that the provider or the CLI can reach. VULNFLAGS="-db URL" names another database.
vuln:
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 $(VULNFLAGS) . ./cmd/argosync

# Rewrites generated code, the chart's copy of the alerts, and docs/ from templates/ and examples/.
generate: bin/sandbox
	cp deploy/alerts.yaml charts/argosync-agent/files/alerts.yaml
	go generate ./...
	go build $(flags) -o bin/terraform-provider-argosync .
	tools/docs/generate.sh
