# Scenarios mostly wait for other processes, so more run at once than there are cores.
SCENARIO_FLAGS ?= -parallel 6

.PHONY: features
features: $(BUILD_DEPS) ## run the Gherkin scenarios; TAGS=@TM-T09 runs one ID
	cd conformance/scenarios && TAGS='$(TAGS)' go test -timeout 20m $(SCENARIO_FLAGS) -run '^TestFeatures$$'
