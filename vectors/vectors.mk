.PHONY: vectors noise-vectors

vectors: ## write the vectors, the worked handshake and the Go recording anew
	go run ./conformance/vectorgen
	go test ./conformance/vectorcheck -run TestGoRecording -update

NOISE_VECTORS_URL ?= https://raw.githubusercontent.com

noise-vectors: ## download the public Noise vectors into .cache/noise-vectors
	sh vectors/download.sh '$(NOISE_VECTORS_URL)' vectors/noise-vectors.pins .cache/noise-vectors
	@echo 'To use them in tests: export NOISE_VECTORS="$(CURDIR)/.cache/noise-vectors"'
