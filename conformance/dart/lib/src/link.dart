import 'dart:async';
import 'dart:typed_data';

import 'channel.dart';
import 'extension_frame.dart';
import 'failure.dart';
import 'frame.dart';
import 'messages.dart';
import 'patience.dart';
import 'transport.dart';

/// A stream and the channel inside it. Its methods throw a [Failure], after
/// closing the stream with the code that is due.
final class Link {
  Link(this._connection, this._channel);

  final Connection _connection;
  final Initiator _channel;
  late final _frames = ExtendedReader(Role.host, inForce);

  /// What message 2 has said.
  late final HostInfo host;
  late final Set<String> inForce;

  bool get replaying => _frames.replaying;

  // DEV-10, DEV-12
  Future<void> handshake(
    Future<String> Function(String nonce) identify,
    Uint8List token,
    Set<String> offer,
    Patience patience,
  ) async {
    final hello = _hello(await patience.message(_next<String>));
    unawaited(_connection.send(await identify(hello.nonce)));
    unawaited(_connection.send(guarded(() => _channel.writeMessage1(token))));
    final message2 = await patience.message(_next<Uint8List>);
    final answer = guarded(
      () => decodeMessage2(_channel.readMessage2(message2), offer),
    );
    host = answer.host;
    inForce = answer.inForce;
  }

  Future<AnyFrame> receive() async {
    final message = await _next<Uint8List>();
    return guarded(() => _frames.read(_channel.receive(message)));
  }

  /// Encrypts at once, so frames leave in the order of the calls.
  Future<void> send(AnyFrame frame) =>
      _connection.send(guarded(() => _channel.send(frame.encode())));

  Future<void> close() => _connection.close(1000);

  Hello _hello(String text) {
    final Hello hello;
    try {
      hello = decodeHello(text);
    } on FormatException catch (e) {
      throw _undecodable(e.message);
    }
    // DEV-11
    return hello.versions.contains(1)
        ? hello
        : throw _undecodable('the server does not speak version 1');
  }

  // WSC-4
  Future<T> _next<T>() async => switch (await _connection.next()) {
    final T message => message,
    Closed(:final code, :final reason) => throw Failure.closed(code, reason),
    _ => throw _undecodable('a message came out of turn'),
  };

  /// Runs [step], and fails the channel if it refuses something.
  T guarded<T>(T Function() step) {
    try {
      return step();
    } on ChannelException catch (e) {
      throw _insecure(e.message);
    } on FormatException catch (e) {
      throw _insecure(e.message);
    }
  }

  // WSC-3
  Failure _undecodable(String message) {
    unawaited(_connection.close(4002));
    return Failure(Reaction.report, message, closeCode: 4002);
  }

  // DEV-14
  Failure _insecure(String message) {
    const reason = 'handshake_failed';
    unawaited(_connection.close(4104, reason));
    return Failure(Reaction.warn, message, closeCode: 4104, reason: reason);
  }
}
