/// Just enough of package:test to need no registry.
library;

import 'dart:async';
import 'dart:convert';
import 'dart:io';

export 'dart:io';

const patience = Duration(minutes: 2);
final _cleanups = <FutureOr<void> Function()>[];

/// Runs [tests] in order and exits, with 1 if one has failed.
Future<Never> run(Map<String, FutureOr<void> Function()> tests) async {
  var failed = tests.isEmpty ? 1 : 0, skipped = 0;
  for (final MapEntry(key: name, value: test) in tests.entries) {
    try {
      await Future.sync(test).timeout(patience);
    } on _Skip catch (skip) {
      final strict = Platform.environment['STRICT'] == '1';
      print('${strict ? 'FAIL' : 'SKIP'} $name: ${skip.why}');
      strict ? failed++ : skipped++;
    } catch (error, stack) {
      print('FAIL $name: $error\n$stack');
      failed++;
    }
    while (_cleanups.isNotEmpty) {
      await _cleanups.removeLast()();
    }
  }
  final passed = tests.length - failed - skipped;
  final file = Platform.script.pathSegments.last;
  print('$file: $passed passed, $failed failed, $skipped skipped');
  exit(failed == 0 ? 0 : 1);
}

/// Ends a test that cannot run here. Under STRICT=1 it fails.
Never skip(String why) => throw _Skip(why);

void cleanUp(FutureOr<void> Function() step) => _cleanups.add(step);

Directory temporaryFolder() {
  final folder = Directory.systemTemp.createTempSync('bothy-dart-');
  cleanUp(() => folder.deleteSync(recursive: true));
  return folder;
}

/// Compares two values as JSON.
void expect(Object? actual, Object? expected, [String what = '']) {
  String show(Object? v) => jsonEncode(v, toEncodable: (v) => '$v');
  if (show(actual) != show(expected)) {
    throw StateError('$what\n  got  ${show(actual)}\n  want ${show(expected)}');
  }
}

Future<T> thrownBy<T extends Object>(FutureOr<void> Function() call) async {
  try {
    await call();
  } on T catch (error) {
    return error;
  }
  throw StateError('no $T was thrown');
}

/// The repository's `vectors/`. A copy of this package names it in
/// BOTHY_VECTORS.
final vectorsFolder = Platform.environment['BOTHY_VECTORS'] ?? '../../vectors';

List<File> jsonFiles(String folder) => [
  for (final file in Directory(folder).listSync().whereType<File>())
    if (file.path.endsWith('.json')) file,
]..sort((a, b) => a.path.compareTo(b.path));

Map<String, Object?> readJson(File file) =>
    jsonDecode(file.readAsStringSync()) as Map<String, Object?>;

final class _Skip implements Exception {
  _Skip(this.why);
  final String why;
}
