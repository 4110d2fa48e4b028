import 'dart:convert';
import 'dart:io';

import '../failure.dart';
import '../pins.dart';

/// Pins in one JSON file, for one process at a time. A file that cannot be
/// read fails the attempt: to take it for empty would trust any key.
final class FilePins implements Pins {
  FilePins(this._file);

  static const _version = 1;
  final File _file;

  @override
  Future<Pin?> load(String server, String hostId) async =>
      _read()['$server $hostId'];

  // Synchronous, so that two attempts cannot lose each other's pin.
  @override
  Future<void> store(String server, String hostId, Pin pin) async {
    final pins = _read()..['$server $hostId'] = pin;
    final text = jsonEncode({'version': _version, 'pins': pins});
    File('${_file.path}.new')
      ..createSync(recursive: true)
      ..writeAsStringSync(text, flush: true)
      ..renameSync(_file.path);
  }

  Map<String, Pin> _read() {
    try {
      return switch (jsonDecode(_file.readAsStringSync())) {
        {'version': _version, 'pins': final Map<String, Object?> pins} =>
          pins.map((name, pin) => MapEntry(name, Pin.fromJson(pin))),
        {'version': int() && > _version} => throw _unusable('a newer version'),
        _ => throw const FormatException(),
      };
    } on PathNotFoundException {
      return {};
    } on FormatException {
      throw _unusable('damaged pins');
    }
  }

  Failure _unusable(String what) =>
      Failure(Reaction.report, '${_file.path} holds $what');
}
