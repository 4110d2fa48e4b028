.PHONY: compat
compat: ## hold today's code to each release, built from git history; ONLY=Mixes picks parts
	$(LOG_SKIPS) go test -tags compat -count=1 -vet=off -parallel 4 -timeout 20m $(GOTESTFLAGS) -run '$(ONLY)' ./compat
