WEB := reference/web
# Depend on this file to have the packages installed.
WEB_MODULES := $(WEB)/node_modules/.package-lock.json

BUILD_DEPS += web-build
TEST_TARGETS += web-test
LINT_TARGETS += web-lint
CONFORMANCE_TARGETS += conformance-web

.PHONY: web-build web-test web-recording web-lint web-format
.PHONY: conformance-web conformance-web-node conformance-web-native conformance-web-cookie

$(WEB_MODULES): $(WEB)/package-lock.json
	cd $(WEB) && npm ci

web-build: $(WEB_MODULES) ## bundle the TypeScript client into reference/web/dist
	cd $(WEB) && npm run --silent build

web-test: build ## test the TypeScript client
	cd $(WEB) && node --test --test-reporter=spec --test-timeout=300000 $(patsubst $(WEB)/%.ts,dist/%.js,$(wildcard $(WEB)/test/*.test.ts))

web-recording: web-build ## write vectors/recordings/typescript.json anew
	node $(WEB)/dist/test/record.js

web-lint: $(WEB_MODULES) ## type-check and lint all TypeScript
	cd $(WEB) && npm run --silent lint

web-format: $(WEB_MODULES) ## format all TypeScript
	cd $(WEB) && npm run --silent format

conformance-web: conformance-web-node conformance-web-native conformance-web-cookie ## run the suite on the TypeScript client, in Node and Chromium

conformance-web-node: web-build conformance-tools
	$(CONFORM_DEVICE) -- node $(WEB)/dist/adapter/stdio.js

conformance-web-native conformance-web-cookie: conformance-web-%: web-build conformance-tools
	$(call CONFORM_PAGE,$(WEB)/dist/adapter,variant=$*)

# Runs the suite in Chromium on the page in the folder $1, with the query $2.
# The runner may kill the browser before it has removed its profile.
CONFORM_PAGE = export TMPDIR=$$(mktemp -d); trap 'rm -rf "$$TMPDIR" || true' EXIT; \
	$(CONFORM_DEVICE) --serve $1 -- node $(WEB)/dist/adapter/chromium.js '{origin}/?$2'
