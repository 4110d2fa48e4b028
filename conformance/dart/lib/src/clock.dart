/// The time since some start. It never goes back, and counts sleep (RES-16).
typedef Clock = Duration Function();

/// A [Stopwatch] stands still while a phone sleeps, and the wall clock can be
/// set back. So this is a stopwatch plus every leap forward of the wall clock.
Clock sleepAwareClock([DateTime Function() wall = DateTime.now]) {
  final watch = Stopwatch()..start();
  var start = wall(), slept = Duration.zero;
  return () {
    final awake = watch.elapsed, newStart = wall().subtract(awake);
    final leap = newStart.difference(start);
    start = newStart;
    // Smaller differences are the two clocks' rounding.
    if (leap > const Duration(milliseconds: 100)) slept += leap;
    return awake + slept;
  };
}
