import 'dart:async';

import 'clock.dart';
import 'failure.dart';
import 'patience.dart';

// RES-27, with time left to report.
const _frameWait = Duration(seconds: 2);
const _closeWait = Duration(milliseconds: 9500);
const _pause = Duration(seconds: 1);

/// Seeks the confirmation that a session is closed (RES-27): from its stream
/// first, and then from the server's route.
final class Closing {
  Closing(Clock clock, this._callRoute, {required bool frameSent})
    : _patience = ShortPatience(clock)..settle() {
    _deadline = Timer(_closeWait, () => finish(confirmed: false));
    _next = Timer(frameSent ? _frameWait : Duration.zero, _ask);
  }

  final Future<void> Function(Patience) _callRoute;
  final ShortPatience _patience;
  final _result = Completer<bool>();
  late Timer _deadline, _next;
  var _asked = false;

  Future<bool> get confirmed => _result.future;

  void streamEnded(Failure failure) {
    if (failure.reaction == Reaction.closed) return finish(confirmed: true);
    if (!_asked) unawaited(_ask());
  }

  void finish({required bool confirmed}) {
    if (_result.isCompleted) return;
    _deadline.cancel();
    _next.cancel();
    _patience.cancel();
    _result.complete(confirmed);
  }

  Future<void> _ask() async {
    _asked = true;
    _next.cancel();
    try {
      await _callRoute(_patience);
      finish(confirmed: true);
    } on Failure catch (failure) {
      final pause = failure.retryAfter ?? _pause;
      switch (failure.reaction) {
        case Reaction.closed:
          finish(confirmed: true);
        case Reaction.reattach || Reaction.reattachLater || Reaction.wait
            when !_result.isCompleted && pause < _closeWait:
          _next = Timer(pause > _pause ? pause : _pause, _ask);
        default: // The stream may still confirm it.
      }
    } catch (_) {
      // The app's key, tokens or transport have failed. The same holds.
    }
  }
}
