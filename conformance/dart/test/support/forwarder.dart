import 'harness.dart';

/// A TCP forwarder to a port on loopback, whose connections a test can cut.
final class Forwarder {
  Forwarder._(this._listener, int port) {
    _listener.listen((near) async {
      final far = await Socket.connect(InternetAddress.loopbackIPv4, port);
      for (final (from, to) in [(near, far), (far, near)]) {
        _sockets.add(from);
        from.cast<List<int>>().pipe(to).ignore();
      }
    });
  }

  static Future<Forwarder> to(int port) async {
    final listener = await ServerSocket.bind(InternetAddress.loopbackIPv4, 0);
    final forwarder = Forwarder._(listener, port);
    cleanUp(forwarder.cut);
    cleanUp(listener.close);
    return forwarder;
  }

  final ServerSocket _listener;
  final _sockets = <Socket>[];

  /// While this is set, no new connection gets through.
  var down = false;

  /// It dials the forwarder under the server's own URL, which proofs name.
  HttpClient get client => HttpClient()
    ..connectionFactory = (_, _, _) => down
        ? Future.error(const SocketException('the network is down'))
        : Socket.startConnect(InternetAddress.loopbackIPv4, _listener.port);

  /// Breaks every connection, and loses what was on its way.
  void cut() {
    for (final socket in _sockets) {
      socket.destroy();
    }
    _sockets.clear();
  }
}
