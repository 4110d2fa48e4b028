/// A device for `bothy-terminal/1`. Start at [Device].
///
/// This library runs on every platform. What does not is in `native.dart` and
/// `web.dart`, and can be replaced piece by piece.
library;

export 'src/api.dart' show Api;
export 'src/attachment.dart';
export 'src/clock.dart' show Clock;
export 'src/deadline.dart' show Deadline, OnDeadline;
export 'src/device.dart';
export 'src/event.dart';
export 'src/exec.dart' show RemoteSignal;
export 'src/failure.dart';
export 'src/lock/lock.dart' show Lock, LockSetup, LockStatus, LockStore;
export 'src/login.dart';
export 'src/pins.dart';
export 'src/primitives.dart';
export 'src/process.dart';
export 'src/session.dart' show Session;
export 'src/status.dart';
export 'src/transport.dart';
