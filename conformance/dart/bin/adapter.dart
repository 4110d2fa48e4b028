/// The conformance adapter.
///
///     dart run bin/adapter.dart            # on stdin and stdout
///     dart run bin/adapter.dart ws://...   # dials the runner, as an app would
library;

import 'dart:convert';
import 'dart:io';

import 'package:bothy_terminal/native.dart';

import '../adapter/adapter.dart';

Future<void> main(List<String> arguments) async {
  final sodium = Sodium();
  final adapter = Adapter(sodium, sodium.ed25519);
  if (arguments case [final url]) {
    final runner = await WebSocket.connect(url);
    await adapter.serve(runner.cast(), runner.add);
  } else {
    final lines = stdin.transform(utf8.decoder).transform(const LineSplitter());
    await adapter.serve(lines, stdout.writeln);
    await stdout.flush();
  }
  exit(0);
}
