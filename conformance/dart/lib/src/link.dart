import 'dart:async';
import 'dart:typed_data';

import 'channel.dart';
import 'extension_frame.dart';
import 'failure.dart';
import 'frame.dart';
import 'messages.dart';
import 'patience.dart';
import 'transport.dart';

/// A stream and the channel inside it. [handshake] and [receive] throw a
/// [Failure], after closing the stream with the code that is due.
final class Link {
  Link(this._connection, this._channel);

  final Connection _connection;
  final Initiator _channel;
  late final _frames = ExtendedReader(Role.host, inForce);

  /// Completes when the connection has every frame that was sent so far.
  var _handedOver = Future<void>.value();

  /// Why this side has ended the stream.
  Failure? _ended;

  /// What message 2 has said.
  late final HostInfo host;
  late final Set<String> inForce;
  late final bool allowsConsole;

  /// What is due before `start` if the lock is in force.
  LockFrame? opening;

  Uint8List get handshakeHash => _channel.handshakeHash!;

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
    unawaited(_connection.send(await _secured(_channel.writeMessage1(token))));
    final message2 = await patience.message(_next<Uint8List>);
    final payload = await _secured(_channel.readMessage2(message2));
    final answer = guarded(() => decodeMessage2(payload, offer));
    host = answer.host;
    inForce = answer.inForce;
    allowsConsole = answer.allowsConsole;
  }

  Future<AnyFrame> receive() async {
    final bytes = await _secured(_channel.receive(await _next<Uint8List>()));
    if (_ended case final failure?) throw failure;
    return guarded(() => _frames.read(bytes));
  }

  /// Frames leave in the order of the calls. It completes when there is room
  /// for more, and never fails: [receive] tells why a link has ended.
  Future<void> send(AnyFrame frame) {
    if (_ended != null) return Future.value();
    Future<void>? room;
    _handedOver = _secured(_channel.send(frame.encode())).then<void>((message) {
      room = _connection.send(message);
    }, onError: (Object _) {});
    return _handedOver.then((_) => room);
  }

  /// Closes after the frames that were sent.
  Future<void> close() async {
    _ended ??= Failure.closed(null);
    await _handedOver;
    await _connection.close(1000);
  }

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
    Closed(:final code, :final reason) =>
      throw _ended ?? Failure.closed(code, reason),
    _ => throw _undecodable('a message came out of turn'),
  };

  /// Runs [step], and fails the channel if it refuses something.
  T guarded<T>(T Function() step) {
    try {
      return step();
    } on FormatException catch (e) {
      throw _insecure(e.message);
    }
  }

  /// A primitive that throws fails the channel too. Its error might quote a key
  /// or content (DEV-29).
  Future<T> _secured<T>(Future<T> step) => step.catchError(
    (Object e) => throw _insecure(
      e is ChannelException ? e.message : 'a primitive threw ${e.runtimeType}',
    ),
  );

  // WSC-3
  Failure _undecodable(String message) {
    unawaited(_connection.close(4002));
    return Failure(Reaction.report, message, closeCode: 4002);
  }

  // DEV-14
  Failure _insecure(String message) {
    const reason = 'handshake_failed';
    unawaited(_connection.close(4104, reason));
    return _ended ??= Failure(
      Reaction.warn,
      message,
      closeCode: 4104,
      reason: reason,
    );
  }
}
