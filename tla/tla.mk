TLC_URL    := https://github.com/tlaplus/tlaplus/releases/download/v1.7.4/tla2tools.jar
TLC_SHA256 := 936a262061c914694dfd669a543be24573c45d5aa0ff20a8b96b23d01e050e88
TLC_PINNED := .tools/tla2tools-1.7.4.jar
TLC_JAR    := $(or $(TLA2TOOLS),$(TLC_PINNED))
TLC_NEEDS  := $(if $(TLA2TOOLS),,$(TLC_PINNED))
MODEL_TEST := go test -count=1 ./reference/internal/modeltest

.PHONY: tla tla-models tla-traces tla-mutants tla-fresh tla-vectors
tla: tla-models $(if $(CONFIG),,tla-traces) ## Run TLC on the models and on traces of the running code (CONFIG=without-cek shows one counterexample)

tla-models: $(TLC_NEEDS)
	@go run ./tla/check -jar '$(TLC_JAR)' -config '$(or $(CONFIG),*)' $(if $(ACCEPT),-accept) $(if $(STALE),-stale) $(if $(JOBS),-jobs $(JOBS))

tla-mutants: $(TLC_NEEDS) ## Fix each guard of the models' pure modules, and see a property break (CONFIG=rules picks a group)
	@go run ./tla/check -jar '$(TLC_JAR)' -mutants -config '$(or $(CONFIG),*)' $(if $(STALE),-stale)

tla-traces: $(TLC_NEEDS) ## Record traces of the running code and have TLC judge them
	$(MODEL_TEST) -v -run Traces -tlc '$(abspath $(TLC_JAR))' | grep -vE '^=== |^ +(time=|--- PASS)'

tla-fresh: ## Fail if a model has changed since TLC last checked it; needs no Java
	@go run ./tla/check -fresh

tla-vectors: ## Write vectors/v1/admission-model.json from the model's committed results
	$(MODEL_TEST) -run Vectors -update

$(TLC_PINNED):
	mkdir -p $(@D)
	curl -fsSL --max-time 300 -o $@.part $(TLC_URL)
	echo '$(TLC_SHA256)  $@.part' | shasum -a 256 -c -
	mv $@.part $@
