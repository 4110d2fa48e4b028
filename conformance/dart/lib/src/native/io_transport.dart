import 'dart:async';
import 'dart:collection';
import 'dart:convert';
import 'dart:io';
import 'dart:typed_data';

import '../failure.dart';
import '../transport.dart';

const _patience = Duration(seconds: 30);
const _maxBody = 4 << 20, _maxUnread = 16;

/// The network of `dart:io`.
final class IoTransport implements Transport {
  /// [client] may trust a private certificate authority, or use a proxy.
  IoTransport([HttpClient? client]) : _client = client ?? HttpClient();

  final HttpClient _client;

  /// Drops HTTP connections, so that a program can end. Streams stay open.
  void close() => _client.close(force: true);

  @override
  Future<Answer> request(
    String method,
    Uri url,
    Map<String, String> headers,
    String? body,
  ) => _reach(Reaction.reattachLater, (client) async {
    final request = await client.openUrl(method, url);
    headers.forEach(request.headers.set);
    final bytes = utf8.encode(body ?? '');
    request
      ..contentLength = bytes.length
      ..add(bytes);
    return _read(await request.close());
  });

  @override
  Future<Connection> dial(Uri url) => _reach(Reaction.reattach, (client) async {
    return _IoConnection(
      await WebSocket.connect(
        '$url',
        compression: CompressionOptions.compressionOff,
        customClient: client,
      ),
    );
  });

  Future<T> _reach<T>(Reaction due, Future<T> Function(_OneCall) call) async {
    final client = _OneCall(_client);
    try {
      return await call(client).timeout(_patience);
    } on Failure {
      rethrow;
    } on TlsException catch (e) {
      // A connection that merely broke during the handshake has no OS error.
      final refused = e.osError != null;
      throw Failure(refused ? Reaction.report : due, 'TLS failed: $e');
    } on SocketException catch (e) {
      throw Failure(due, 'no answer: ${e.osError?.message ?? e.message}');
    } on Exception catch (e) {
      // Its text may quote a header, and so a token (DEV-29).
      throw Failure(due, 'no usable answer: ${e.runtimeType}');
    } finally {
      client.abort();
    }
  }

  static Future<Answer> _read(HttpClientResponse response) async {
    final body = BytesBuilder(copy: false);
    await for (final chunk in response.timeout(_patience)) {
      body.add(chunk);
      if (body.length > _maxBody) {
        throw const Failure(Reaction.report, 'an answer is too long');
      }
    }
    final headers = <String, String>{};
    response.headers.forEach((name, values) => headers[name] = values.last);
    return (
      status: response.statusCode,
      headers: headers,
      body: utf8.decode(body.takeBytes(), allowMalformed: true),
    );
  }
}

/// `WebSocket.connect` follows redirects, which would take the credentials in
/// `identify` elsewhere. This is the one method that it calls on its client.
final class _OneCall implements HttpClient {
  _OneCall(this._client);

  final HttpClient _client;
  HttpClientRequest? _request;
  var _aborted = false;

  @override
  Future<HttpClientRequest> openUrl(String method, Uri url) async {
    final request = _request = await _client.openUrl(method, url);
    if (_aborted) request.abort();
    return request..followRedirects = false;
  }

  /// Has no effect once the answer has begun.
  void abort() {
    _aborted = true;
    _request?.abort();
  }

  @override
  Never noSuchMethod(Invocation call) =>
      throw UnsupportedError('${call.memberName}');
}

final class _IoConnection implements Connection {
  _IoConnection(this._socket) {
    _subscription = _socket.listen(_arrived, onDone: _ended);
  }

  final WebSocket _socket;
  late final StreamSubscription<Object?> _subscription;
  final _unread = Queue<Object>();
  var _sent = Future<void>.value();
  Completer<void>? _waiting;
  Future<void>? _closing;
  Closed? _closed;

  @override
  Future<Object> next() async {
    while (_unread.isEmpty && _closed == null) {
      _subscription.resume();
      await (_waiting = Completer()).future;
    }
    return _unread.isEmpty ? _closed! : _unread.removeFirst();
  }

  // Unlike add, addStream waits while the socket is full.
  @override
  Future<void> send(Object message) => _closed != null
      ? Future.value()
      : _enqueue(() => _socket.addStream(Stream.value(message)));

  @override
  Future<void> close(int code, [String? reason]) {
    _closed ??= const Closed();
    _unread.clear();
    _wake();
    // Reading goes on: a socket closed with unread bytes resets, and loses
    // what it had yet to send.
    _subscription.resume();
    return _closing ??= _enqueue(
      () => _socket.close(code, reason),
    ).timeout(_patience, onTimeout: () {});
  }

  Future<void> _enqueue(Future<void> Function() step) =>
      _sent = _sent.then((_) => step()).catchError((Object _) {});

  void _arrived(Object? message) {
    if (_closed != null) return;
    _unread.add(message!);
    if (_unread.length >= _maxUnread && !_subscription.isPaused) {
      _subscription.pause();
    }
    _wake();
  }

  void _ended() {
    final code = _socket.closeCode;
    // dart:io makes up 1002 for a reset connection, and leaves the state open.
    final reset = code == 1002 && _socket.readyState == WebSocket.open;
    _closed ??= reset || code == 1005 || code == 1006
        ? const Closed()
        : Closed(code, _socket.closeReason ?? '');
    _wake();
  }

  void _wake() {
    _waiting?.complete();
    _waiting = null;
  }
}
