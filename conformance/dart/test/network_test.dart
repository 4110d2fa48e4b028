/// What `bothy-conformance device` cannot see from outside, or does not try.
library;

import 'dart:async';
import 'dart:convert';
import 'dart:typed_data';

import 'package:bothy_terminal/bothy_terminal.dart';
import 'package:bothy_terminal/native.dart';

import 'support/harness.dart';

final _sodium = Sodium();

void main() => run({
  // DEV-30
  'credentials go to https or to loopback': () async {
    for (final url in [
      'http://terminal.example',
      'http://127.0.0.1.example',
      'https://user@terminal.example',
      'https://terminal.example?a',
      'terminal.example',
    ]) {
      await thrownBy<FormatException>(() => _login(url));
    }
    expect(_login('http://[::1]:80/').server, 'http://[::1]');
    expect(_login(' HTTPS://A.example/t/\n').server, 'https://a.example/t');
    expect(_login('HTTP://LOCALHOST:1/T//').server, 'http://localhost:1/T');
  },
  // DEV-9
  'no redirect is followed': () async {
    final paths = <String>[];
    final url = await _serve((request) {
      paths.add(request.uri.path);
      request.response.redirect(Uri(path: '/elsewhere'));
    });
    final answer = await IoTransport().request('GET', url, {}, null);
    expect(answer.status, 302);
    await thrownBy<Failure>(() => _dial(url));
    expect(paths, ['/', '/']);
  },
  // DEV-4
  'calls share one renewal, and a revoked login is erased': () async {
    var renewals = 0, revoked = false;
    final url = await _serve((request) {
      final (status, body) = switch (request.headers.value('authorization')) {
        null => (200, {'access_token': 'a${++renewals}', 'refresh_token': 'r'}),
        'DPoP a0' => (401, {'code': 'token_expired'}),
        _ when revoked => (401, {'code': 'session_revoked'}),
        _ => (200, {'ok': 'yes'}),
      };
      request.response
        ..statusCode = status
        ..write(jsonEncode(body))
        ..close();
    });
    final saved = <String?>[];
    final tokens = RefreshTokens('a0', 'r', save: (a, _) async => saved.add(a));
    final api = Api(_login('$url', tokens), _sodium, IoTransport());
    await Future.wait([for (var i = 0; i < 5; i++) api.call('GET', '/hosts')]);
    revoked = true;
    await thrownBy<Failure>(() => api.call('GET', '/hosts'));
    expect(saved, ['a1', null]);
  },
  // DEV-29
  'a token that no header can hold stays out of the error': () async {
    final url = await _serve((request) => request.response.close());
    final tokens = RefreshTokens('secret\n', 'r');
    final api = Api(_login('$url', tokens), _sodium, IoTransport());
    final failure = await thrownBy<Failure>(() => api.call('GET', '/hosts'));
    expect('$failure'.contains('secret'), false, '$failure');
  },
  // DEV-28
  'a reason is printed as text': () => expect(
    '${Failure.closed(4100, '\x1b[2J\u009b\u202eé')}',
    'the stream closed with 4100: \ufffd[2J\ufffd\ufffdé',
  ),
  // DEV-20
  'a reset connection has no close code': () async {
    if (!Platform.isLinux) skip('it sets a socket option of Linux');
    final url = await _serve(WebSocketTransformer.upgrade);
    final proxy = await ServerSocket.bind(InternetAddress.loopbackIPv4, 0);
    final dialled = _dial(url.replace(port: proxy.port));
    final near = await proxy.first,
        far = await Socket.connect(url.host, url.port);
    cleanUp(far.destroy);
    near.listen(far.add);
    far.listen(near.add);
    final connection = await dialled;
    final lingerZero = Int32List.fromList([1, 0]).buffer.asUint8List();
    near
      ..setRawOption(
        RawSocketOption(RawSocketOption.levelSocket, 13, lingerZero),
      )
      ..destroy();
    expect((await connection.next() as Closed).code, null);
  },
  // DEV-16
  'a reader that falls behind gets every message, then the code': () async {
    final url = await _serve((request) async {
      final socket = await WebSocketTransformer.upgrade(request);
      for (var i = 0; i < 200; i++) {
        socket.add(Uint8List(60000)..[0] = i);
      }
      await socket.close(1002, 'why');
    });
    final connection = await _dial(url);
    for (var i = 0; i < 200; i++) {
      expect((await connection.next() as Uint8List)[0], i);
      await Future<void>.delayed(Duration.zero);
    }
    final closed = await connection.next() as Closed;
    expect([closed.code, closed.reason], [1002, 'why']);
  },
  'closing sends what is queued first': () async {
    final arrived = Completer<List<int?>>();
    final url = await _serve((request) async {
      final socket = await WebSocketTransformer.upgrade(request);
      arrived.complete([await socket.length, socket.closeCode]);
    });
    final connection = await _dial(url);
    for (var i = 0; i < 200; i++) {
      unawaited(connection.send(Uint8List(60000)));
    }
    await connection.close(4104);
    expect(await arrived.future, [200, 4104]);
  },
});

Login _login(String server, [Tokens? tokens]) => Login(
  server: server,
  deviceId: '019b7ca9-0006-7f66-9183-ae5270b34f65',
  loginId: '019b7ca9-0005-7e55-8072-9d416fa23e54',
  tokens: tokens ?? RefreshTokens('a', 'r'),
  dpopKey: _sodium.ed25519(),
  stepUpKey: _sodium.ed25519(),
);

Future<Connection> _dial(Uri url) =>
    IoTransport().dial(url.replace(scheme: 'ws'));

Future<Uri> _serve(void Function(HttpRequest) handle) async {
  final server = await HttpServer.bind(InternetAddress.loopbackIPv4, 0);
  cleanUp(() => server.close(force: true));
  server.listen(handle);
  return Uri.parse('http://127.0.0.1:${server.port}/');
}
