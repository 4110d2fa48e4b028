.PHONY: proofs
proofs: ## Run TLAPS and ProVerif where installed, else check their results by hash (STALE=1 runs only what has changed)
	@go run ./tla/proofs/check -only '$(or $(ONLY),*)' $(if $(STALE),-stale) $(if $(JOBS),-jobs $(JOBS))
