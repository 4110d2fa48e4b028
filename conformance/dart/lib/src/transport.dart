/// An HTTP answer. The names of [headers] are in lower case.
typedef Answer = ({int status, Map<String, String> headers, String body});

/// The network. It verifies certificates (DEV-30), follows no redirect, bounds
/// its waits, and throws a `Failure` when there is no answer.
abstract interface class Transport {
  Future<Answer> request(
    String method,
    Uri url,
    Map<String, String> headers,
    String? body,
  );

  /// Dials a WebSocket with no subprotocol and no compression (WSC-1).
  Future<Connection> dial(Uri url);
}

/// A WebSocket. A message is a `String` or a `Uint8List`.
abstract interface class Connection {
  /// The next message, and after the last one [Closed].
  Future<Object> next();

  /// Queues [message], and completes when there is room for more. It never
  /// fails: [next] tells why a connection ended.
  Future<void> send(Object message);

  /// Closes after what is queued. From now on [next] gives [Closed], also to a
  /// caller that is waiting.
  Future<void> close(int code, [String? reason]);
}

/// The end of a [Connection]. [code] is null if the server sent none.
final class Closed {
  const Closed([this.code, this.reason = '']);
  final int? code;
  final String reason;
}
