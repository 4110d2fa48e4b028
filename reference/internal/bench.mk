.PHONY: bench

bench: ## compare with a bare PTY and OpenSSH, into bin/bench.json; needs root and sshd; ONLY=echo picks measurements
	STRICT=1 go test ./reference/internal/bench -run '^$$' -bench . -benchtime 1x -timeout 20m -only '$(ONLY)'
