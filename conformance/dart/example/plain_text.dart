enum _In { text, escape, csi, string }

/// Stands in for a terminal widget. It passes on no escape sequence, so output
/// can neither reach the clipboard nor cause input (DEV-25, DEV-26, DEV-27).
final class PlainText implements Sink<String> {
  PlainText(this._out);

  final StringSink _out;
  var _state = _In.text;

  @override
  void add(String chunk) =>
      _out.write(String.fromCharCodes(chunk.runes.where(_shows).toList()));

  @override
  void close() {}

  bool _shows(int c) {
    final was = _state;
    _state = switch ((was, c)) {
      (_, 0x1b) => _In.escape,
      (_In.escape, 0x5b) => _In.csi,
      (_In.escape, 0x50 || 0x58 || 0x5d || 0x5e || 0x5f) => _In.string,
      (_In.escape, >= 0x30) ||
      (_In.csi, >= 0x40) ||
      (_In.string, 0x07) => _In.text,
      _ => was,
    };
    final control = c < 0x20 || (c >= 0x7f && c < 0xa0);
    return was == _In.text && (!control || '\b\t\n\r'.codeUnits.contains(c));
  }
}
