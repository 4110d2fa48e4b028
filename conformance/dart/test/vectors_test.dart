import 'dart:convert';

import 'package:bothy_terminal/native.dart';

import 'support/harness.dart';
import 'support/judge.dart';

void main() => run({
  for (final file in files)
    file: () {
      final text = File('$vectorsFolder/$file.json').readAsStringSync();
      expect(judge(Sodium(), text), <String>[]);
    },
  // CHN-8, CHN-12: nonces past 2^32 and 2^53, where JavaScript's numbers end.
  'every kind under dart2js': () async {
    final script = '${temporaryFolder().path}/vectors.js';
    await _run(Platform.resolvedExecutable, [
      ...['compile', 'js', '-O1', '--no-source-maps', '-o', script],
      'test/support/on_node.dart',
    ]);
    final output = await _run('node', [
      '-e',
      'self = globalThis; vectorsFolder = process.argv[1]; '
          'require(process.argv[2])',
      vectorsFolder,
      script,
    ]);
    expect(LineSplitter.split(output).toList(), [
      for (final file in files) '$file []',
    ]);
  },
});

Future<String> _run(String program, List<String> arguments) async {
  try {
    final result = await Process.run(program, arguments);
    expect(result.exitCode, 0, '${result.stdout}${result.stderr}');
    return result.stdout as String;
  } on ProcessException {
    skip('$program is not installed');
  }
}
