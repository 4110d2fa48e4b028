/// The library's own promises, against the responder in memory.
library;

import 'dart:async';
import 'dart:typed_data';

import 'package:bothy_terminal/bothy_terminal.dart';
import 'package:bothy_terminal/wire.dart';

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
    await thrownBy<StateError>(() => attachment.write([1]));
    expect(
      [peer.stream.frames, peer.stream.closedWith],
      [
        ['start 80x24'],
        1000,
      ],
    );
  },
  // DEV-9
  'a grant to attach that names another host is not dialled': () async {
    final peer = Peer();
    final other = id.replaceFirst('0', 'f');
    final failure = await thrownBy<Failure>(() => peer.attach(other));
    expect([failure.reaction, peer.streams.length], [Reaction.report, 0]);
  },
});

extension on Peer {
  Future<Attachment> attach([String hostId = id]) =>
      device.attach(hostId: hostId, sessionId: id, cols: 80, rows: 24);

  Future<void> closeWith(int code) async {
    final attachment = await attach();
    stream.end(code);
    expect((await attachment.events.single as CutOff).failure.closeCode, code);
  }
}
