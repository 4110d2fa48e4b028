DART_DIR := conformance/dart
DART_BUILD := $(DART_DIR)/build
DART_SOURCES := $(shell find $(DART_DIR)/lib $(DART_DIR)/adapter $(DART_DIR)/bin $(DART_DIR)/web -name '*.dart')

TEST_TARGETS += test-dart
LINT_TARGETS += lint-dart
CONFORMANCE_TARGETS += conformance-dart

.PHONY: test-dart lint-dart dart-recording dart-packages
.PHONY: conformance-dart conformance-dart-vm conformance-dart-js conformance-dart-wasm

ifeq ($(shell PATH='$(PATH)' command -v dart),)

test-dart conformance-dart lint-dart dart-recording dart-packages:
	@echo 'SKIP $@: dart is not installed'; [ '$(STRICT)' != 1 ]

else

BUILD_DEPS += dart-packages

# The package has no dependency. This only lets it find itself by name.
dart-packages:
	@cd $(DART_DIR) && dart pub get --offline >/dev/null

test-dart: dart-packages build ## test the Dart client
	@cd $(DART_DIR); status=0; for test in test/*_test.dart; do dart $$test || status=1; done; exit $$status

conformance-dart: conformance-dart-vm conformance-dart-js conformance-dart-wasm ## run the suite on the Dart client: on the VM, and in Chromium as JavaScript and WebAssembly

conformance-dart-vm: $(DART_BUILD)/adapter.dill conformance-tools
	$(CONFORM_DEVICE) -- dart $<

# To save time each build runs one variant. conformance/packages has the cookie under dart2js.
conformance-dart-js: $(DART_BUILD)/adapter.js $(DART_BUILD)/index.html web-build conformance-tools
	$(call CONFORM_PAGE,$(DART_BUILD),build=js&variant=native)

conformance-dart-wasm: $(DART_BUILD)/adapter.wasm $(DART_BUILD)/index.html web-build conformance-tools
	$(call CONFORM_PAGE,$(DART_BUILD),build=wasm&variant=cookie)

$(DART_BUILD)/adapter.js $(DART_BUILD)/adapter.wasm: $(DART_BUILD)/adapter.%: $(DART_SOURCES) | dart-packages
	mkdir -p $(@D)
	dart compile $* -O1 --no-source-maps -o $@ $(DART_DIR)/web/adapter.dart

# The runner starts several copies, and each would compile the source anew.
$(DART_BUILD)/adapter.dill: $(DART_SOURCES) | dart-packages
	mkdir -p $(@D)
	dart compile kernel --no-link-platform -o $@ $(DART_DIR)/bin/adapter.dart

$(DART_BUILD)/index.html: $(DART_DIR)/web/index.html
	install -D -m 644 $< $@

lint-dart: dart-packages
	dart format --output=none --set-exit-if-changed $(DART_DIR)
	dart analyze --fatal-infos $(DART_DIR)

dart-recording: dart-packages ## write the Dart recording anew
	dart $(DART_DIR)/tool/record.dart >$(DART_DIR)/.dart_tool/dart.json
	mv $(DART_DIR)/.dart_tool/dart.json vectors/recordings/

endif
