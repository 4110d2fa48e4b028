import 'dart:math';

import 'failure.dart';

// RES-20 allows five attempts in a second, and wants one every 3 s.
const _shortestGap = Duration(milliseconds: 250);
const _longestGap = Duration(milliseconds: 2500);
const _hostAway = Duration(seconds: 1);

/// Credentials that are refused this often in a row will not get better.
const _maxRefusals = 3;

/// Decides whether and when to attach again (RES-20). Times are passed in.
final class Retry {
  Retry(this._random);

  final Random _random;
  var _began = Duration.zero, _gap = _shortestGap;
  var _refusals = 0;

  void attempt(Duration now) => _began = now;

  /// The link is up.
  void reset() {
    _gap = _shortestGap;
    _refusals = 0;
  }

  /// The time from [now] to the next attempt, or null if there is to be none.
  Duration? after(Failure failure, Duration now) {
    final pause = switch (failure.reaction) {
      Reaction.reattach => Duration.zero,
      Reaction.reattachLater => _hostAway,
      Reaction.wait => failure.retryAfter ?? _longestGap,
      // DEV-5
      Reaction.refresh ||
      Reaction.stepUp => ++_refusals < _maxRefusals ? Duration.zero : null,
      _ => null,
    };
    if (pause == null) return null;
    // Devices that lost one server together should not come back together.
    final backOff = _began + _gap * (1 + _random.nextDouble() / 6) - now;
    _gap = _gap * 2 < _longestGap ? _gap * 2 : _longestGap;
    return backOff > pause ? backOff : pause;
  }
}
