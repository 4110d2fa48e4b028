/// The decisions of `resume`, with no I/O and no real time.
library;

import 'dart:convert';
import 'dart:math';

import 'package:bothy_terminal/bothy_terminal.dart';
import 'package:bothy_terminal/src/clock.dart';
import 'package:bothy_terminal/src/resumption.dart';
import 'package:bothy_terminal/src/retry.dart';
import 'package:bothy_terminal/wire.dart';

import 'support/frames.dart';
import 'support/harness.dart';

void main() => run({
  // RES-3
  'input waits for resumed, and stops at the limit': () {
    final d = _Device()
      ..connect()
      ..type('abcde');
    expect(d.send(), <String>[]);
    d.get(resumed(room: 2));
    expect(d.send(), ['data ab']);
    d.get(const Ack(2, 1));
    expect(
      [d.send(), d.status.waiting],
      [
        ['data c'],
        2,
      ],
    );
  },
  // RES-3
  'output past the limit is refused': () async {
    final d = _Device.up()..fill();
    await d.refuses(data('x'));
  },
  // RES-4
  for (final (fault, ack) in const [
    ('more than was sent', Ack(5, 100)),
    ('less than before', Ack(1, 100)),
    ('a lower limit', Ack(2, 97)),
  ])
    'an ack of $fault is refused': () async {
      final d = _Device.up()
        ..type('abcd')
        ..send()
        ..get(const Ack(2, 98));
      await d.refuses(ack);
    },
  // RES-4
  'an ack before resumed holds two zeros': () async {
    final d = _Device()
      ..connect()
      ..get(const Ack(0, 0));
    await d.refuses(const Ack(0, 1));
  },
  // RES-5, RES-6
  'output is acknowledged when it comes, and makes room when it is taken': () {
    final d = _Device.up()..get(data('abc'));
    expect(d.send(), <String>[]);
    expect((d..wait(1)).send(), ['ack 3 ${window - 3}']);
    expect((d..wait(1)).send(), <String>[]);
    d
      ..streams.taken(3)
      ..send();
    expect((d..wait(1)).send(), ['ack 3 $window']);
    expect((d..get(data('x' * 32768))).send(), ['ack 32771 ${window - 32768}']);
  },
  // RES-7
  'resume names the turn and the position': () {
    expect(_Device(opened: false).connect(), 'resume 0 0 $window replay');
    final d = _Device();
    expect(d.connect(), 'resume 1 0 $window');
    d
      ..get(resumed())
      ..get(data('abc'))
      ..cut();
    expect(d.connect(), 'resume 1 3 ${window - 3}');
    d
      ..cut()
      ..connect(resumable: false)
      ..cut();
    expect(d.connect(), 'resume 0 0 ${window - 3} replay');
  },
  // RES-7, RES-14
  'a replay gives a position only when it is whole, and may leave a gap': () {
    final d = _Device(opened: false);
    bool replay() {
      d..get(resumed(turn: 2, output: 90, replay: true));
      final begins = d.get(Frame(FrameType.replayBegin)) as ReplayBegins;
      expect((d.get(data('old')) as Output).replay, true);
      d.streams.taken(3);
      return begins.gap;
    }

    d.connect();
    expect(replay(), false);
    expect((d..cut()).connect(), 'resume 2 0 $window replay');
    expect(replay(), true);
    d.get(Frame(FrameType.replayEnd));
    expect((d.get(data('x')) as Output).replay, false);
    expect((d..cut()).connect(), 'resume 2 91 ${window - 1}');
  },
  // RES-12
  'input goes on from where the host is': () {
    final d = _Device.up()
      ..type('abcd')
      ..send()
      ..get(const Ack(1, 99));
    d
      ..cut()
      ..type('e')
      ..connect()
      ..get(resumed(input: 2));
    expect(
      [d.send(), d.status.hold],
      [
        ['data cde'],
        null,
      ],
    );
  },
  // RES-12, RES-17
  'in another turn, nothing that was ever sent is sent again': () {
    final d = _Device.up()
      ..type('rm ')
      ..send()
      ..cut();
    d
      ..connect()
      ..get(resumed(room: 0))
      ..cut()
      ..type('old');
    d
      ..connect()
      ..get(resumed(turn: 3));
    expect([d.send(), d.status.hold], [<String>[], Hold.inDoubt]);
    expect((d..release(true)).send(), ['data old']);
  },
  // RES-13
  for (final (fault, frame) in [
    ('less input than was acknowledged', resumed(input: 1)),
    ('more input than was sent', resumed(input: 5)),
    ('input in another turn', resumed(turn: 2, input: 2)),
    ('another output position', resumed(input: 2, output: 1)),
  ])
    'a resumed with $fault is refused': () async {
      final d = _Device.up()
        ..type('abcd')
        ..send()
        ..get(const Ack(2, 98));
      await (d
            ..cut()
            ..type('ef')
            ..connect())
          .refuses(frame);
    },
  // RES-15, RES-16
  for (final (seconds, send, frames) in [
    (10, false, ['data abc']),
    (11, true, ['data abc']),
    (11, false, ['data c']),
  ])
    'input that waited $seconds s, with the answer $send, gives $frames': () {
      final d = _Device.up()
        ..type('a')
        ..send()
        ..cut()
        ..type('b');
      expect([d.status.linkUp, d.status.waiting], [false, 2]);
      d
        ..wait(seconds)
        ..connect()
        ..get(resumed());
      expect(d.status.hold, seconds > 10 ? Hold.waited : null);
      if (seconds > 10) expect(d.send(), <String>[]);
      expect(
        (d
              ..release(send)
              ..type('c'))
            .send(),
        frames,
      );
    },
  // RES-16
  'only time without a link counts, and only for input that has not arrived':
      () {
        final d = _Device.up(room: 1)
          ..type('a')
          ..send()
          ..cut()
          ..wait(60);
        d
          ..type('b')
          ..wait(6)
          ..connect()
          ..get(resumed(input: 1, room: 0));
        d
          ..wait(60)
          ..get(const Ack(0, 0))
          ..cut()
          ..wait(3);
        d
          ..connect()
          ..get(const Ack(0, 0))
          ..wait(60)
          ..get(resumed(input: 1, room: 0));
        expect(d.status.hold, null);
        d
          ..cut()
          ..wait(2)
          ..connect()
          ..get(resumed(input: 1, room: 0));
        expect(d.status.hold, Hold.waited);
        d
          ..release(true)
          ..cut()
          ..wait(1)
          ..connect()
          ..get(resumed(input: 1));
        expect(d.send(), ['data b']);
      },
  // RES-16
  'the clock counts sleep, and is not set back': () {
    var wall = DateTime.utc(2030);
    final now = sleepAwareClock(() => wall);
    for (final (hours, total) in [(2, 2), (-5, 2), (1, 3)]) {
      wall = wall.add(Duration(hours: hours));
      expect((now().inMinutes / 60).round(), total);
    }
  },
  // RES-17
  for (final (before, after) in [(false, false), (false, true), (true, false)])
    for (final sent in ['', 'rm '])
      'from resume $before to $after, "$sent" decides the doubt': () {
        final d = _Device()..connect(resumable: before);
        if (before) d.get(resumed());
        d
          ..type(sent)
          ..send()
          ..cut()
          ..type('old')
          ..connect(resumable: after);
        if (after) d.get(resumed(turn: 2));
        expect(d.status.hold, sent.isEmpty ? null : Hold.inDoubt);
        expect(d.send(), [if (sent.isEmpty) 'data old']);
        expect(
          (d
                ..release(false)
                ..type('new'))
              .send(),
          ['data new'],
        );
      },
  // RES-19
  'the link is down after 4 s without an answer, or 14 s without a frame': () {
    final d = _Device()..connect();
    expect(d.downIn, 4);
    expect((d..get(resumed())).downIn, 14);
    expect(
      (d
            ..wait(4)
            ..type('a')
            ..send())
          .downIn,
      4,
    );
    expect(
      (d
            ..wait(3)
            ..type('b')
            ..send())
          .downIn,
      1,
    );
    expect((d..get(const Ack(1, 99))).downIn, 4);
    expect((d..get(const Ack(2, 98))).downIn, 14);
    expect(
      (d
            ..wait(12)
            ..type('c')
            ..send())
          .downIn,
      2,
    );
    expect(
      (d
            ..cut()
            ..connect(resumable: false))
          .downIn,
      null,
    );
  },
  // RES-19
  'a slow link gets longer, until a start is answered quickly': () {
    final d = _Device()
      ..connect()
      ..wait(4)
      ..cut()
      ..connect();
    expect(d.downIn, 14);
    expect(
      (d
            ..wait(5)
            ..get(resumed())
            ..type('a')
            ..send())
          .downIn,
      14,
    );
    expect(
      (d
            ..cut()
            ..connect()
            ..get(resumed())
            ..send())
          .downIn,
      4,
    );
  },
  // RES-20
  'attempts are between 0.25 s and 3 s apart': () {
    final retry = Retry(Random(1));
    final gaps = [
      for (var i = 0; i < 50; i++)
        retry.after(Failure.closed(null), Duration.zero)!.inMilliseconds,
    ];
    expect([gaps.first < 300, gaps.last > 2000], [true, true]);
    expect(gaps.where((gap) => gap < 250 || gap > 3000).toList(), <int>[]);
  },
  // RES-20, DEV-5, DEV-20
  'the reaction decides on the next attempt': () {
    final retry = Retry(Random(1));
    int? after(int code, [String reason = '']) => retry
        .after(Failure.closed(code, reason), const Duration(hours: 1))
        ?.inSeconds;
    expect([1000, 4012, 4100, 4103, 4104, 4000].map(after).nonNulls.length, 0);
    expect(
      [after(4013), after(4102), after(4008, 'retry_after=30')],
      [0, 1, 30],
    );
    expect([4101, 4004, 4101].map(after).toList(), [0, 0, null]);
  },
  // RES-22
  'no body has 12 bytes, and bodies grow with the acks': () {
    final d = _Device.up(room: 1 << 20);
    List<int> sizes(int count) => [
      for (final frame in (d..type('x' * count)).send()) frame.length - 5,
    ];
    expect(sizes(12), [11, 1]);
    expect(sizes(8204), [4096, 4096, 11, 1]);
    d.get(const Ack(8000, 1 << 20));
    expect(sizes(9000), [8000, 1000]);
  },
});

/// A [Resumption] and its time.
final class _Device {
  _Device({bool opened = true}) : streams = Resumption(opened: opened);

  factory _Device.up({int room = 100}) => _Device()
    ..connect()
    ..get(resumed(room: room));

  final Resumption streams;
  var _now = Duration.zero;

  Status get status => streams.status;
  int? get downIn => switch (streams.downAt) {
    final at? => (at - _now).inSeconds,
    null => null,
  };

  void wait(int seconds) => _now += Duration(seconds: seconds);
  void type(String text) => streams.type(ascii.encode(text), _now);
  void cut() => streams.disconnect(_now);
  void release(bool send) => streams.release(_now, send: send);
  Event? get(AnyFrame frame) => streams.receive(frame, _now);
  List<String> send() => streams.send(_now).map(show).toList();

  String? connect({bool resumable = true}) =>
      switch (streams.connect(_now, resumable: resumable)) {
        final frame? => show(frame),
        null => null,
      };

  void fill() {
    while (streams.room > 0) {
      get(data('x' * 4096));
    }
  }

  Future<void> refuses(AnyFrame frame) =>
      thrownBy<FormatException>(() => get(frame));
}
