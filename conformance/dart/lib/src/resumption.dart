import 'dart:math';

import 'event.dart';
import 'extension_frame.dart';
import 'frame.dart';
import 'input_queue.dart';
import 'status.dart';

// From the specification.
const _longestWait = Duration(seconds: 10); // RES-16
const _slowStart = Duration(seconds: 2); // RES-19
const _ackAtOnce = 32 << 10; // RES-5
const _smallBody = 4 << 10;

// Chosen within its bounds.
const _answerSilence = Duration(seconds: 4);
const _idleSilence = Duration(seconds: 14);
const _ackDelay = Duration(milliseconds: 50);

/// How much output may be on its way or unread. Ctrl-C has to wait for it.
const window = 128 << 10;

/// The device's decisions about both streams of one session, across channels.
/// It does no I/O, and every time is passed in.
final class Resumption {
  // RES-7. A command's input is not typed, and never held (EXE-12).
  Resumption({required bool opened, bool typed = true})
    : _typed = typed,
      _turn = opened ? 1 : 0,
      _output = opened ? 0 : null;

  final bool _typed;
  final _input = InputQueue();
  int _turn;
  int? _output;
  var _unread = 0;
  var _hadOutput = false, _sentInput = false, _slow = false;

  /// The input position after the last acknowledged byte.
  var _acknowledged = 0;
  var _hostSeen = Duration.zero;
  Hold? _hold;
  _Channel? _channel;
  var _lastResumable = true;

  Status get status => Status(
    linkUp: _linkUp,
    resumable: _lastResumable,
    waiting: _linkUp ? _input.unsent : kept,
    hold: _hold,
  );

  /// The bytes of input in memory.
  int get kept => _input.unsent + _input.unacknowledged;

  /// Whether all input has left on this channel.
  bool get drained => _input.unsent == 0;

  /// For how much more output there is room.
  int get room => max(0, window - _unread);

  bool get _linkUp => _channel?.answered ?? false;

  void type(List<int> bytes, Duration now) => _input.add(bytes, now);

  /// The reader has taken [count] bytes of output.
  void taken(int count) => _unread -= count;

  /// Answers a hold. Nothing is on its way then, so all that waits is unsent.
  void release(Duration now, {required bool send}) {
    if (_hold == null) return;
    _hold = null;
    send ? _input.renew(now) : _input.dropUnsent();
  }

  /// A channel begins. Returns its first frame, if `resume` is in force.
  Resume? connect(Duration now, {required bool resumable}) {
    final channel = _channel = _Channel(now, resumable, room);
    // RES-17
    if (_sentInput && !(resumable && _lastResumable)) _doubt();
    _lastResumable = resumable;
    if (resumable) {
      return Resume(_turn, _output ?? 0, room, replay: _output == null);
    }
    _turn = 0;
    _output = null;
    _answered(channel, now);
    _begin(channel, window);
    return null;
  }

  void disconnect(Duration now) {
    final channel = _channel!;
    _channel = null;
    if (!channel.resumable) _hostSeen = now;
    if (!channel.answered) _slow = now - channel.askedAt > _slowStart;
  }

  /// Without `resume`, input counts as acknowledged once the socket takes it.
  void flushed(int count) {
    _input.acknowledge(count);
    _channel!.limit += count;
  }

  /// Takes a frame that is in order, and returns what to deliver. It throws a
  /// [FormatException] to refuse the frame.
  Event? receive(AnyFrame frame, Duration now) {
    final channel = _channel!;
    if (!channel.answered) {
      _slow = now - channel.askedAt > _slowStart;
      _answered(channel, now);
    }
    _hostSeen = channel.heardAt = now;
    switch (frame) {
      case Resumed():
        _resumed(channel, frame);
      case Ack():
        _ack(channel, frame);
      case Frame(type: FrameType.data, :final body):
        _count(channel, body.length);
        return Output(body, replay: channel.replaying);
      case Frame(type: FrameType.replayBegin):
        channel.replaying = true;
        return ReplayBegins(gap: _hadOutput); // RES-14
      case Frame(type: FrameType.replayEnd):
        channel.replaying = false;
        _output = channel.outputAfterReplay;
      case Frame(type: FrameType.exit):
        return Exited(frame.exitCode);
    }
    return null;
  }

  /// The frames to send now.
  List<AnyFrame> send(Duration now) {
    final channel = _channel;
    if (channel == null || !channel.flowing) return const [];
    final frames = <AnyFrame>[?_dueAck(channel, now)];
    while (_hold == null) {
      var count = min(_input.unsent, channel.limit - channel.sent); // RES-3
      count = min(count, channel.lastAcknowledged.clamp(_smallBody, maxData));
      if (count == 0) break;
      if (count == ackSizedBody) count--;
      if (_input.unacknowledged == 0) channel.askedAt = now;
      channel.sent += count;
      _sentInput = true;
      frames.add(Frame(FrameType.data, _input.send(count)));
    }
    return frames;
  }

  /// When [send] next has an `ack` to give.
  Duration? get ackAt => _channel?.ackAt;

  /// When the link counts as down, unless a frame comes (RES-19).
  Duration? get downAt {
    final channel = _channel;
    if (channel == null || !channel.resumable) return null;
    final idle = channel.heardAt + _idleSilence;
    final asking =
        !channel.answered || channel.flowing && _input.unacknowledged > 0;
    if (_slow || !asking) return idle;
    final since = channel.askedAt > channel.heardAt
        ? channel.askedAt
        : channel.heardAt;
    return since + _answerSilence < idle ? since + _answerSilence : idle;
  }

  void _answered(_Channel channel, Duration now) {
    channel.answered = true;
    _input.addOutage(_hostSeen, now);
  }

  void _doubt() {
    _hold = Hold.inDoubt;
    _sentInput = false;
    _input.dropSent();
  }

  void _begin(_Channel channel, int limit) {
    channel
      ..flowing = true
      ..limit = limit;
    // RES-16
    if (_typed && _input.waited > _longestWait) _hold ??= Hold.waited;
  }

  void _resumed(_Channel channel, Resumed frame) {
    final continues = frame.turn == _turn;
    final arrived = frame.input - _acknowledged;
    // RES-13
    _require(
      continues
          ? arrived >= 0 && arrived <= _input.unacknowledged
          : frame.input == 0,
      'the host names an input position that cannot be',
    );
    _require(
      frame.replay || frame.output == (_output ?? 0),
      'the host goes on from another output position',
    );
    // RES-12, RES-17
    if (continues) {
      _input
        ..acknowledge(arrived)
        ..rewind();
    } else if (_turn != 0) {
      _doubt();
    }
    _turn = frame.turn;
    _acknowledged = frame.input;
    _output = frame.replay ? null : frame.output;
    channel.outputAfterReplay = frame.output;
    _begin(channel, frame.room);
  }

  // RES-4
  void _ack(_Channel channel, Ack frame) {
    final limit = frame.received + frame.room;
    if (!channel.flowing) {
      return _require(limit == 0, 'an ack before resumed is not zero');
    }
    final count = frame.received - (channel.sent - _input.unacknowledged);
    _require(
      count >= 0 && frame.received <= channel.sent && limit >= channel.limit,
      'an ack cannot be true',
    );
    _input.acknowledge(count);
    _acknowledged += count;
    channel
      ..lastAcknowledged = count
      ..limit = limit;
  }

  void _count(_Channel channel, int count) {
    channel.received += count;
    // RES-3
    _require(
      !channel.resumable || channel.received <= channel.givenLimit,
      'the host sent more than there is room for',
    );
    _unread += count;
    _hadOutput = true;
    if (_output case final position?) _output = position + count;
  }

  // RES-5
  Ack? _dueAck(_Channel channel, Duration now) {
    final news = max(
      channel.received - channel.givenReceived,
      channel.received + room - channel.givenLimit,
    );
    if (!channel.resumable || news == 0) return null;
    final due = channel.ackAt ??= now + _ackDelay;
    if (now < due && news < _ackAtOnce) return null;
    channel
      ..ackAt = null
      ..givenReceived = channel.received
      ..givenLimit = channel.received + room;
    return Ack(channel.received, room);
  }
}

/// What ends with a channel.
final class _Channel {
  _Channel(Duration now, this.resumable, this.givenLimit)
    : askedAt = now,
      heardAt = now;

  final bool resumable;

  /// Whether a frame has come, and whether input may go.
  var answered = false, flowing = false;
  var replaying = false;
  int? outputAfterReplay;

  /// The count of input, and what the host has said about it.
  var sent = 0, limit = 0, lastAcknowledged = 0;

  /// The count of output, and what the device has said about it.
  int received = 0, givenReceived = 0, givenLimit;

  /// When `start` left, or input after a time with none unacknowledged.
  Duration askedAt;
  Duration heardAt;
  Duration? ackAt;
}

void _require(bool holds, String fault) {
  if (!holds) throw FormatException(fault);
}
