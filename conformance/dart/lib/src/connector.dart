import 'dart:async';
import 'dart:typed_data';

import 'api.dart';
import 'bytes.dart';
import 'channel.dart';
import 'exec.dart';
import 'extension_frame.dart';
import 'extensions.dart';
import 'failure.dart';
import 'foresee.dart';
import 'grant.dart';
import 'link.dart';
import 'lock/lock.dart';
import 'lock/trust.dart';
import 'login.dart';
import 'patience.dart';
import 'pins.dart';
import 'primitives.dart';
import 'transport.dart';

/// The session that a device wants. Its first grant gives it a [sessionId], so
/// that any further attempt is an attach.
final class Target {
  Target.open(
    this.hostId,
    this.hostName,
    String this.profile, {
    this.kind,
    this.workdirIndex,
    this.name,
    List<int>? command,
  }) : command = command == null
           ? null
           : CommandFrame(Uint8List.fromList(command));
  Target.attach(this.hostId, this.hostName, String this.sessionId);

  final String hostId;
  String? sessionId, hostName, profile, kind, name;
  int? workdirIndex;
  CommandFrame? command;
  var granted = false;

  /// Whether a frame other than `ack` has come, so that the program runs.
  var started = false;
  String? _nonce;

  /// The claims of an opening that say what the person wants (LCK-10).
  Future<Map<String, Object>> _intent(Primitives crypto) async => {
    if (profile != null) ...{
      'nonce': _nonce ??= toBase64Url(await crypto.random(32)),
      if (!started)
        'start': {'prf': profile, 'kind': ?kind, 'wdi': ?workdirIndex},
    },
  };
}

const _keyChanged = Failure(Reaction.warn, "the host's key has changed");

/// Makes one attempt at a time: a session grant, the pin, and the handshake.
final class Connector {
  Connector(
    this._login,
    this._crypto,
    this._transport,
    this._pins,
    LockSetup? setup,
  ) : api = Api(_login, _crypto, _transport) {
    lock = setup == null ? null : Lock(api, _crypto, setup);
  }

  final Api api;
  late final Lock? lock;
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
    final locked = await lock?.joined ?? false;
    if (locked) offer = {...offer, lockExtension}; // LCK-11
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
        if (opens) 'name': ?target.name,
        'cols': cols,
        'rows': rows,
        'client_ephemeral_key_hash': await key.hash(_crypto),
        if (agreed != null) 'pin_changed': true,
      };
      final answer = await api.call('POST', path, request, look, {
        if (offer.isNotEmpty) 'Bothy-Extensions': offer.join(','), // EXT-1
      });
      final grant = readGrant(answer, hostId, sessionId);
      // The lock's log decides in place of the pin (LCK-12).
      if (locked || pinned == null || grant.pin.key == (agreed ?? pinned).key) {
        target
          ..sessionId = grant.sessionId
          ..granted = true;
        final pin = grant.pin.key != pinned?.key;
        final entry = locked ? await _vouch(api, target, grant, opens) : null;
        final link = await _shakeHands(grant, key, offer, patience, pin: pin);
        try {
          await _judge(link, target, grant, offer, entry, opens: opens);
          patience.check();
          return link;
        } catch (_) {
          unawaited(link.close());
          rethrow;
        }
      }
      // DEV-23. A key that changes again is not put to the person a second time.
      if (opens) await _abandon(grant, _keyChanged);
      patience.check();
      final known = await pinned.checked(_crypto),
          offered = await grant.pin.checked(_crypto);
      if (agreed != null || await confirmKey?.call(known, offered) != true) {
        throw _keyChanged;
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

  Future<Entry> _vouch(Api api, Target target, Grant grant, bool opens) async {
    try {
      final entry = await lock!.vouch(api, grant, target.hostName);
      target.hostName = entry.name;
      return entry;
    } on Failure catch (failure) {
      if (opens && failure.reaction == Reaction.warn) {
        await _abandon(grant, failure);
      }
      rethrow;
    }
  }

  /// Throws unless frames may follow message 2, and signs the opening.
  Future<void> _judge(
    Link link,
    Target target,
    Grant grant,
    Set<String> offer,
    Entry? entry, {
    required bool opens,
  }) async {
    final Link(:inForce, :allowsConsole) = link;
    final refusal =
        entry?.refusal(inForce, allowsConsole: allowsConsole) ??
        (commandRuns(offer, inForce) ? null : execRefused);
    if (refusal != null) {
      unawaited(link.close());
      if (opens || refusal == execRefused) await _abandon(grant, refusal);
      throw refusal;
    }
    if (!inForce.contains(lockExtension)) return;
    final intent = await target._intent(_crypto);
    link.opening = LockFrame(await lock!.opening(link.handshakeHash, intent));
  }

  Future<void> _abandon(Grant grant, Failure why) async {
    try {
      await closeSession(grant.sessionId, why.message);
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
      if (pin) {
        await _pins.store(
          _login.server,
          grant.hostId,
          await grant.pin.checked(_crypto),
        );
      }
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
