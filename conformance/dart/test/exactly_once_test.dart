/// Random cuts, stalls and black holes between a [Resumption] and a model of
/// the host. Set SEED to run another story.
library;

import 'dart:collection';
import 'dart:math';
import 'dart:typed_data';

import 'package:bothy_terminal/bothy_terminal.dart';
import 'package:bothy_terminal/src/resumption.dart';
import 'package:bothy_terminal/wire.dart';

import 'support/harness.dart';

final _seed = int.tryParse(Platform.environment['SEED'] ?? '');

// RES-3, RES-4, RES-5, RES-7, RES-12, RES-14, RES-22
void main() => run({
  for (final seed in _seed == null ? Iterable<int>.generate(20) : [_seed!])
    'each byte arrives exactly once, seed $seed': _Story(Random(seed)).play,
});

const _hostWindow = 20000;

/// Both streams are numbered: a byte tells its position, modulo a prime.
Uint8List _bytes(int from, int count) =>
    Uint8List.fromList([for (var i = from; i < from + count; i++) i % 251]);

int _check(List<int> bytes, int from, String stream) {
  for (final (i, byte) in bytes.indexed) {
    if (byte != (from + i) % 251) throw StateError('$stream at ${from + i}');
  }
  return from + bytes.length;
}

final class _Story {
  _Story(this._random);

  final Random _random;
  final _device = Resumption(opened: true);
  final _unread = Queue<Uint8List>();
  var _now = Duration.zero;
  var _typed = 0, _arrived = 0, _consumed = 0, _printed = 0, _shown = 0;
  var _cuts = 0;

  /// The device's channel and the host's. After a cut, the host goes on taking
  /// input from the old one until it has the next `resume` (RES-9).
  _Wire? _near, _far;

  void play() {
    final calm = [_connect, _toHost, _toDevice, _hostSends, _consume, _read];
    final wild = [...calm, ...calm, _toHost, _toDevice, _type, _print];
    for (var i = 0; i < 4000; i++) {
      _step(
        _random.nextInt(80) == 0 ? _cut : wild[_random.nextInt(wild.length)],
      );
    }
    for (
      var i = 0;
      _consumed < _typed || _shown < _printed || _device.kept > 0;
      i++
    ) {
      expect(i < 100000, true, 'the streams are stuck');
      _step(calm[i % calm.length]);
    }
    expect([_consumed, _shown, _cuts > 20], [_typed, _printed, true]);
  }

  void _step(void Function() action) {
    _now += Duration(milliseconds: _random.nextInt(60));
    action();
    if (_device.downAt case final at? when at <= _now) _cut();
    if (_device.status.hold case final hold?) {
      expect(hold, Hold.waited);
      _device.release(_now, send: true);
    }
    _near?.up.addAll(_device.send(_now));
  }

  int _size() => 1 + _random.nextInt([15, 15, 3000, 12000][_random.nextInt(4)]);

  void _type() {
    final count = _size();
    _device.type(_bytes(_typed, count), _now);
    _typed += count;
  }

  void _print() => _printed += 3 * _size();

  void _consume() => _consumed = min(_arrived, _consumed + 4 * _size());

  /// The reader rests for a quarter of the time, so that the window fills.
  void _read() {
    while (_unread.isNotEmpty && _now.inSeconds % 40 >= 10) {
      _device.taken(_unread.first.length);
      _shown = _check(_unread.removeFirst(), _shown, 'output');
    }
  }

  void _connect() {
    if (_near != null) return;
    _near = _Wire()
      ..blackHole = _random.nextInt(10) == 0
      ..up.add(_device.connect(_now, resumable: true)!);
  }

  void _cut() {
    if (_near == null) return;
    _device.disconnect(_now);
    _near = null;
    _cuts++;
  }

  void _toDevice() {
    final wire = _near;
    if (wire == null || wire.blackHole) return;
    for (var n = _random.nextInt(6); n > 0 && wire.down.isNotEmpty; n--) {
      if (_device.receive(wire.down.removeFirst(), _now) case Output(
        :final bytes,
      )) {
        _unread.add(bytes);
      }
    }
    final unread = _unread.fold(0, (sum, bytes) => sum + bytes.length);
    expect(unread <= window, true, 'the device keeps $unread bytes');
  }

  void _toHost() {
    final wire = _random.nextBool() ? _near : _far;
    for (
      var n = _random.nextInt(9);
      wire != null && n > 0 && wire.up.isNotEmpty;
      n--
    ) {
      switch (wire.up.removeFirst()) {
        case Resume(:final turn, :final output, :final room, :final replay):
          expect([turn, replay, output <= _printed], [1, false, true]);
          _far = wire
            ..position = output
            ..limit = room
            ..givenLimit = _room
            ..down.add(Resumed(1, output, _room, _arrived, replay: false));
        case Ack(:final received, :final room):
          expect(
            [received <= wire.sent, received + room >= wire.limit],
            [true, true],
          );
          wire.limit = received + room;
        case Frame(:final body):
          wire.received += body.length;
          expect(
            [wire.received <= wire.givenLimit, body.length != 12],
            [true, true],
          );
          _arrived = _check(body, _arrived, 'input');
      }
    }
  }

  int get _room => _hostWindow - (_arrived - _consumed);

  void _hostSends() {
    final wire = _far;
    if (wire == null || wire.down.length > 8) return;
    wire
      ..givenLimit = wire.received + _room
      ..down.add(Ack(wire.received, _room));
    final count = [
      _printed - wire.position,
      wire.limit - wire.sent,
      5 * _size(),
    ].reduce(min);
    if (count == 0) return;
    wire
      ..down.add(Frame(FrameType.data, _bytes(wire.position, count)))
      ..position += count
      ..sent += count;
  }
}

/// The frames on their way in one channel, and the host's counts for it.
final class _Wire {
  final up = Queue<AnyFrame>(), down = Queue<AnyFrame>();

  /// Whether the host's frames vanish.
  var blackHole = false;
  var position = 0, sent = 0, limit = 0, received = 0, givenLimit = 0;
}
