import 'dart:convert';
import 'dart:typed_data';

const _maxDepth = 32;

/// Decodes strict JSON whose numbers are all integers, as in every shape that
/// a device reads. An error never quotes [text] (DEV-29).
Object? decodeStrictJson(String text) {
  try {
    _checkTokens(text);
    return jsonDecode(text);
  } on FormatException {
    throw const FormatException('a message is not strict JSON');
  }
}

/// Like [decodeStrictJson], for bytes that have to be plain UTF-8.
Object? decodeStrictUtf8(Uint8List bytes) {
  final text = utf8.decode(bytes, allowMalformed: true);
  // The decoder drops a byte order mark and mends bad bytes. Both show here.
  if (latin1.decode(utf8.encode(text)) != latin1.decode(bytes)) {
    throw const FormatException('a message is not plain UTF-8');
  }
  return decodeStrictJson(text);
}

/// Finds what `jsonDecode` lets through. It has to look at the text: decoding
/// drops a duplicate, and under dart2js it makes `1.0` an int.
void _checkTokens(String text) {
  final names = <Set<String>>[];
  var string = '';
  for (var i = 0; i < text.length; i++) {
    switch (text[i]) {
      case '"':
        final end = _endOfString(text, i);
        string = jsonDecode(text.substring(i, end + 1)) as String;
        _require(string.runes.every((r) => r < 0xd800 || r > 0xdfff));
        i = end;
      case ':':
        _require(names.isNotEmpty && names.last.add(string));
      case '{' || '[':
        names.add({});
        _require(names.length <= _maxDepth);
      case '}' || ']' when names.isNotEmpty:
        names.removeLast();
      case '.' || 'e' || 'E' when i > 0:
        _require(!'0123456789'.contains(text[i - 1]));
    }
  }
}

int _endOfString(String text, int start) {
  var i = start + 1;
  while (i < text.length && text[i] != '"') {
    i += text[i] == r'\' ? 2 : 1;
  }
  _require(i < text.length);
  return i;
}

void _require(bool holds) {
  if (!holds) throw const FormatException();
}
