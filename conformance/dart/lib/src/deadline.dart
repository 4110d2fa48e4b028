import 'dart:async';
import 'dart:math';

import 'api.dart';
import 'clock.dart';

const _warnMs = 5 * 60 * 1000;
const _askEvery = Duration(minutes: 1);

/// When and why an attached session ends if nothing more happens.
final class Deadline {
  const Deadline._(this.left, this.reason, this._untilWarning);

  final Duration left;

  /// A close reason such as `idle_timeout`, as the server wrote it.
  final String reason;
  final Duration _untilWarning;

  /// Whether the person has to be warned now, apart from the output (LIM-10).
  bool get warn => _untilWarning <= Duration.zero;
}

/// Gets the deadline after each request for it, about once a minute, and when
/// `warn` or `reason` changes. A server without `limits` gives none.
typedef OnDeadline = void Function(Deadline? deadline);

/// What a device uses of the server's answer (LIM-8).
typedef Terms = ({
  int latestMs,
  String latestReason,
  int idleMs,
  bool outputCounts,
});

/// LIM-9, LIM-10. The numbers are the milliseconds that have passed.
Deadline reckon(Terms terms, int sinceAnswer, int sinceInput, int sinceOutput) {
  final quiet = terms.outputCounts ? min(sinceInput, sinceOutput) : sinceInput;
  final latest = terms.latestMs - sinceAnswer, idle = terms.idleMs - quiet;
  final (left, reason, notice) = latest <= idle
      ? (latest, terms.latestReason, _warnMs)
      : (idle, 'idle_timeout', min(_warnMs, terms.idleMs ~/ 2));
  return Deadline._(
    Duration(milliseconds: max(0, left)),
    reason,
    Duration(milliseconds: left - notice),
  );
}

/// Keeps a session's deadline, from the server's answers and its activity.
final class DeadlineWatch {
  DeadlineWatch(this._api, this._clock, this._tell);

  final Api _api;
  final Clock _clock;
  final OnDeadline _tell;
  var _answerAt = 0, _inputAt = 0, _outputAt = 0, _requests = 0;
  var _stopped = false;
  Terms? _terms;
  Deadline? _told;
  Timer? _askTimer, _warnTimer;

  int get _now => _clock().inMilliseconds;

  Deadline? get deadline {
    final terms = _terms, now = _now;
    if (terms == null) return null;
    return reckon(terms, now - _answerAt, now - _inputAt, now - _outputAt);
  }

  /// An attach and a resize count as input.
  void active({bool output = false}) {
    output ? _outputAt = _now : _inputAt = _now;
    if (_changed) _report();
  }

  /// Asks now, and then once a minute. If that fails, the last answer stays.
  Future<void> ask(String sessionId) async {
    if (_stopped) return;
    final request = ++_requests;
    _askTimer?.cancel();
    _askTimer = Timer(_askEvery, () => ask(sessionId));
    final answer = await _api
        .call('GET', '/terminal/sessions/$sessionId?with=limits')
        .catchError((Object _) => null);
    // An old answer could overtake a newer one.
    if (_stopped || request != _requests) return;
    if (answer case {
      'deadline': {
        'latest_in_ms': final int latestMs,
        'latest_reason': final String latestReason,
        'limits': {
          'idle_timeout_ms': final int idleMs,
          'output_counts': final bool outputCounts,
        },
      },
    }) {
      _answerAt = _now;
      _terms = (
        latestMs: latestMs,
        latestReason: latestReason,
        idleMs: idleMs,
        outputCounts: outputCounts,
      );
    } else if (answer is Map && !answer.containsKey('deadline')) {
      _terms = null;
    }
    if (_terms != null || _told != null) _report();
  }

  void stop() {
    _stopped = true;
    _terms = _told = null;
    _askTimer?.cancel();
    _warnTimer?.cancel();
  }

  bool get _changed {
    final now = deadline;
    return (now?.warn, now?.reason) != (_told?.warn, _told?.reason);
  }

  // The app's code runs outside the session's own steps.
  void _report() {
    final told = _told = deadline;
    _awaitWarning();
    scheduleMicrotask(() => _stopped ? null : _tell(told));
  }

  /// Activity only puts the warning off, so the timer is set anew when it
  /// fires, and not for each key.
  void _awaitWarning() {
    _warnTimer?.cancel();
    final wait = deadline?._untilWarning;
    if (wait == null || _told!.warn) return;
    _warnTimer = Timer(
      wait < _askEvery ? wait : _askEvery,
      () => _changed ? _report() : _awaitWarning(),
    );
  }
}
