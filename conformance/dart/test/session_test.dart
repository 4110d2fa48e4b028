/// A [Session] against the peer in memory, on a clock that the test moves.
library;

import 'dart:async';
import 'dart:convert';
import 'dart:typed_data';

import 'package:bothy_terminal/bothy_terminal.dart';
import 'package:bothy_terminal/src/resumption.dart' show window;
import 'package:bothy_terminal/wire.dart';

import 'support/fake_time.dart';
import 'support/frames.dart';
import 'support/harness.dart';
import 'support/peer.dart';

final _tests = <String, Future<void> Function(_App)>{
  // EXT-1, RES-2, TRM-1, DEV-13
  'only facts travel, between resume and start': (app) async {
    await app.open({'TERM': 'vt100', 'SECRET': 'x', 'LANG': 'a\nTERM=b'});
    expect(app.peer.offer, 'resume,screen,terminal');
    expect(app.stream.frames, [
      'resume 1 0 $window',
      'terminal TERM=vt100\n',
      'start 80x24',
    ]);
  },
  // LIM-9, LIM-10
  'a warning comes in time, goes with input, and follows the server':
      (app) async {
        Map<String, Object> limits(int idleMs) => {
          'deadline': {
            'latest_in_ms': 3600000,
            'latest_reason': 'max_duration',
            'limits': {'idle_timeout_ms': idleMs, 'output_counts': false},
          },
        };
        String? told;
        app.peer.facts = limits(6000);
        app.onDeadline = (d) =>
            told = d == null ? null : '${d.reason} ${d.warn}';
        await app.up();
        for (final act in [
          () => app.type('x'),
          () => app.session.resize(9, 9),
        ]) {
          expect(told, 'idle_timeout false');
          await app.time.pass(2.5);
          await app.get(data('output does not count'));
          expect(told, 'idle_timeout true');
          act();
          await app.get(const Ack(1, 100));
          await app.time.pass(1);
        }
        for (final (facts, want) in [
          (limits(7200000), 'max_duration false'),
          ({'deadline': 'soon'}, 'max_duration false'),
          (<String, Object>{}, null),
        ]) {
          app.peer.facts = facts;
          await app.session.refreshDeadline();
          await app.time.pass();
          expect(told, want);
        }
      },
  // EXT-7
  'a frame of an extension that is not in force is refused': (app) async {
    app.peer.speaks = {};
    await app.open({'TERM': 'vt100'});
    await app.get(const Ack(0, 0));
    expect(
      [app.stream.frames, app.stream.closedWith],
      [
        ['start 80x24'],
        4104,
      ],
    );
    expect(app.events, ['cut off: warn']);
  },
  // RES-13, DEV-14
  'a resumed that cannot be true ends the session': (app) async {
    await app.open();
    await app.get(resumed(input: 1));
    expect(
      [app.stream.closedWith, app.events],
      [
        4104,
        ['cut off: warn'],
      ],
    );
  },
  // RES-5, RES-6, RES-14
  'a paused listener gives no room, and misses nothing after a cut':
      (app) async {
        await app.up();
        app.listener.pause();
        await app.get(data('abc'));
        await app.time.pass(1);
        expect(app.stream.frames.last, 'ack 3 ${window - 3}');
        await app.cut();
        expect(app.stream.frames.first, 'resume 1 3 ${window - 3}');
        await app.get(resumed(output: 3));
        expect(
          [app.events, app.links],
          [
            <String>[],
            [true, false, true],
          ],
        );
        app.listener.resume();
        await app.time.pass(1);
        expect(
          [app.events, app.stream.frames.last],
          [
            ['abc'],
            'ack 0 $window',
          ],
        );
      },
  // RES-6, DEV-13
  'a resize passes stuck input, and the next start has its size': (app) async {
    await app.up(room: 0);
    await app.type('a');
    app.session.resize(100, 30);
    await app.time.pass();
    expect(app.stream.frames.last, 'resize 100x30');
    await app.cut();
    expect(app.stream.frames.last, 'start 100x30');
  },
  // RES-15
  'writes wait past 2 MiB, and are refused past 16 MiB': (app) async {
    await app.up(room: 0);
    await app.session.write(Uint8List(2 << 20));
    var taken = false;
    unawaited(app.session.write([0]).then((_) => taken = true));
    await thrownBy<StateError>(() => app.session.write(Uint8List(14 << 20)));
    await app.get(const Ack(0, 1));
    expect([taken, app.session.status.waiting], [false, 2 << 20]);
    await app.get(const Ack(1, 0));
    expect(taken, true);
  },
  // RES-16
  'a frame from before a sleep does not let old input out': (app) async {
    await app.up(room: 0);
    await app.type('a');
    app.time.sleep(3600);
    await app.get(const Ack(0, 100));
    await app.get(resumed());
    expect(app.session.status.hold, Hold.waited);
    expect(app.peer.streams.map((s) => s.frames.length).toList(), [2, 2]);
    app.session.release(send: true);
    await app.time.pass();
    expect(app.stream.frames.last, 'data a');
  },
  // RES-17, DEV-21
  'a host without resume gets no input twice, and none in doubt': (app) async {
    app.peer.speaks = {};
    await app.open();
    await app.type('x' * (2 * window));
    await app.time.pass(60);
    expect([app.session.status.waiting, app.peer.streams.length], [0, 1]);
    await app.cut();
    await app.type('old');
    expect(
      [app.session.status.hold, app.stream.frames],
      [
        Hold.inDoubt,
        ['start 80x24'],
      ],
    );
    app.session.release(send: false);
    await app.type('new');
    await app.session.detach();
    await app.time.pass();
    expect(app.stream.frames, ['start 80x24', 'data new']);
  },
  'without resume, a paused listener stops the reading': (app) async {
    app.peer.speaks = {};
    await app.open();
    app.listener.pause();
    for (var i = 0; i < 100; i++) {
      await app.get(data('x' * 32768));
    }
    expect(app.stream.reads < 10, true, '${app.stream.reads} reads');
    app.listener.resume();
    await app.time.pass();
    expect(app.events.length, 100);
  },
  // RES-19, RES-20
  'a black hole shows, is tried every 3 s, and ends with the network':
      (app) async {
        await app.up();
        app.peer.delay = null;
        final why = app.session.statusChanges.first.then(
          (_) => '${app.session.lastFailure}',
        );
        await app.type('a');
        await app.time.pass(3);
        expect(app.links, [true]);
        await app.time.pass(2);
        expect(
          [app.links, app.stream.closedWith],
          [
            [true, false],
            1000,
          ],
        );
        expect(await why, 'the host has fallen silent');
        app.peer.calls.clear();
        await app.time.pass(300);
        expect(app.peer.calls.length >= 100, true, '${app.peer.calls.length}');
        app.peer.delay = Duration.zero;
        await app.time.pass(3);
        expect(app.peer.streams.length, 2);
      },
  // RES-20
  'a link that has become slow is waited for': (app) async {
    await app.up();
    app.peer.delay = const Duration(seconds: 7);
    await app.cut();
    while (app.peer.streams.length == 1 || app.stream.frames.isEmpty) {
      expect(app.time.now().inSeconds < 120, true, 'it never gets through');
      await app.time.pass(1);
    }
    final earlier = app.peer.streams.skip(1).where((s) => s != app.stream);
    expect(earlier.map((s) => s.closedWith).toSet().toList(), [1000]);
  },
  // RES-20, DEV-4
  'a renewal that outlasts its attempt is not lost or repeated': (app) async {
    await app.up();
    app.peer.delay = const Duration(seconds: 7);
    await app.cut(4004);
    await app.time.pass(7);
    expect(
      [app.peer.tokens.accessToken, app.peer.calls],
      [
        'b',
        ['sessions', 'refresh', 'attach'],
      ],
    );
  },
  // RES-20, AUZ-13
  'the person is not asked while the host is away, and may take their time':
      (app) async {
        await app.up();
        app.peer
          ..refusals['attach'] = (401, 'step_up_required')
          ..facts = {'connected': false};
        await app.cut();
        await app.time.pass(60);
        expect(
          [app.key.prompts, app.session.lastFailure?.problem],
          [0, 'host_unavailable'],
        );
        app.peer.facts = {};
        await app.time.pass(60);
        app.peer.refusals.clear();
        app.key.answer.complete(Uint8List(64));
        await app.time.pass();
        expect([app.key.prompts, app.peer.streams.length], [1, 2]);
      },
  // RES-20
  'a step-up that the person cancels ends the attempts': (app) async {
    await app.up();
    await app.cut(4101);
    app.key.answer.completeError(Exception('cancelled'));
    await app.time.pass(60);
    expect(app.events, ['Exception: cancelled', 'cut off: report']);
  },
  // RES-20, DEV-19, DEV-20
  'a replaced session is not taken back': (app) async {
    await app.up();
    await app.cut(4103);
    await app.time.pass(60);
    expect(
      [app.events, app.peer.calls],
      [
        ['cut off: replaced'],
        ['sessions'],
      ],
    );
    await thrownBy<StateError>(() => app.session.write([1]));
  },
  // DEV-4
  'an open that is refused is not repeated': (app) async {
    app.peer.refusals['sessions'] = (409, 'host_unavailable');
    final failure = thrownBy<Failure>(app.open);
    await app.time.pass(60);
    expect((await failure).problem, 'host_unavailable');
    expect(app.peer.calls, ['sessions']);
  },
  // RES-23
  'cancelling the events sends detach': (app) async {
    await app.up();
    await app.listener.cancel();
    await app.time.pass();
    expect([app.stream.frames.last, app.stream.closedWith], ['detach', 1000]);
  },
  'detaching ends an attempt that is under way': (app) async {
    await app.up();
    app.peer.delay = const Duration(seconds: 2);
    await app.cut();
    await app.session.detach();
    await app.time.pass(60);
    expect(
      [app.events, app.peer.calls.length, app.peer.streams.length],
      [
        ['left'],
        2,
        1,
      ],
    );
  },
  // RES-26
  'exit is answered with close': (app) async {
    await app.up();
    await app.get(Frame.exit(3));
    expect([app.stream.frames.last, app.stream.closedWith], ['close', 1000]);
    expect(app.events, ['exit 3']);
  },
  // RES-27
  for (final (what, confirmed, asks, act)
      in <(String, bool, bool, void Function(Peer))>[
        ('exit', true, false, (p) => p.stream.output(Frame.exit(1))),
        ('4100', true, false, (p) => p.stream.end(4100)),
        ('silence and the route', true, true, (p) {}),
        (
          'a closed session',
          true,
          true,
          (p) => p.refusals['close'] = (409, 'invalid_state_transition'),
        ),
        (
          '1000 and a refusal',
          false,
          true,
          (p) => p
            ..stream.end(1000)
            ..refusals['close'] = (404, 'not_found'),
        ),
        ('a black hole', false, true, (p) => p.delay = null),
        ('closing the transport', false, true, (p) => p.closed = true),
      ])
    'after $what, close is confirmed: $confirmed': (app) async {
      await app.up();
      bool? result;
      unawaited(app.session.close().then((yes) => result = yes));
      act(app.peer);
      await app.time.pass(10);
      expect([result, app.peer.calls.contains('close')], [confirmed, asks]);
      expect(
        [app.stream.frames.skip(2).toList(), app.events.length],
        [
          ['close'],
          1,
        ],
      );
    },
  // RES-27
  'with no link, close calls the route until it answers': (app) async {
    await app.up();
    app.peer.delay = null;
    await app.cut();
    final closed = app.session.close();
    await app.time.pass(1);
    app.peer.delay = Duration.zero;
    await app.time.pass(9);
    expect(await closed, true);
    expect(app.peer.calls, ['sessions', 'attach', 'close', 'close']);
  },
};

void main() => run({
  for (final MapEntry(key: name, value: test) in _tests.entries)
    name: () {
      final app = _App();
      return app.time.run(() async {
        await test(app);
        await app._session?.detach();
        await app.time.pass(60);
        expect(app.time.timers, 0, 'a timer outlives the session');
      });
    },
});

final class _App {
  final time = FakeTime();
  late final key = _Prompt();
  late final peer = Peer(clock: time.now, stepUpKey: key);
  final events = <String>[], links = <bool>[];
  late final StreamSubscription<Event> listener;
  Session? _session;
  OnDeadline? onDeadline;

  Session get session => _session!;
  PeerStream get stream => peer.stream;

  Future<void> open([Map<String, String> terminal = const {}]) async {
    _session = await peer.device.openSession(
      hostId: id,
      profile: 'shell',
      cols: 80,
      rows: 24,
      terminal: terminal,
      onDeadline: onDeadline,
    );
    listener = session.events.listen(
      (event) => events.add(switch (event) {
        Output(:final bytes) => ascii.decode(bytes),
        ReplayBegins() => 'replay',
        Exited(:final code) => 'exit $code',
        CutOff(:final failure) => 'cut off: ${failure.reaction.name}',
        Left() => 'left',
      }),
      onError: (Object error) => events.add('$error'),
    );
    session.statusChanges.map((s) => s.linkUp).distinct().listen(links.add);
    await time.pass();
  }

  Future<void> up({int room = 100}) async {
    await open();
    await get(resumed(room: room));
    await time.pass(1);
  }

  Future<void> get(AnyFrame frame) {
    stream.output(frame);
    return time.pass();
  }

  Future<void> type(String text) => session.write(ascii.encode(text));

  Future<void> cut([int? code]) {
    stream.end(code);
    return time.pass();
  }
}

/// A step-up key that asks the person.
final class _Prompt implements Signer {
  final answer = Completer<Uint8List>();
  var prompts = 0;

  @override
  String get algorithm => 'EdDSA';

  @override
  Map<String, String> get jwk => {};

  @override
  Future<Uint8List> sign(Uint8List message) {
    prompts++;
    return answer.future;
  }
}
