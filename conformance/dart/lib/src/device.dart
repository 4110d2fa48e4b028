import 'dart:async';

import 'api.dart';
import 'attachment.dart';
import 'bytes.dart';
import 'channel.dart';
import 'failure.dart';
import 'foresee.dart';
import 'frame.dart';
import 'grant.dart';
import 'link.dart';
import 'login.dart';
import 'pins.dart';
import 'primitives.dart';
import 'transport.dart';

/// Shows a hard warning with both fingerprints, and returns whether the person
/// agrees to the offered key (DEV-23).
typedef ConfirmKey = Future<bool> Function(Pin pinned, Pin offered);

/// A native device. An attempt that fails throws a [Failure], whose reaction
/// says what is due.
final class Device {
  Device(
    this._login, {
    required Primitives crypto,
    required Transport transport,
    required Pins pins,
  }) : _crypto = crypto,
       _transport = transport,
       _pins = pins,
       api = Api(_login, crypto, transport);

  /// For the other routes, such as `GET /hosts`.
  final Api api;
  final Login _login;
  final Primitives _crypto;
  final Transport _transport;
  final Pins _pins;
  var _stepUpDue = false;

  /// Opens a session. Without [confirmKey] a changed host key is refused.
  Future<Attachment> open({
    required String hostId,
    required String profile,
    required int cols,
    required int rows,
    int? workdirIndex,
    ConfirmKey? confirmKey,
  }) => _attempt(hostId, null, cols, rows, confirmKey, {
    'profile': profile,
    'workdir_index': ?workdirIndex,
  });

  /// Attaches to a session that runs on the host [hostId].
  Future<Attachment> attach({
    required String hostId,
    required String sessionId,
    required int cols,
    required int rows,
    ConfirmKey? confirmKey,
  }) => _attempt(hostId, sessionId, cols, rows, confirmKey, {});

  /// Ends a session, attached or not.
  Future<void> closeSession(String sessionId, String reason) => api.call(
    'POST',
    '/terminal/sessions/${checkId(sessionId)}/close',
    {'reason': reason},
  );

  Future<Attachment> _attempt(
    String hostId,
    String? sessionId,
    int cols,
    int rows,
    ConfirmKey? confirmKey,
    Map<String, Object> members,
  ) async {
    final start = Frame.size(FrameType.start, cols, rows);
    final path = sessionId == null
        ? '/hosts/${checkId(hostId)}/terminal/sessions'
        : '/terminal/sessions/${checkId(sessionId)}/attach';
    final pinned = await _pins.load(_login.server, hostId);
    Future<void> look() => foresee(
      api,
      checkId(hostId),
      profile: members['profile'] as String?,
      workdirIndex: members['workdir_index'] as int?,
    );
    if (_stepUpDue) {
      await look();
      await api.stepUp();
    }
    _stepUpDue = false;

    for (Pin? agreed; ;) {
      // DEV-6, DEV-7, DEV-24
      final key = KeyPair.generate(_crypto);
      final answer = await api.call('POST', path, {
        ...members,
        'cols': cols,
        'rows': rows,
        'client_ephemeral_key_hash': key.hash(_crypto),
        if (agreed != null) 'pin_changed': true,
      }, look);
      final grant = readGrant(answer, hostId, sessionId);
      if (pinned == null || grant.pin.key == (agreed ?? pinned).key) {
        return _connect(grant, key, start, pin: grant.pin.key != pinned?.key);
      }
      // DEV-23. A key that changes again is not put to the person a second time.
      if (sessionId == null) await _abandon(grant);
      if (agreed != null || await confirmKey?.call(pinned, grant.pin) != true) {
        throw const Failure(Reaction.warn, "the host's key has changed");
      }
      agreed = grant.pin;
    }
  }

  Future<void> _abandon(Grant grant) async {
    try {
      await closeSession(grant.sessionId, "the host's key has changed");
    } on Failure {
      // The warning matters more, and the opening times out by itself.
    }
  }

  Future<Attachment> _connect(
    Grant grant,
    KeyPair key,
    Frame start, {
    required bool pin,
  }) async {
    final url = _login.server.replaceFirst('http', 'ws') + grant.streamPath;
    final ids = prologue(grant.sessionId, grant.hostId);
    final link = Link(
      await _transport.dial(Uri.parse(url)),
      Initiator(_crypto, ids, grant.hostKey, key),
    );
    try {
      final host = await link.handshake(
        (nonce) => api.identify(grant.streamPath, nonce),
        grant.token,
      );
      // DEV-22, DEV-13
      if (pin) await _pins.store(_login.server, grant.hostId, grant.pin);
      unawaited(link.send(start));
      return Attachment(grant.sessionId, host, link, _prepare);
    } catch (error) {
      unawaited(link.close());
      if (error is Failure) await _prepare(error);
      rethrow;
    }
  }

  /// Does the part of a reaction that concerns credentials (DEV-20).
  Future<void> _prepare(Failure failure) async {
    if (failure.reaction == Reaction.stepUp) _stepUpDue = true;
    if (failure.reaction == Reaction.refresh) api.renewBeforeNextCall();
    if (failure.reaction == Reaction.logout) await _login.tokens.erase();
  }
}
