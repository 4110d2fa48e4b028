import 'dart:async';

import 'api.dart';
import 'bytes.dart';
import 'channel.dart';
import 'failure.dart';
import 'foresee.dart';
import 'grant.dart';
import 'link.dart';
import 'login.dart';
import 'patience.dart';
import 'pins.dart';
import 'primitives.dart';
import 'transport.dart';

/// The session that a device wants. Its first grant gives it a [sessionId], so
/// that any further attempt is an attach.
final class Target {
  Target.open(this.hostId, String this.profile, this.workdirIndex);
  Target.attach(this.hostId, String this.sessionId);

  final String hostId;
  String? sessionId, profile;
  int? workdirIndex;
  var granted = false;
}

/// Makes one attempt at a time: a session grant, the pin, and the handshake.
final class Connector {
  Connector(this._login, this._crypto, this._transport, this._pins)
    : api = Api(_login, _crypto, _transport);

  final Api api;
  final AnyLogin _login;
  final Primitives _crypto;
  final Transport _transport;
  final Pins _pins;
  var _stepUpDue = false;

  /// Returns a link on which `start` is due, or throws a [Failure].
  Future<Link> connect(
    Target target,
    int cols,
    int rows,
    ConfirmKey? confirmKey, {
    Set<String> offer = const {},
    Patience patience = const Patience(),
  }) async {
    final api = this.api.within(patience);
    final Target(:hostId, :sessionId) = target;
    final opens = sessionId == null;
    final path = opens
        ? '/hosts/${checkId(hostId)}/terminal/sessions'
        : '/terminal/sessions/${checkId(sessionId)}/attach';
    final profile = opens ? target.profile : null;
    final workdirIndex = opens ? target.workdirIndex : null;
    final pinned = await _pins.load(_login.server, hostId);
    Future<void> look() => foresee(
      api,
      checkId(hostId),
      profile: profile,
      workdirIndex: workdirIndex,
    );
    if (_stepUpDue) {
      await look();
      await api.stepUp();
    }
    _stepUpDue = false;

    for (Pin? agreed; ;) {
      // DEV-6, DEV-7, DEV-24
      final key = await KeyPair.generate(_crypto);
      final request = {
        'profile': ?profile,
        'workdir_index': ?workdirIndex,
        'cols': cols,
        'rows': rows,
        'client_ephemeral_key_hash': await key.hash(_crypto),
        if (agreed != null) 'pin_changed': true,
      };
      final answer = await api.call('POST', path, request, look, {
        if (offer.isNotEmpty) 'Bothy-Extensions': offer.join(','), // EXT-1
      });
      final grant = readGrant(answer, hostId, sessionId);
      if (pinned == null || grant.pin.key == (agreed ?? pinned).key) {
        target
          ..sessionId = grant.sessionId
          ..granted = true;
        final pin = grant.pin.key != pinned?.key;
        return _shakeHands(grant, key, offer, patience, pin: pin);
      }
      // DEV-23. A key that changes again is not put to the person a second time.
      if (opens) await _abandon(grant);
      patience.check();
      if (agreed != null || await confirmKey?.call(pinned, grant.pin) != true) {
        throw const Failure(Reaction.warn, "the host's key has changed");
      }
      agreed = grant.pin;
    }
  }

  Future<void> closeSession(
    String sessionId,
    String reason, [
    Patience patience = const Patience(),
  ]) async {
    final path = '/terminal/sessions/${checkId(sessionId)}/close';
    final answer = await api.within(patience).call('POST', path, {
      'reason': reason,
    });
    // A portal answers 200 too (RES-27).
    if (answer case {'state': 'closed'}) return;
    throw const Failure(Reaction.report, 'the answer shows no closed session');
  }

  /// Does the part of a reaction that concerns credentials (DEV-20).
  Future<void> prepare(Failure failure) async {
    if (failure.reaction == Reaction.stepUp) _stepUpDue = true;
    if (failure.reaction == Reaction.refresh) api.renewBeforeNextCall();
    if (failure.reaction == Reaction.logout) await _login.erase();
  }

  Future<void> _abandon(Grant grant) async {
    try {
      await closeSession(grant.sessionId, "the host's key has changed");
    } on Failure {
      // The warning matters more, and the opening times out by itself.
    }
  }

  Future<Link> _shakeHands(
    Grant grant,
    KeyPair key,
    Set<String> offer,
    Patience patience, {
    required bool pin,
  }) async {
    final ids = prologue(grant.sessionId, grant.hostId);
    final link = Link(
      await _dial(grant, patience),
      Initiator(_crypto, ids, grant.hostKey, key),
    );
    try {
      await link.handshake(
        (nonce) => api.within(patience).identify(grant.streamPath, nonce),
        grant.token,
        offer,
        patience,
      );
      // DEV-22
      if (pin) await _pins.store(_login.server, grant.hostId, grant.pin);
      patience.check();
      return link;
    } catch (error) {
      unawaited(link.close());
      if (error is Failure) await prepare(error);
      rethrow;
    }
  }

  Future<Connection> _dial(Grant grant, Patience patience) async {
    final url = _login.server.replaceFirst('http', 'ws') + grant.streamPath;
    Future<Connection>? dial;
    try {
      return await patience.answer(
        () => dial = _transport.dial(Uri.parse(url)),
      );
    } on Failure {
      // A dial that took too long may yet succeed.
      dial?.then((connection) => connection.close(1000)).ignore();
      rethrow;
    }
  }
}
