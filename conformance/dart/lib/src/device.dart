import 'dart:async';

import 'api.dart';
import 'attachment.dart';
import 'clock.dart';
import 'connector.dart';
import 'deadline.dart';
import 'exec.dart';
import 'failure.dart';
import 'frame.dart';
import 'lock/lock.dart';
import 'login.dart';
import 'pins.dart';
import 'primitives.dart';
import 'process.dart';
import 'session.dart';
import 'transport.dart';

/// A device. An attempt that fails throws a [Failure], whose reaction
/// says what is due.
final class Device {
  /// With [lock], a native device can join a lock. A test may bring its own
  /// [clock].
  Device(
    AnyLogin login, {
    required Primitives crypto,
    required Transport transport,
    required Pins pins,
    LockSetup? lock,
    Clock? clock,
  }) : _connector = Connector(login, crypto, transport, pins, lock),
       _clock = clock ?? sleepAwareClock();

  final Connector _connector;
  final Clock _clock;

  /// For the other routes, such as `GET /hosts`.
  Api get api => _connector.api;

  /// Once the device has joined it, every attempt goes only to a host that an
  /// owner has signed. Give each attempt the `hostName` by which the person has
  /// asked for the host, and the `kind` by which a profile was chosen, if any.
  Lock? get lock => _connector.lock;

  /// Opens a session that outlasts broken connections. Without [confirmKey] a
  /// changed host key is refused. Of [terminal], only `TERM`, `COLORTERM` and
  /// the locale reach the program, so it may be a whole environment.
  ///
  /// A [command] runs on the PTY in place of the interactive shell. The server
  /// can read the session's [name], and refuses it if it lacks `limits`. With
  /// [onDeadline] the session keeps its `deadline`.
  Future<Session> openSession({
    required String hostId,
    required String profile,
    required int cols,
    required int rows,
    int? workdirIndex,
    List<int>? command,
    String? name,
    String? hostName,
    String? kind,
    Map<String, String> terminal = const {},
    ConfirmKey? confirmKey,
    OnDeadline? onDeadline,
  }) async => startSession(
    _connector,
    Target.open(
      hostId,
      hostName,
      profile,
      kind: kind,
      workdirIndex: workdirIndex,
      name: name,
      command: command,
    ),
    (cols, rows),
    terminal,
    confirmKey,
    _clock,
    onDeadline,
  );

  /// Like [openSession], but runs [command] without a PTY. It is one line for
  /// the account's shell, which the server does not learn.
  Future<RemoteProcess> exec({
    required String hostId,
    required String profile,
    required List<int> command,
    int? workdirIndex,
    String? name,
    String? hostName,
    String? kind,
    Map<String, String> terminal = const {},
    ConfirmKey? confirmKey,
    OnDeadline? onDeadline,
  }) async {
    final exec = Exec();
    final session = await startSession(
      _connector,
      Target.open(
        hostId,
        hostName,
        profile,
        kind: kind,
        workdirIndex: workdirIndex,
        name: name,
        command: command,
      ),
      (80, 24),
      terminal,
      confirmKey,
      _clock,
      onDeadline,
      exec: exec,
    );
    return RemoteProcess(session, exec);
  }

  /// Like [openSession], for a session that exists on the host [hostId].
  Future<Session> attachSession({
    required String hostId,
    required String sessionId,
    required int cols,
    required int rows,
    String? hostName,
    Map<String, String> terminal = const {},
    ConfirmKey? confirmKey,
    OnDeadline? onDeadline,
  }) => startSession(
    _connector,
    Target.attach(hostId, hostName, sessionId),
    (cols, rows),
    terminal,
    confirmKey,
    _clock,
    onDeadline,
  );

  /// Opens a session, and gives one channel to it, with no extension but the
  /// [lock]. Without [confirmKey] a changed host key is refused.
  Future<Attachment> open({
    required String hostId,
    required String profile,
    required int cols,
    required int rows,
    int? workdirIndex,
    String? name,
    String? hostName,
    String? kind,
    ConfirmKey? confirmKey,
  }) => _attempt(
    Target.open(
      hostId,
      hostName,
      profile,
      kind: kind,
      workdirIndex: workdirIndex,
      name: name,
    ),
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
    String? hostName,
    ConfirmKey? confirmKey,
  }) => _attempt(
    Target.attach(hostId, hostName, sessionId),
    cols,
    rows,
    confirmKey,
  );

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
    if (link.opening case final opening?) unawaited(link.send(opening));
    unawaited(link.send(start)); // DEV-13
    return Attachment(target.sessionId!, link.host, link, _connector.prepare);
  }
}
