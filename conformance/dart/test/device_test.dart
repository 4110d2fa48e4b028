/// The library's own promises, against the responder in memory.
library;

import 'dart:async';
import 'dart:convert';
import 'dart:typed_data';

import 'package:bothy_terminal/bothy_terminal.dart';
import 'package:bothy_terminal/native.dart';
import 'package:bothy_terminal/wire.dart';

import 'support/harness.dart';

const _id = '019b7ca9-0002-7b22-9d4f-6a1e3c7f0b21';
final _sodium = Sodium();

void main() => run({
  // DEV-20
  for (final (code, calls) in [
    (4013, ['attach']),
    (4004, ['refresh', 'attach']),
    (4101, [_id, 'me', 'challenge', 'device-key', 'attach']),
  ])
    'after $code the next attempt calls $calls': () async {
      final peer = _Peer();
      await peer.closeWith(code);
      await peer.attach();
      expect(peer.calls, ['attach', ...calls]);
    },
  // AUZ-13
  for (final (refusal, change) in <(String?, Map<String, Object>)>[
    ('server_host_owner_only', {'reported_is_server_host': true}),
    ('not_host_assignee', {'assigned_user_id': 'bob'}),
    ('i6_holder_only', {'llm_credentials': 'personal'}),
    ('no_session_user', {'reported_session_users': <Object>[]}),
    ('host_unavailable', {'connected': false}),
    ('host_unavailable', {'state': 'disabled'}),
    ('profile_unknown', {'profiles': <Object>[]}),
    (null, {}),
  ])
    'a step-up is asked for only if no refusal is in sight: $change': () async {
      final peer = _Peer()
        ..facts = {
          'user': {'id': 'ann'},
          'assigned_user_id': 'ann',
          'session_users': [
            {'user_id': 'ann', 'os_user': 'a'},
          ],
          'reported_session_users': [
            {'os_user': 'a'},
          ],
          'profiles': [
            {'name': 'shell', 'kind': 'shell'},
          ],
          ...change,
        };
      final failure = await thrownBy<Failure>(
        () =>
            peer._device.open(hostId: _id, profile: 'shell', cols: 1, rows: 1),
      );
      expect(failure.reason ?? failure.problem, refusal ?? 'step_up_required');
      expect(peer.calls.contains('challenge'), refusal == null);
    },
  'after 4012 no request leaves': () async {
    final peer = _Peer();
    await peer.closeWith(4012);
    expect((await thrownBy<Failure>(peer.attach)).reaction, Reaction.logout);
    expect(peer.calls, ['attach']);
  },
  'a paused listener stops the reading': () async {
    final peer = _Peer();
    final events = StreamIterator((await peer.attach()).events);
    for (var i = 0; i < 100; i++) {
      peer.output(Frame(FrameType.data, Uint8List(1)));
    }
    peer.output(Frame.exit(0));
    await events.moveNext();
    // Everything here runs in microtasks, and they all come before a timer.
    await Future<void>.delayed(Duration.zero);
    expect(peer.reads < 10, true, '${peer.reads} messages were read');
    var outputs = 0;
    for (; events.current is Output; await events.moveNext()) {
      outputs++;
    }
    expect([outputs, events.current is Exited], [100, true]);
  },
  // DEV-21
  'cancelling the events detaches': () async {
    final peer = _Peer();
    final attachment = await peer.attach();
    await attachment.events.listen(null).cancel();
    await thrownBy<StateError>(() => attachment.write([1]));
    expect(
      [peer.frames, peer.closedWith],
      [
        ['0100500018'],
        1000,
      ],
    );
  },
  // DEV-9
  'a grant to attach that names another host is not dialled': () async {
    final peer = _Peer();
    final other = _id.replaceFirst('0', 'f');
    final failure = await thrownBy<Failure>(() => peer.attach(other));
    expect([failure.reaction, peer.reads], [Reaction.report, 0]);
  },
});

/// Server and host in one, with a device that talks to them.
final class _Peer implements Transport, Connection {
  final calls = <String>[], frames = <String>[];
  var reads = 0;
  var facts = <String, Object>{};
  int? closedWith;
  final _key = KeyPair.generate(_sodium);
  late Responder _channel;
  late StreamController<Object> _toDevice;
  late StreamIterator<Object> _unread;

  late final _device = Device(
    Login(
      server: 'https://terminal.example',
      deviceId: _id,
      loginId: _id,
      tokens: RefreshTokens('a', 'r'),
      dpopKey: _sodium.ed25519(),
      stepUpKey: _sodium.ed25519(),
    ),
    crypto: _sodium,
    transport: this,
    pins: MemoryPins(),
  );

  Future<Attachment> attach([String hostId = _id]) =>
      _device.attach(hostId: hostId, sessionId: _id, cols: 80, rows: 24);

  Future<void> closeWith(int code) async {
    final attachment = await attach();
    _toDevice.add(Closed(code));
    expect((await attachment.events.single as CutOff).failure.closeCode, code);
  }

  void output(Frame frame) => _toDevice.add(_channel.send(frame.encode()));

  // One answer suits every route, since a device ignores unknown members.
  @override
  Future<Answer> request(String _, Uri url, Object _, String? _) async {
    calls.add(url.pathSegments.last);
    if (calls.last == 'sessions') {
      const body = '{"code":"step_up_required"}';
      return (status: 401, headers: <String, String>{}, body: body);
    }
    final body = jsonEncode({
      ...facts,
      'access_token': 'b',
      'refresh_token': 'r',
      'challenge_id': _id,
      'challenge': 'c',
      'session': {'id': _id, 'host_id': _id},
      'session_token': 't',
      'stream_path': '/api/v1/terminal/sessions/$_id/stream',
      'noise_protocol': noiseProtocol,
      'prologue_version': prologueVersion,
      ...Pin(toBase64Url(_key.public), 1, 'F').toJson(),
    });
    return (status: 200, headers: <String, String>{}, body: body);
  }

  @override
  Future<Connection> dial(Uri url) async {
    _channel = Responder(
      _sodium,
      prologue(_id, _id),
      _key,
      KeyPair.generate(_sodium),
    );
    _toDevice = StreamController()
      ..add(
        '{"op":"hello","d":{"protocol_versions":[1],"dpop_nonce":"n",'
        '"server_time":"2026-01-02T03:04:05Z"}}',
      );
    _unread = StreamIterator(_toDevice.stream);
    return this;
  }

  @override
  Future<Object> next() async {
    reads++;
    return await _unread.moveNext() ? _unread.current : const Closed();
  }

  @override
  Future<void> send(Object message) async {
    if (message is! Uint8List) return;
    if (_channel.handshakeHash != null) {
      return frames.add(toHex(_channel.receive(message)));
    }
    _channel.readMessage1(message);
    const info = '{"v":1,"host_version":"1.0.0","profile":"shell"}';
    _toDevice.add(_channel.writeMessage2(utf8.encode(info)));
  }

  @override
  Future<void> close(int code, [String? reason]) {
    closedWith ??= code;
    return _unread.cancel();
  }
}
