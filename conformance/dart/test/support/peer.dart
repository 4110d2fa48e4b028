import 'dart:async';
import 'dart:convert';
import 'dart:typed_data';

import 'package:bothy_terminal/bothy_terminal.dart';
import 'package:bothy_terminal/native.dart';
import 'package:bothy_terminal/wire.dart';

import 'frames.dart';

/// The ID of everything.
const id = '019b7ca9-0002-7b22-9d4f-6a1e3c7f0b21';
final _sodium = Sodium();

/// Server and host in one, in memory, with a device that talks to them.
final class Peer implements Transport {
  Peer({Clock? clock, Signer? stepUpKey, Primitives? crypto, LockSetup? lock}) {
    device = Device(
      Login(
        server: 'https://terminal.example',
        deviceId: id,
        loginId: id,
        tokens: tokens,
        dpopKey: _sodium.ed25519(),
        stepUpKey: stepUpKey ?? _sodium.ed25519(),
      ),
      crypto: crypto ?? _sodium,
      transport: this,
      pins: MemoryPins(),
      clock: clock,
      lock: lock,
    );
  }

  late final Device device;
  final tokens = RefreshTokens('a', 'r');

  /// The last segment of each request's path.
  final calls = <String>[];
  final streams = <PeerStream>[];

  /// By that segment: the status and code with which to refuse.
  final refusals = <String, (int, String)>{};
  var facts = <String, Object>{};
  var speaks = {'resume', 'terminal'};
  String? offer;

  /// As much of the lock's log as the server shows.
  var log = <String>[];

  /// Whether the app has closed the transport.
  var closed = false;

  /// How long a request, a dial and message 2 take. Null is for ever.
  Duration? delay = Duration.zero;
  final _key = KeyPair.generate(_sodium);

  PeerStream get stream => streams.last;

  Future<void> _travel() => switch (delay) {
    null => Completer<void>().future,
    Duration.zero => Future.value(),
    final delay => Future.delayed(delay),
  };

  // One answer suits every route, since a device ignores unknown members.
  @override
  Future<Answer> request(
    String _,
    Uri url,
    Map<String, String> headers,
    String? _,
  ) async {
    final call = url.pathSegments.last;
    calls.add(call);
    if (closed) throw StateError('closed');
    offer = headers['Bothy-Extensions'];
    await _travel();
    if (refusals[call] case (final status, final code)) {
      return (
        status: status,
        headers: <String, String>{},
        body: '{"code":"$code"}',
      );
    }
    final body = jsonEncode({
      ...facts,
      if (url.queryParameters['after'] case final after?) ...{
        'statements': log.sublist(int.parse(after)),
        'seq': log.length,
      },
      if (call == 'close') 'state': 'closed',
      'access_token': 'b',
      'refresh_token': 'r',
      'challenge_id': id,
      'challenge': 'c',
      'session': {'id': id, 'host_id': id},
      'session_token': 't',
      'stream_path': '/api/v1/terminal/sessions/$id/stream',
      'noise_protocol': noiseProtocol,
      'prologue_version': prologueVersion,
      ...Pin(toBase64Url((await _key).public), 1, 'F').toJson(),
    });
    return (status: 200, headers: <String, String>{}, body: body);
  }

  @override
  Future<Connection> dial(Uri url) async {
    final stream = PeerStream._(
      this,
      speaks.intersection({...?offer?.split(',')}),
      Responder(
        _sodium,
        prologue(id, id),
        await _key,
        await KeyPair.generate(_sodium),
      ),
    );
    await _travel();
    streams.add(stream);
    return stream;
  }
}

final class PeerStream implements Connection {
  PeerStream._(this._peer, this._inForce, this._channel) {
    _toDevice.add(
      '{"op":"hello","d":{"protocol_versions":[1],"dpop_nonce":"n",'
      '"server_time":"2026-01-02T03:04:05Z"}}',
    );
  }

  final Peer _peer;
  final Set<String> _inForce;
  final _toDevice = StreamController<FutureOr<Object>>();
  late final _unread = StreamIterator(_toDevice.stream);
  late final _reader = ExtendedReader(Role.device, _inForce);
  final Responder _channel;

  /// What the device has sent, as [show] gives it.
  final frames = <String>[];
  var reads = 0;
  int? closedWith;

  void output(AnyFrame frame) => _toDevice.add(_channel.send(frame.encode()));

  void end([int? code]) => _toDevice.add(Closed(code));

  @override
  Future<Object> next() async {
    reads++;
    return await _unread.moveNext() ? await _unread.current : const Closed();
  }

  @override
  Future<void> send(Object message) async {
    if (message is! Uint8List || closedWith != null) return;
    if (_channel.handshakeHash != null) {
      try {
        return frames.add(show(_reader.read(await _channel.receive(message))));
      } on FormatException catch (e) {
        return frames.add('refused: ${e.message}');
      }
    }
    await _channel.readMessage1(message);
    final info = jsonEncode({
      'v': 1,
      'host_version': '1.0.0',
      'profile': 'shell',
      if (_inForce.isNotEmpty) 'extensions': _inForce.join(','),
    });
    await _peer._travel();
    _toDevice.add(_channel.writeMessage2(utf8.encode(info)));
  }

  @override
  Future<void> close(int code, [String? reason]) async {
    closedWith ??= code;
    unawaited(_unread.cancel());
  }
}
