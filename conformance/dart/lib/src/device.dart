import 'dart:async';

import 'api.dart';
import 'attachment.dart';
import 'clock.dart';
import 'connector.dart';
import 'failure.dart';
import 'frame.dart';
import 'login.dart';
import 'pins.dart';
import 'primitives.dart';
import 'session.dart';
import 'transport.dart';

/// A device. An attempt that fails throws a [Failure], whose reaction
/// says what is due.
final class Device {
  /// A test may bring its own [clock].
  Device(
    AnyLogin login, {
    required Primitives crypto,
    required Transport transport,
    required Pins pins,
    Clock? clock,
  }) : _connector = Connector(login, crypto, transport, pins),
       _clock = clock ?? sleepAwareClock();

  final Connector _connector;
  final Clock _clock;

  /// For the other routes, such as `GET /hosts`.
  Api get api => _connector.api;

  /// Opens a session that outlasts broken connections. Without [confirmKey] a
  /// changed host key is refused. Of [terminal], only `TERM`, `COLORTERM` and
  /// the locale reach the program, so it may be a whole environment.
  Future<Session> openSession({
    required String hostId,
    required String profile,
    required int cols,
    required int rows,
    int? workdirIndex,
    Map<String, String> terminal = const {},
    ConfirmKey? confirmKey,
  }) => startSession(
    _connector,
    Target.open(hostId, profile, workdirIndex),
    (cols, rows),
    terminal,
    confirmKey,
    _clock,
  );

  /// Like [openSession], for a session that exists on the host [hostId].
  Future<Session> attachSession({
    required String hostId,
    required String sessionId,
    required int cols,
    required int rows,
    Map<String, String> terminal = const {},
    ConfirmKey? confirmKey,
  }) => startSession(
    _connector,
    Target.attach(hostId, sessionId),
    (cols, rows),
    terminal,
    confirmKey,
    _clock,
  );

  /// Opens a session, and gives one channel to it, with no extension. Without
  /// [confirmKey] a changed host key is refused.
  Future<Attachment> open({
    required String hostId,
    required String profile,
    required int cols,
    required int rows,
    int? workdirIndex,
    ConfirmKey? confirmKey,
  }) => _attempt(
    Target.open(hostId, profile, workdirIndex),
    cols,
    rows,
    confirmKey,
  );

  /// Like [open], for a session that exists on the host [hostId].
  Future<Attachment> attach({
    required String hostId,
    required String sessionId,
    required int cols,
    required int rows,
    ConfirmKey? confirmKey,
  }) => _attempt(Target.attach(hostId, sessionId), cols, rows, confirmKey);

  /// Ends a session, attached or not.
  Future<void> closeSession(String sessionId, String reason) =>
      _connector.closeSession(sessionId, reason);

  Future<Attachment> _attempt(
    Target target,
    int cols,
    int rows,
    ConfirmKey? confirmKey,
  ) async {
    final start = Frame.size(FrameType.start, cols, rows);
    final link = await _connector.connect(target, cols, rows, confirmKey);
    unawaited(link.send(start)); // DEV-13
    return Attachment(target.sessionId!, link.host, link, _connector.prepare);
  }
}
