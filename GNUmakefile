VERSION ?= 0.1.0

# Without this, Terraform asks HashiCorp for its latest version at every run.
export CHECKPOINT_DISABLE = 1

# Argo CD's client links Kustomize, whose support for Go plugins makes the linker keep 27 MB that never runs.
flags    = -tags kustomize_disable_go_plugin_support -ldflags "-s -w -X main.version=$(VERSION)"
platform = $(shell go env GOOS)_$(shell go env GOARCH)
mirror   = $(HOME)/.terraform.d/plugins

# Live tests mostly wait, so more of them than there are cores can run at once.
gotest = TF_ACC=1 go test -count=1 -parallel=4 -timeout=40m $(if $(CI),-v) $(TESTFLAGS)
# Go starts packages in the order given, and the others can run beside the one that takes longest.
first  = ./test/e2e
live   = $(shell go list -e -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/\/(sandboxtest|programs)[] ]/ {print $$1}')

.PHONY: build install dist demo dashboard bench sandbox prepare test test-live test-core test-race chaos lint generate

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

# Writes this platform's packages to dist/, under the names of a release. Git is the archiver, so no zip is needed.
dist: package = terraform-provider-argosync_$(VERSION)
dist: program = terraform-provider-argosync_v$(VERSION)
dist:
	rm -rf dist
	go build $(flags) -o dist/stage/$(program) .
	go build $(flags) -o dist/stage/argosync ./cmd/argosync
	git archive -o dist/$(package)_$(platform).zip --add-file=dist/stage/$(program) HEAD LICENSE
	git archive -o dist/argosync_$(VERSION)_$(platform).tar.gz --add-file=dist/stage/argosync HEAD LICENSE
	rm -r dist/stage
	cp terraform-registry-manifest.json dist/$(package)_manifest.json
	cd dist && $$(command -v sha256sum || echo shasum -a 256) *.tar.gz *.zip *.json >$(package)_SHA256SUMS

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

# Keeps a real Argo CD running until Ctrl-C. Here and below, ARGOCD=2.14 selects the older release.
sandbox: bin/sandbox
	@exec bin/sandbox -env-file bin/sandbox.env

# Fetches and builds the sandbox's programs, so that no test's timeout pays for that.
prepare: bin/sandbox
	@bin/sandbox prepare

# Built rather than run by `go run`, which does not pass signals on. Go decides whether it is stale.
.PHONY: bin/sandbox
bin/sandbox:
	go build -o $@ ./dev/sandbox/cmd/sandbox

test: prepare
	$(gotest) $(first) ./...

# Runs only the packages that use a sandbox or its programs.
test-live: prepare
	$(gotest) $(first) $(live)

# Runs the live tests that rest most on how a release of Argo CD renders and compares, in a third of the time.
test-core: core = $(shell sed -n 's/^func \(Test[A-Za-z0-9]*\).*/\1/p' $(patsubst %,test/e2e/%_test.go,held repair commits guard review) | paste -sd'|' -)
test-core: prepare
	$(gotest) -run '^($(core))$$' ./test/e2e
	$(gotest) ./internal/argocd

# Runs the agent under the race detector, which needs a build of its own.
test-race: prepare
	$(gotest) -race ./internal/agent ./test/e2e

# Runs the chaos test with more seeds than `make test` does, each on a sandbox of its own.
SEEDS ?= 2 3 4 5 6
chaos: prepare
	ARGOSYNC_CHAOS_SEEDS="$(SEEDS)" $(gotest) -v -timeout=4h -run '^TestChaos$$' ./test/e2e

# The linter's cache holds paths, so one that is shared with another checkout gives wrong findings.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache
lint:
	golangci-lint run ./...
	golangci-lint fmt --diff tools

# Rewrites generated code, and docs/ from templates/ and examples/.
generate:
	go generate ./...
	go build $(flags) -o bin/terraform-provider-argosync .
	tools/docs/generate.sh
