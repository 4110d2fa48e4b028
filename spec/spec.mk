.PHONY: trace
trace: ## Show what tests each requirement (ONLY=WSC,host filters; GAPS=1 only failures; WHERE=1 file and line)
	@go run ./spec/trace -only '$(ONLY)' $(if $(GAPS),-gaps) $(if $(WHERE),-where)
