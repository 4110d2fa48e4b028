/// The few parts of `fetch` and `WebSocket` that the transport uses. With
/// these the package needs no other.
library;

import 'dart:js_interop';

@JS()
external JSPromise<Response> fetch(String url, RequestInit options);

extension type RequestInit._(JSObject _) implements JSObject {
  external factory RequestInit({
    String method,
    JSAny? headers,
    String? body,
    String credentials,
    String cache,
    String redirect,
    JSObject signal,
  });
}

extension type AbortController._(JSObject _) implements JSObject {
  external factory AbortController();
  external JSObject get signal;
  external void abort();
}

extension type Response._(JSObject _) implements JSObject {
  external int get status;
  external Headers get headers;
  external Body? get body;
}

extension type Headers._(JSObject _) implements JSObject {
  external void forEach(JSFunction withValueAndName);
}

extension type Body._(JSObject _) implements JSObject {
  external Reader getReader();
}

extension type Reader._(JSObject _) implements JSObject {
  external JSPromise<Chunk> read();
}

extension type Chunk._(JSObject _) implements JSObject {
  /// Null after the last one.
  external JSUint8Array? get value;
}

extension type WebSocket._(JSObject _) implements JSObject {
  external factory WebSocket(String url);
  external set binaryType(String type);
  external int get bufferedAmount;
  external void send(JSAny message);
  external void close([int code, String reason]);
  external void addEventListener(String type, JSFunction listener);

  void on(String type, void Function(SocketEvent) listener) =>
      addEventListener(type, listener.toJS);
}

/// A `MessageEvent` has [data], and a `CloseEvent` the others.
extension type SocketEvent._(JSObject _) implements JSObject {
  external JSAny get data;
  external int get code;
  external String get reason;
}
