import 'dart:typed_data';

import 'failure.dart';

sealed class Event {
  const Event();
}

/// Earlier output follows. Reset the terminal (DEV-17).
final class ReplayBegins extends Event {
  const ReplayBegins({this.gap = false});

  /// Whether a `Session` has delivered output before. Tell the person then that
  /// output may be missing (RES-14).
  final bool gap;
}

/// Output, which may end within a character or an escape sequence. The
/// terminal must answer no query in a [replay] (DEV-27).
final class Output extends Event {
  const Output(this.bytes, {required this.replay, this.stderr = false});
  final Uint8List bytes;
  final bool replay;

  /// Whether this is the error output of a `RemoteProcess`.
  final bool stderr;
}

/// The last event: the program has ended (DEV-18).
final class Exited extends Event {
  const Exited(this.code);
  final int code;
}

/// The last event: the stream ended without `exit`, so output may be missing
/// (DEV-19).
final class CutOff extends Event {
  const CutOff(this.failure);
  final Failure failure;
}

/// The last event: the device detached, or closed the session.
final class Left extends Event {
  const Left();
}
