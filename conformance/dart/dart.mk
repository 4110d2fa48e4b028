DART_DIR := conformance/dart
DART_ADAPTER := dart $(DART_DIR)/bin/adapter.dart

TEST_TARGETS += test-dart
LINT_TARGETS += lint-dart
CONFORMANCE_TARGETS += conformance-dart

.PHONY: test-dart conformance-dart lint-dart dart-recording dart-packages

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

conformance-dart: dart-packages conformance-tools ## run the suite on the Dart client, over stdio and over a WebSocket
	$(CONFORM_DEVICE) -- $(DART_ADAPTER)
	$(CONFORM_DEVICE) --listen -- $(DART_ADAPTER) '{url}'

lint-dart: dart-packages
	dart format --output=none --set-exit-if-changed $(DART_DIR)
	dart analyze --fatal-infos $(DART_DIR)

dart-recording: dart-packages ## write the Dart recording anew
	dart $(DART_DIR)/tool/record.dart >$(DART_DIR)/.dart_tool/dart.json
	mv $(DART_DIR)/.dart_tool/dart.json vectors/recordings/

endif
