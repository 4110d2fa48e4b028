/// The library's own promises, against the responder in memory.
library;

import 'dart:async';
import 'dart:typed_data';

import 'package:bothy_terminal/bothy_terminal.dart';
import 'package:bothy_terminal/native.dart';
import 'package:bothy_terminal/wire.dart';

import 'support/frames.dart';
import 'support/harness.dart';
import 'support/peer.dart';

void main() => run({
  // DEV-20
  for (final (code, calls) in [
    (4013, ['attach']),
    (4004, ['refresh', 'attach']),
    (4101, [id, 'me', 'challenge', 'device-key', 'attach']),
  ])
    'after $code the next attempt calls $calls': () async {
      final peer = Peer();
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
      final peer = Peer()
        ..refusals['sessions'] = (401, 'step_up_required')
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
        () => peer.device.open(hostId: id, profile: 'shell', cols: 1, rows: 1),
      );
      expect(failure.reason ?? failure.problem, refusal ?? 'step_up_required');
      expect(peer.calls.contains('challenge'), refusal == null);
    },
  // EXT-7
  'an attachment offers no extension': () async {
    final peer = Peer();
    await peer.attach();
    expect(peer.offer, null);
  },
  'after 4012 no request leaves': () async {
    final peer = Peer();
    await peer.closeWith(4012);
    expect((await thrownBy<Failure>(peer.attach)).reaction, Reaction.logout);
    expect(peer.calls, ['attach']);
  },
  'a paused listener stops the reading': () async {
    final peer = Peer();
    final events = StreamIterator((await peer.attach()).events);
    for (var i = 0; i < 100; i++) {
      peer.stream.output(Frame(FrameType.data, Uint8List(1)));
    }
    peer.stream.output(Frame.exit(0));
    await events.moveNext();
    // Everything here runs in microtasks, and they all come before a timer.
    await Future<void>.delayed(Duration.zero);
    expect(
      peer.stream.reads < 10,
      true,
      '${peer.stream.reads} messages were read',
    );
    var outputs = 0;
    for (; events.current is Output; await events.moveNext()) {
      outputs++;
    }
    expect([outputs, events.current is Exited], [100, true]);
  },
  // DEV-21
  'cancelling the events detaches': () async {
    final peer = Peer();
    final attachment = await peer.attach();
    await attachment.events.listen(null).cancel();
    await Future<void>.delayed(Duration.zero);
    await thrownBy<StateError>(() => attachment.write([1]));
    expect(
      [peer.stream.frames, peer.stream.closedWith],
      [
        ['start 80x24'],
        1000,
      ],
    );
  },
  // DEV-16, FRM-6
  'frames keep their order, however long each primitive takes': () async {
    final peer = Peer(crypto: _Slow());
    final attachment = await peer.attach();
    final letters = 'abcdefgh'.split('');
    for (final letter in letters) {
      attachment.write(letter.codeUnits).ignore();
      peer.stream.output(data(letter));
    }
    peer.stream.end(4013);
    final events = await attachment.events.toList();
    expect([
      for (final e in events.whereType<Output>()) String.fromCharCodes(e.bytes),
    ], letters);
    expect(peer.stream.frames.skip(1).toList(), [
      for (final l in letters) 'data $l',
    ]);
  },
  'closing waits for frames that are still being encrypted': () async {
    final peer = Peer(crypto: _Slow());
    final attachment = await peer.attach();
    attachment.write('a'.codeUnits).ignore();
    await attachment.close();
    await Future<void>.delayed(Duration.zero);
    expect(peer.stream.frames, ['start 80x24', 'data a', 'close']);
  },
  // DEV-14, DEV-29
  'a primitive that throws fails the channel, and is not quoted': () async {
    final crypto = _Slow(), peer = Peer(crypto: crypto);
    final attachment = await peer.attach();
    crypto.broken = true;
    await attachment.write([1]);
    final failure = (await attachment.events.single as CutOff).failure;
    expect(
      [failure.reaction, peer.stream.closedWith, failure.message],
      [Reaction.warn, 4104, 'a primitive threw StateError'],
    );
  },
  // DEV-45
  'an attachment refuses input past 16 MiB whole, and lives on': () async {
    final peer = Peer();
    final attachment = await peer.attach();
    final first = attachment.write('a'.codeUnits);
    await thrownBy<StateError>(() => attachment.write(Uint8List(16 << 20)));
    await first;
    expect(peer.stream.frames, ['start 80x24', 'data a']);
  },
  // DEV-40
  'a renewal that ends after a revocation brings no token back': () async {
    final peer = Peer();
    final renewal = peer.tokens.renew(peer.device.api);
    await peer.tokens.erase();
    await renewal;
    expect(peer.tokens.accessToken, null);
  },
  // DEV-9
  'a grant to attach that names another host is not dialled': () async {
    final peer = Peer();
    final other = id.replaceFirst('0', 'f');
    final failure = await thrownBy<Failure>(() => peer.attach(other));
    expect([failure.reaction, peer.streams.length], [Reaction.report, 0]);
  },
});

/// Asynchronous primitives, of which a later call often finishes sooner.
final class _Slow implements Primitives {
  final _real = Sodium();
  var _calls = 0, broken = false;

  Future<T> _late<T>(T result) => Future.delayed(
    Duration(milliseconds: 6 - 2 * (_calls++ % 4)),
    () => broken ? throw StateError('secret') : result,
  );

  @override
  Future<Uint8List> random(int length) => _late(_real.random(length));

  @override
  Future<Uint8List> sha256(Uint8List data) => _late(_real.sha256(data));

  @override
  Future<Uint8List> hmacSha256(Uint8List key, Uint8List data) =>
      _late(_real.hmacSha256(key, data));

  @override
  Future<Uint8List?> x25519(Uint8List scalar, Uint8List point) =>
      _late(_real.x25519(scalar, point));

  @override
  Future<Uint8List> seal(
    Uint8List k,
    Uint8List n,
    Uint8List ad,
    Uint8List text,
  ) => _late(_real.seal(k, n, ad, text));

  @override
  Future<Uint8List?> open(
    Uint8List k,
    Uint8List n,
    Uint8List ad,
    Uint8List box,
  ) => _late(_real.open(k, n, ad, box));
}

extension on Peer {
  Future<Attachment> attach([String hostId = id]) =>
      device.attach(hostId: hostId, sessionId: id, cols: 80, rows: 24);

  Future<void> closeWith(int code) async {
    final attachment = await attach();
    stream.end(code);
    expect((await attachment.events.single as CutOff).failure.closeCode, code);
  }
}
