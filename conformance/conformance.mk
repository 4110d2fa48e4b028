# A client adds a target to CONFORMANCE_TARGETS that depends on conformance-tools and runs $(CONFORM_DEVICE).
# The long timeout costs nothing when all is well, and lets a compiler start on a busy machine.
CONFORMANCE_FLAGS ?= --level hardened --timeout 60s
CONFORM := $(CURDIR)/bin/bothy-conformance
CONFORM_DEVICE := $(CONFORM) device $(CONFORMANCE_FLAGS)

.PHONY: conformance conformance-tools conformance-clients conformance-go conformance-host mutants

conformance: conformance-go conformance-host conformance-clients ## run the suite on the Go, Dart and web devices and on the reference host

# They mostly wait for the timers of resume, so they run side by side.
conformance-clients:
	@$(MAKE) --no-print-directory --jobs --output-sync $(CONFORMANCE_TARGETS)

conformance-tools:
	go build -o bin/ ./conformance/cmd/bothy-conformance ./reference/cmd/bothy-adapter

conformance-go: conformance-tools
	$(CONFORM_DEVICE) -- bin/bothy-adapter

conformance-host: conformance-tools
	$(CONFORM) host $(CONFORMANCE_FLAGS) -- bin/bothy-adapter

mutants: conformance-tools ## sabotage the reference, and show the case that catches each fault; CASES=pin/ picks, CASES=. runs the further ones too
	go run ./conformance/mutants -runner $(CONFORM) -run '$(CASES)'
