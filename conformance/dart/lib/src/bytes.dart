import 'dart:convert';
import 'dart:typed_data';

final _id = RegExp(r'^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$');
final _bytes32 = RegExp(r'^[A-Za-z0-9_-]{42}[AEIMQUYcgkosw048]$');

Uint8List concat(List<int> a, List<int> b) => Uint8List(a.length + b.length)
  ..setAll(0, a)
  ..setAll(a.length, b);

String toHex(List<int> bytes) =>
    bytes.map((b) => b.toRadixString(16).padLeft(2, '0')).join();

Uint8List fromHex(String text) {
  if (text.length.isOdd) throw const FormatException('odd number of digits');
  return Uint8List.fromList([
    for (var i = 0; i < text.length; i += 2)
      int.parse(text.substring(i, i + 2), radix: 16),
  ]);
}

/// Dart's own encoder pads, and the protocol never does.
String toBase64Url(List<int> bytes) =>
    base64Url.encode(bytes).replaceAll('=', '');

bool isKey(Object? value) => value is String && _bytes32.hasMatch(value);

bool isId(Object? value) => value is String && _id.hasMatch(value);

/// Reads 32 bytes in their one base64url spelling.
Uint8List keyFromBase64Url(String text) => isKey(text)
    ? base64Url.decode('$text=')
    : throw const FormatException('a key is not 32 bytes in base64url');

/// Returns [text] if it is an ID, and so is safe in a path.
String checkId(String text) => isId(text)
    ? text
    : throw const FormatException('an ID is not a UUID in lower case');

Uint8List uuidBytes(String id) => fromHex(checkId(id).replaceAll('-', ''));
