# Each part keeps its own targets in a .mk file beside its code, and adds to
# BUILD_DEPS, TEST_TARGETS and LINT_TARGETS.

.DEFAULT_GOAL := build
SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c

# Tools that .ci/tools installs for this checkout.
export PATH := $(PATH):$(CURDIR)/.tools/conda/bin

# Tests run in their own folders, so paths for them are made absolute.
ifdef NOISE_VECTORS
override NOISE_VECTORS := $(abspath $(NOISE_VECTORS))
export NOISE_VECTORS
endif

COMMANDS := reference/cmd/bothy reference/cmd/bothy-server reference/cmd/bothy-host conformance/cmd/bothy-conformance
GOTESTFLAGS ?=
PREFIX ?= /usr/local
PLATFORMS ?= linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64

include $(wildcard */*.mk reference/*/*.mk conformance/*/*.mk)

.PHONY: help build install dist demo test test-go lint lint-go cross clean

help: ## list the targets
	@grep -hE '^[a-z][a-z-]*:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | sort | expand -t 18

build: $(BUILD_DEPS) ## build the commands into bin/
	go build -o bin/ $(addprefix ./,$(COMMANDS))

install: build ## install the commands into PREFIX/bin
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 $(addprefix bin/,$(notdir $(COMMANDS))) '$(DESTDIR)$(PREFIX)/bin'

dist: $(BUILD_DEPS) ## build reproducible archives with checksums into dist/; PLATFORMS=linux/amd64 builds one
	go run ./internal/dist dist $(PLATFORMS) $(addprefix ./,$(COMMANDS))

demo: ## open a shell through a throwaway server and host; needs Go alone
	go build -o bin/ ./reference/cmd/bothy
	@bin/bothy demo

test: test-go $(TEST_TARGETS) ## run every test; with STRICT=1 a skipped suite fails; RACE=1 adds the race detector

# No result is cached, since tests run commands whose sources go test does not see.
# Many tests wait for other processes, so more run at once than there are cores. make lint runs vet.
GO_TEST = go run ./internal/testkit/withpostgres go test -count=1 -vet=off -p 3 -parallel 4 -timeout 20m $(GOTESTFLAGS)
test-go: $(BUILD_DEPS)
	$(LOG_SKIPS) status=0; all=$$(go list ./... | grep -vxF $$(go list $(BROWSER_TESTS))); \
	$(if $(RACE),$(GO_TEST) -race $$(grep -vE '$(UNRACED)' <<<"$$all") || status=1; all=$$(grep -E '$(UNRACED)' <<<"$$all");) \
	$(GO_TEST) $$all || status=1; \
	$(GO_TEST) $(BROWSER_TESTS) || status=1; exit $$status

# These run alone. Linux gives the browser one share of the processors, as it gives each shell and each PostgreSQL process,
# so beside the other packages a page would miss the protocol's own deadlines.
BROWSER_TESTS := ./conformance/chromium

# RACE=1 leaves out pure packages, and the suites that the detector would slow by minutes. Those drive the same commands as the others.
UNRACED := /terminal/(conformance|spec|tla|internal/(screen|stream|tlc)|reference/(protocol|internal/(manual|modeltest|soak|cli/screen|host/location)))(/|$$)|/cli$$

LOG_SKIPS = export SKIP_LOG=$$(mktemp); trap 'sort -u "$$SKIP_LOG" | $(LIST_SKIPS); rm "$$SKIP_LOG"' EXIT;
LIST_SKIPS = awk -F "\t" "\$$1 != last { print last = \$$1 } { print \"    \" \$$2 }"

lint: lint-go $(LINT_TARGETS) ## run the linters and type checkers

lint-go:
	golangci-lint run ./...
	go mod tidy -diff
	shellcheck .ci/run .ci/tools
	actionlint

cross: ## check that the commands compile for macOS and Windows
	GOOS=darwin GOARCH=arm64 go build $(addprefix ./,$(COMMANDS))
	GOOS=windows GOARCH=amd64 go build $(addprefix ./,$(COMMANDS))

clean: ## remove what was built
	rm -rf bin dist
