import 'dart:async';

import 'clock.dart';
import 'failure.dart';

/// Twice the default `open_timeout`.
const _longest = Duration(seconds: 40);

/// RES-20 wants a new attempt every 3 s while nothing answers.
const _shortest = Duration(milliseconds: 2800);

const _noAnswer = Failure(Reaction.reattach, 'no answer came');

/// Bounds each wait of an attempt for the network, and none for the person.
/// A wait that runs out throws a [Failure].
class Patience {
  const Patience();

  /// Waits for a request or a dial, whose answer may still come afterwards.
  Future<T> answer<T>(Future<T> Function() step) => step();

  /// Waits for a message of the handshake.
  Future<T> message<T>(Future<T> Function() step) =>
      step().timeout(_longest, onTimeout: () => throw _noAnswer);

  /// Throws if the attempt is no longer wanted.
  void check() {}
}

/// Patience for attaching again. It is short, so that a dead link is tried
/// often, and grows when the link proves to be slow.
final class ShortPatience implements Patience {
  ShortPatience(this._now);

  final Clock _now;

  /// The first attempt is an open, or what the person asked for: it can wait.
  var _answer = _longest, _message = _longest;
  var _slowest = Duration.zero;
  var _outage = 0, _cancelled = false;

  void beginAttempt() => _slowest = Duration.zero;

  /// Takes the measure of the link from the attempt that has just ended.
  void settle() {
    _answer = _message = _twice(_slowest);
    _outage++;
  }

  void cancel() => _cancelled = true;

  @override
  void check() {
    if (_cancelled) throw const Failure(Reaction.stop, 'the device has left');
  }

  @override
  Future<T> answer<T>(Future<T> Function() step) async {
    check();
    final outage = _outage, began = _now();
    return step()
        .then((answer) {
          // An answer that comes too late still tells how long to wait.
          if (outage == _outage) {
            final needed = _twice(_measure(began));
            if (needed > _answer) _answer = needed;
          }
          return answer;
        })
        .timeout(_answer, onTimeout: () => throw _noAnswer);
  }

  @override
  Future<T> message<T>(Future<T> Function() step) async {
    check();
    final began = _now();
    final message = await step().timeout(
      _message,
      onTimeout: () {
        // The stream is closed now, so no late message can tell.
        _message = _twice(_message);
        throw _noAnswer;
      },
    );
    _measure(began);
    return message;
  }

  Duration _measure(Duration began) {
    final took = _now() - began;
    if (took > _slowest) _slowest = took;
    return took;
  }

  static Duration _twice(Duration time) => Duration(
    microseconds: (time * 2).inMicroseconds.clamp(
      _shortest.inMicroseconds,
      _longest.inMicroseconds,
    ),
  );
}
