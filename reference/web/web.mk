WEB := reference/web
# Depend on this file to have the packages installed.
WEB_MODULES := $(WEB)/node_modules/.package-lock.json

BUILD_DEPS += web-build
TEST_TARGETS += web-test
LINT_TARGETS += web-lint
CONFORMANCE_TARGETS += conformance-web

.PHONY: web-build web-test web-recording web-lint web-format
.PHONY: conformance-web conformance-web-node conformance-web-native conformance-web-cookie
.PHONY: firefox firefox-journey firefox-cookie firefox-native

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

firefox: firefox-journey firefox-cookie firefox-native ## run the console's journey and the TypeScript client's suite in Firefox; CASES=pin/ picks cases

firefox-journey: console
	CONSOLE_BROWSER=firefox go test -count=1 ./conformance/chromium -run TestFromInvitationToShellToRevocation

firefox-cookie firefox-native: CONFORM_DEVICE += --run '$(CASES)'
firefox-cookie firefox-native: firefox-%: web-build conformance-tools
	$(call CONFORM_PAGE,$(WEB)/dist/adapter,variant=$*,firefox)

# Runs the suite on the page in the folder $1, with the query $2, in Chromium or else in $3.
# The runner may kill the browser before it has removed its profile.
CONFORM_PAGE = export TMPDIR=$$(mktemp -d); trap 'rm -rf "$$TMPDIR" || true' EXIT; \
	$(CONFORM_DEVICE) --serve $1 -- node $(WEB)/dist/adapter/$(or $3,chromium).js '{origin}/?$2'
