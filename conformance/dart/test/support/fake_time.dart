import 'dart:async';

/// Timers and a clock that move only when a test says so.
final class FakeTime {
  final _timers = <_Timer>[];
  var _awake = Duration.zero, _slept = Duration.zero;

  Duration now() => _awake + _slept;

  /// How many timers are set.
  int get timers => _timers.length;

  Future<void> run(Future<void> Function() test) => runZoned(
    test,
    zoneSpecification: ZoneSpecification(
      createTimer: (_, _, zone, delay, callback) {
        final at = delay.isNegative ? _awake : _awake + delay;
        final timer = _Timer(at, zone.bindCallback(callback), _timers);
        _timers.insert(_timers.lastIndexWhere((t) => t.at <= at) + 1, timer);
        return timer;
      },
    ),
  );

  /// Runs all that is due within [seconds].
  Future<void> pass([num seconds = 0]) async {
    final end = _awake + Duration(milliseconds: (seconds * 1000).round());
    while (true) {
      // Every microtask comes before a real timer.
      await Zone.root.run(() => Future<void>.delayed(Duration.zero));
      if (_timers.isEmpty || _timers.first.at > end) break;
      final timer = _timers.removeAt(0);
      _awake = timer.at;
      timer.callback();
    }
    _awake = end;
  }

  /// Moves the clock while the timers stand still.
  void sleep(int seconds) => _slept += Duration(seconds: seconds);
}

final class _Timer implements Timer {
  _Timer(this.at, this.callback, this._set);

  final Duration at;
  final void Function() callback;
  final List<_Timer> _set;

  @override
  void cancel() => _set.remove(this);

  @override
  bool get isActive => _set.contains(this);

  @override
  int get tick => 0;
}
