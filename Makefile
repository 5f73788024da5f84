# `make test`, `make install` and `make dist` need only Go. For the rest, .ci/tools installs the checkers.
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
BUILD = -trimpath -buildvcs=false -ldflags '-s -w -X main.version=$(VERSION)'
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64
TAGS = judges,mutations,pipeline,everyrelease
# How many clusters `make lab-full` runs side by side.
CLUSTERS ?= 1
MODULES = . testdata/lab testdata/nodeadm

.PHONY: build install test update lint mutations judges judges-full pipeline lab lab-full dist release-check bench

build:
	CGO_ENABLED=0 go build $(BUILD) -o bin/ ./cmd/kac

install:
	CGO_ENABLED=0 go install $(BUILD) ./cmd/kac

test:
	go test -timeout 30m ./...

# Rewrites the golden bundles, the scripts' expectations and the generated docs. Read the diff.
# The table of operating systems goes first: it writes their names into the schema, which the rest embeds.
update:
	KAC_UPDATE=1 go test -count=1 ./internal/distro
	KAC_UPDATE=1 go test -count=1 -timeout 30m ./...

# The linter's cache names files by their whole path. Shared with another checkout, it reports that one's
# files, and misses their nolint comments once they are gone.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.cache/golangci-lint
lint:
	for module in $(MODULES); do \
		(cd $$module && go vet -tags $(TAGS) ./... && golangci-lint run --build-tags $(TAGS) ./...) || exit; \
	done
	@# These two are built against whole programs, whose types take the linter longer than CI has. They get the checks that need none.
	golangci-lint run --fast-only --build-tags upstream ./testdata/upstream ./testdata/upstream/*/
	cd testdata/karpenter && golangci-lint run --fast-only ./...

# Spoils the scripts, one decision at a time. Each time a test must fail.
mutations:
	go test -count=1 -timeout 30m -tags mutations -run '^TestMutations' ./...

# Outside checkers judge the output.
judges:
	go test -count=1 -timeout 40m -tags judges -run '^TestJudge' ./...

# The judges whose builds CI has no time for: every supported release of the programs with settings, and Karpenter.
judges-full:
	go test -count=1 -timeout 120m -tags judges,everyrelease -run '^TestJudge' ./compiler/internal/settings/... ./internal/ekstest
	go test -count=1 -timeout 30m ./internal/acceptance -run ItsVerdicts -every-step

# deploy.sh with the real AWS CLI against moto. Needs root.
pipeline:
	go test -count=1 -timeout 30m -tags pipeline -run '^TestPipeline' ./...

# Boots the emitted bundle, in the scenarios that CI has the time for. Needs root.
lab:
	go -C testdata/lab test -count=1 -timeout 90m -v .

# Every scenario, with a boot of each supported minor, and the scripts' checks that CI has no time for.
# Run it after a change to deploy.sh or to what machines run.
lab-full: mutations pipeline
	go -C testdata/lab test -count=1 -timeout 300m -v . -full -clusters $(CLUSTERS)

dist:
	rm -rf dist
	for platform in $(PLATFORMS); do \
		CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-} go build $(BUILD) -o dist/kac-$$platform ./cmd/kac || exit; \
	done
	mv dist/kac-windows-amd64 dist/kac-windows-amd64.exe
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) kac-* >SHA256SUMS

release-check:
	.ci/release-check

# kac beside AWS CDK, which needs Node.js and npm.
bench: build
	mkdir -p .cache && cp -r testdata/cdk .cache/ && cd .cache/cdk && npm install --silent --no-audit --no-fund
	go run ./internal/tools/bench -kac bin/kac -cdk .cache/cdk
