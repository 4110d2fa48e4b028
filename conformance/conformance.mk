# A client adds a target to CONFORMANCE_TARGETS that depends on conformance-tools and runs $(CONFORM_DEVICE).
# The long timeout costs nothing when all is well, and lets a compiler start on a busy machine.
CONFORMANCE_FLAGS ?= --level hardened --timeout 60s
CONFORM := $(CURDIR)/bin/bothy-conformance
CONFORM_DEVICE := $(CONFORM) device $(CONFORMANCE_FLAGS)

.PHONY: conformance conformance-tools conformance-reference conformance-clients conformance-go conformance-host conformance-server mutants

conformance: conformance-reference conformance-server conformance-clients ## run the suite on the Go, Dart and web devices, the host and the server

# They mostly wait for real timers, so they run side by side.
conformance-reference:
	@$(MAKE) --no-print-directory --jobs --output-sync conformance-go conformance-host

conformance-clients:
	@$(MAKE) --no-print-directory --jobs --output-sync $(CONFORMANCE_TARGETS)

conformance-tools:
	go build -o bin/ ./conformance/cmd/bothy-conformance ./reference/cmd/bothy-adapter

conformance-go: conformance-tools
	$(CONFORM_DEVICE) -- bin/bothy-adapter

conformance-host: conformance-tools
	$(CONFORM) host $(CONFORMANCE_FLAGS) -- bin/bothy-adapter

CONFORM_SERVER := $(CONFORM) server $(CONFORMANCE_FLAGS) --jobs 2 -- bin/bothy-server-adapter

conformance-server: ## run the suite on the reference server, on SQLite with https and on two nodes with PostgreSQL
	go build -o bin/ ./conformance/cmd/bothy-conformance ./reference/cmd/bothy-server ./reference/cmd/bothy-server-adapter
	$(CONFORM_SERVER) -tls bin/bothy-server
	go run ./internal/testkit/withpostgres sh -c 'exec "$$@" -postgres "postgres:///postgres?user=postgres&host=$${TESTKIT_POSTGRES:?needs PostgreSQL}" bin/bothy-server' sh $(CONFORM_SERVER)

mutants: conformance-tools ## sabotage the reference, and show the case that catches each fault; CASES=pin/ and ROLE=host pick some
	go run ./conformance/mutants -runner $(CONFORM) -run '$(CASES)' -role '$(ROLE)'
