import 'dart:convert';

import '../bytes.dart';
import '../fingerprint.dart';
import '../primitives.dart';

/// The three kinds of code (LCK-1).
enum Code {
  log,
  key,
  device;

  Future<String> of(Primitives crypto, String subject) async =>
      _withCheck(crypto, (await _digest(crypto, 0, subject)).substring(0, 24));

  Future<String> ofKey(Primitives crypto, Map<String, Object?> jwk) async {
    final members = {
      for (final name in ['crv', 'kty', 'x', 'y']) name: ?jwk[name],
    };
    return of(crypto, await hashOf(crypto, jsonEncode(members)));
  }

  /// Returns a code that a person has typed in the form in which it travels, or
  /// null if it has a slip.
  Future<String?> read(Primitives crypto, String typed) async {
    final bare = typed.replaceAll(RegExp(r'[\s-]'), '');
    if (!RegExp(r'^[0-9A-TV-Za-tv-z]{28}$').hasMatch(bare)) return null;
    final text = bare
        .toUpperCase()
        .replaceAll('O', '0')
        .replaceAll(RegExp('[IL]'), '1');
    final code = await _withCheck(crypto, text.substring(0, 24));
    return code == inGroups(text) ? code : null;
  }

  Future<String> _withCheck(Primitives crypto, String body) async =>
      inGroups(body + (await _digest(crypto, 1, body)).substring(0, 4));

  Future<String> _digest(Primitives crypto, int mark, String text) =>
      digest32(crypto, 'bothy-lock/1 $name', [mark, ...utf8.encode(text)]);
}

Future<String> hashOf(Primitives crypto, String text) async =>
    toBase64Url(await crypto.sha256(utf8.encode(text)));
