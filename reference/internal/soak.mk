FUZZTIME ?= 1m
FUZZFLAGS ?=

.PHONY: soak fuzz

soak: console ## load, faults, old data and bad input at full size, on Linux; ONLY=regexp picks parts, SEED=n repeats a run
	STRICT=1 go test -count=1 -timeout 30m -v ./reference/internal/soak -run '$(ONLY)' -full $(if $(SEED),-seed $(SEED))
	if grep -qE '$(ONLY)' <<<Race; then STRICT=1 $(MAKE) test-go GOTESTFLAGS='-race -timeout 40m'; fi
	if grep -qE '$(ONLY)' <<<Mutants; then $(MAKE) mutants; fi
	if grep -qE '$(ONLY)' <<<Firefox; then STRICT=1 $(MAKE) firefox; fi
	STRICT=1 go test -count=1 -timeout 30m -v ./internal/screen -run '$(ONLY)' -streams 10000 $(if $(SEED),-seed $(SEED))
	if grep -qE '$(ONLY)' <<<Features; then STRICT=1 $(MAKE) --no-print-directory features; fi
	if grep -qE '$(ONLY)' <<<Conformance; then $(MAKE) conformance-reference conformance-server; fi
	if grep -qE '$(ONLY)' <<<TestConsoleSoak; then \
		STRICT=1 go test -count=1 -timeout 40m -v ./conformance/chromium -run TestConsoleSoak -full $(if $(SEED),-seed $(SEED)); fi

# Go fuzzes one target at a time. It saves a finding under testdata/fuzz, where `go test` replays it.
# By default it would spend a minute on shrinking each new input.
fuzz: ## run every fuzz target for FUZZTIME (1m); ONLY=regexp picks by folder or name
	@targets=$$(grep -rEo --include='*_test.go' --exclude-dir=node_modules --exclude-dir='.?*' '^func Fuzz\w+' . | \
		sed -E 's|/[^/]*:func |:|' | sort | grep -E '$(ONLY)') || { echo 'no fuzz target matches ONLY=$(ONLY)'; exit 2; }; \
	failed=; for target in $$targets; do \
		echo "== $$target"; \
		go test -run '^$$' -fuzz "^$${target#*:}\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1s $(FUZZFLAGS) "$${target%:*}" || failed+=" $$target"; \
	done; \
	[[ -z $$failed ]] || { echo "failed:$$failed"; exit 1; }
