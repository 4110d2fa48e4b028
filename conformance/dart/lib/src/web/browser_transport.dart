import 'dart:async';
import 'dart:collection';
import 'dart:convert';
import 'dart:js_interop';
import 'dart:typed_data';

import '../failure.dart';
import '../transport.dart';
import 'bindings.dart';

const _patience = Duration(seconds: 30), _poll = Duration(milliseconds: 10);
const _maxBody = 4 << 20, _maxUnsent = 64 << 10, _maxUnread = 8 << 20;

/// The network of a browser. The page has to come from the server's origin.
final class BrowserTransport implements Transport {
  @override
  Future<Answer> request(
    String method,
    Uri url,
    Map<String, String> headers,
    String? body,
  ) async {
    final abort = AbortController();
    try {
      final options = RequestInit(
        method: method,
        headers: headers.jsify(),
        body: body,
        // A native login on the console's origin must not borrow its cookie.
        credentials: headers.containsKey('DPoP') ? 'omit' : 'same-origin',
        // Or a request waits for an earlier one to the same URL, which may be lost.
        cache: 'no-store',
        redirect: 'manual',
        signal: abort.signal,
      );
      return await fetch('$url', options).toDart.then(_read).timeout(_patience);
    } on Failure {
      rethrow;
    } catch (_) {
      // A browser does not say why, and its text may quote a header (DEV-29).
      throw const Failure(Reaction.reattachLater, 'the server did not answer');
    } finally {
      abort.abort();
    }
  }

  @override
  Future<Connection> dial(Uri url) async {
    final socket = WebSocket('$url')..binaryType = 'arraybuffer';
    final connection = _BrowserConnection(socket), opened = Completer<bool>();
    socket
      ..on('open', (_) => opened.complete(true))
      ..on('close', (_) => opened.isCompleted ? null : opened.complete(false));
    if (await opened.future.timeout(_patience, onTimeout: () => false)) {
      return connection;
    }
    socket.close();
    throw const Failure(Reaction.reattach, 'the stream could not be dialled');
  }

  static Future<Answer> _read(Response response) async {
    final body = BytesBuilder(copy: false), reader = response.body?.getReader();
    while (true) {
      final chunk = (await reader?.read().toDart)?.value;
      if (chunk == null) break;
      body.add(chunk.toDart);
      if (body.length > _maxBody) {
        throw const Failure(Reaction.report, 'an answer is too long');
      }
    }
    final headers = <String, String>{};
    void keep(String value, String name, JSAny _) => headers[name] = value;
    response.headers.forEach(keep.toJS);
    return (
      status: response.status,
      headers: headers,
      body: utf8.decode(body.takeBytes(), allowMalformed: true),
    );
  }
}

final class _BrowserConnection implements Connection {
  _BrowserConnection(this._socket) {
    _socket
      ..on('message', (event) => _arrived(event.data))
      ..on('close', _ended);
  }

  final WebSocket _socket;
  final _unread = Queue<Object>();
  final _gone = Completer<void>();
  var _unreadBytes = 0;
  Completer<void>? _waiting;
  Future<void>? _draining;
  Closed? _closed;

  @override
  Future<Object> next() async {
    while (_unread.isEmpty && _closed == null) {
      await (_waiting = Completer()).future;
    }
    if (_unread.isEmpty) return _closed!;
    _unreadBytes -= _size(_unread.first);
    return _unread.removeFirst();
  }

  @override
  Future<void> send(Object message) async {
    if (_closed != null) return;
    _socket.send(
      message is String ? message.toJS : (message as Uint8List).toJS,
    );
    if (_full) await (_draining ??= _drain());
  }

  @override
  Future<void> close(int code, [String? reason]) {
    _unread.clear();
    _end(const Closed());
    _socket.close(code, reason ?? '');
    return _gone.future.timeout(_patience, onTimeout: () {});
  }

  bool get _full => _closed == null && _socket.bufferedAmount > _maxUnsent;

  // No event says that there is room again.
  Future<void> _drain() async {
    while (_full) {
      await Future<void>.delayed(_poll);
    }
    _draining = null;
  }

  void _arrived(JSAny data) {
    if (_closed != null) return;
    final Object message = data.isA<JSString>()
        ? (data as JSString).toDart
        : (data as JSArrayBuffer).toDart.asUint8List();
    _unread.add(message);
    _wake();
    // A browser cannot stop reading (DEV-45). So the stream ends as if the relay
    // had found the device too slow, and the reader gets what came until then.
    if ((_unreadBytes += _size(message)) > _maxUnread) {
      _end(const Closed(4014));
      _socket.close(1000);
    }
  }

  void _ended(SocketEvent event) {
    final noCode = event.code == 1005 || event.code == 1006;
    _end(noCode ? const Closed() : Closed(event.code, event.reason));
    _gone.complete();
  }

  void _end(Closed closed) {
    _closed ??= closed;
    _wake();
  }

  void _wake() {
    _waiting?.complete();
    _waiting = null;
  }

  /// An empty message takes memory too.
  static int _size(Object message) =>
      64 + (message is String ? message.length : (message as Uint8List).length);
}
