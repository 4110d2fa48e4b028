/// A shell in a page, with the console's cookie.
///
///     dart compile js -o example/page.js example/page.dart
///     python3 -m http.server -b 127.0.0.1 -d example 8000  # or any other
///     bothy demo --proxy http://127.0.0.1:8000
library;

import 'dart:convert';
import 'dart:js_interop';

import 'package:bothy_terminal/bothy_terminal.dart';
import 'package:bothy_terminal/web.dart';

import 'plain_text.dart';

Future<void> main() async {
  try {
    await _show(await _open('${Uri.base.origin}/bothy'));
  } catch (error) {
    _say('$error');
  }
}

Future<Session> _open(String server) async {
  final transport = BrowserTransport();
  final me = await transport.request(
    'GET',
    Uri.parse('$server/api/v1/me'),
    {},
    null,
  );
  if (me.status != 200) {
    throw const Failure(Reaction.logout, 'Log in to the console first.');
  }
  final device = Device(
    CookieLogin(
      server: server,
      deviceId: (jsonDecode(me.body) as Map)['device_id'] as String,
      passkey: browserPasskey,
    ),
    crypto: await WebCrypto.load(),
    transport: transport,
    pins: StoragePins(),
  );
  return switch (await device.api.call('GET', '/hosts')) {
    {'items': [{'id': final String hostId}, ...]} => device.openSession(
      hostId: hostId,
      profile: 'shell',
      cols: 80,
      rows: 24,
      terminal: {'TERM': 'dumb'},
    ),
    _ => throw const Failure(Reaction.report, 'There is no host.'),
  };
}

Future<void> _show(Session shell) async {
  final input = _find('input'), text = StringBuffer();
  input.onchange = (JSAny _) {
    shell.write(utf8.encode('${input.value}\r')).ignore();
    input.value = '';
  }.toJS;
  shell.statusChanges.listen((status) {
    _say('The link is ${status.linkUp ? 'up' : 'down'}.');
    if (status.hold == null) return;
    shell.release(
      send: _confirm(
        'Send the ${status.waiting} bytes that you typed while the link was down?',
      ),
    );
  });
  final screen = const Utf8Decoder(
    allowMalformed: true,
  ).startChunkedConversion(PlainText(text));
  await for (final event in shell.events) {
    switch (event) {
      case Output(:final bytes):
        screen.add(bytes);
      case ReplayBegins():
        text.clear();
      case Exited(:final code):
        _say('The shell has ended with $code.');
      case CutOff(:final failure):
        _say('The output is cut off: $failure');
      case Left():
    }
    _find('pre').textContent = '$text';
  }
  input.onchange = null;
}

void _say(String text) => _find('p').textContent = text;

@JS('confirm')
external bool _confirm(String question);

@JS('document.querySelector')
external _Element _find(String selector);

extension type _Element(JSObject _) implements JSObject {
  external String textContent, value;
  external JSFunction? onchange;
}
