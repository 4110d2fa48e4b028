import 'dart:convert';
import 'dart:js_interop';

import '../failure.dart';
import '../pins.dart';

/// Pins in `localStorage`, with one item for each host. The items are those of
/// the web console, so a page on its origin shares its pins. An item that cannot
/// be read fails the attempt: to take it for missing would trust any key.
final class StoragePins implements Pins {
  static const _version = 1;

  @override
  Future<Pin?> load(String server, String hostId) async {
    final text = _getItem('bothy-pin $server $hostId');
    if (text == null) return null;
    try {
      final json = jsonDecode(text);
      if (json case {'version': _version}) return Pin.fromJson(json);
    } on FormatException {
      // The failure below says so.
    }
    throw Failure(
      Reaction.report,
      'the stored pin of host $hostId is damaged, or of a newer version',
    );
  }

  @override
  Future<void> store(String server, String hostId, Pin pin) async => _setItem(
    'bothy-pin $server $hostId',
    jsonEncode({'version': _version, ...pin.toJson()}),
  );
}

@JS('localStorage.getItem')
external String? _getItem(String name);

@JS('localStorage.setItem')
external void _setItem(String name, String value);
