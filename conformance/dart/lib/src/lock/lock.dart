import 'dart:async';
import 'dart:convert';
import 'dart:typed_data';

import '../api.dart';
import '../bytes.dart';
import '../failure.dart';
import '../grant.dart';
import '../primitives.dart';
import 'codes.dart';
import 'trust.dart';

const _version = 1, _maxPage = 100;

/// Where one `Device` keeps the lock of its server, across restarts and logins.
/// Only the person may have it emptied (LCK-7).
abstract interface class LockStore {
  /// Null until the device has joined. It throws if the text cannot be read.
  Future<String?> load();

  /// Replaces the text, whole or not at all.
  Future<void> save(String text);
}

/// What a native device needs in order to join a lock. Make the `key` for this
/// lock alone, and keep it. It signs each opening, so it should not prompt.
typedef LockSetup = ({Signer key, Verifier verifier, LockStore store});

/// What the statements that a device has say. A locked host refuses a device
/// that is not `signed`, or whose signature has `expired`. `hostNames` are by
/// host ID: show these, not the server's.
typedef LockStatus = ({
  String deviceCode,
  bool signed,
  bool expired,
  Map<String, String> hostNames,
});

typedef _Stored = ({String text, String code, Trust trust});

/// A device's part of the lock.
final class Lock {
  Lock(this._api, this._crypto, this._setup);

  final Api _api;
  final Primitives _crypto;
  final LockSetup _setup;
  _Stored? _last;
  var _turn = Future<void>.value();

  /// Joins the lock with a lock code that the person has [typed], and returns
  /// the device code for an owner. The code must never come from the server.
  /// That of another log replaces the one that is held (LCK-6).
  Future<String> join(String typed) async {
    final code =
        await Code.log.read(_crypto, typed) ??
        (throw const Failure(
          Reaction.report,
          'that is not a lock code: look for a slip in it',
        ));
    bool held(_Stored? stored) => stored?.trust.holds(code) ?? false;
    final trust = Trust(_crypto);
    for (var more = !await _inTurn(held); more;) {
      final page = await _page(_api, trust.seq);
      more = await _extend(trust, page.statements) && page.more;
    }
    await _inTurn((stored) async {
      if (held(stored)) return;
      if (trust.holds(code)) return _save(code, trust);
      throw const Failure(
        Reaction.warn,
        "the server's log has no statement with that lock code",
      );
    });
    return _deviceCode;
  }

  /// Null until the device has joined.
  Future<LockStatus?> status() => _inTurn((stored) async {
    if (stored == null) return null;
    final deviceCode = await _deviceCode,
        own = stored.trust.devices[deviceCode];
    return (
      deviceCode: deviceCode,
      signed: own != null,
      expired: own?.expired(DateTime.now()) ?? false,
      hostNames: {
        for (final host in stored.trust.hosts.values)
          '${host.hostId}': host.name,
      },
    );
  });

  /// Fetches and applies the further statements. An attempt does so by itself
  /// when that is due.
  Future<void> update() => _update(_api);

  Future<String> get _deviceCode => Code.device.ofKey(_crypto, _setup.key.jwk);

  Future<void> _update(Api api) async {
    for (var more = true; more;) {
      final after = await _withTrust((trust) => trust.seq);
      final page = await _page(api, after);
      more = await _withTrust((trust) async {
        final code = _last!.code, before = trust.seq;
        // Another attempt may have got further meanwhile.
        final fresh = page.statements.skip(before > after ? before - after : 0);
        final last = _last;
        _last = null; // Trust that could not be stored is not acted on (LCK-7).
        final all = await _extend(trust, fresh);
        trust.seq > before ? await _save(code, trust) : _last = last;
        return all && page.more;
      });
    }
  }

  Future<bool> _extend(Trust trust, Iterable<String> statements) async {
    for (final text in statements) {
      if (!await trust.apply(text, _setup.verifier)) return false;
    }
    return true;
  }

  Future<({List<String> statements, bool more})> _page(
    Api api,
    int after,
  ) async {
    if (await api.call('GET', '/lock/statements?after=$after') case {
      'statements': final List<Object?> list,
      'seq': final int seq,
    } when list.length <= _maxPage && list.every((item) => item is String)) {
      return (
        statements: list.cast<String>(),
        more: list.isNotEmpty && after + list.length < seq,
      );
    }
    throw const Failure(
      Reaction.report,
      "a page of the lock's log is not valid",
    );
  }

  /// Runs one [step] at a time on what is stored, so that trust never goes back.
  Future<T> _inTurn<T>(FutureOr<T> Function(_Stored? stored) step) {
    final result = _turn.then((_) async {
      final text = await _setup.store.load();
      if (text != _last?.text) {
        _last = text == null ? null : await _restore(text);
      }
      return await step(_last);
    });
    _turn = result.then<void>((_) {}, onError: (Object _) {});
    return result;
  }

  Future<T> _withTrust<T>(FutureOr<T> Function(Trust trust) step) => _inTurn(
    (stored) => step(
      stored?.trust ??
          (throw const Failure(
            Reaction.report,
            'this device has not joined a lock',
          )),
    ),
  );

  Future<void> _save(String code, Trust trust) async {
    final text = jsonEncode({
      'version': _version,
      'code': code,
      'statements': trust.statements,
    });
    await _setup.store.save(text);
    _last = (text: text, code: code, trust: trust);
  }

  /// A damaged lock is not a missing one: that would trust the server again.
  Future<_Stored> _restore(String text) async {
    const damaged = Failure(Reaction.report, 'the stored lock is damaged');
    final Object? json;
    try {
      json = jsonDecode(text);
    } on FormatException {
      throw damaged;
    }
    switch (json) {
      case {'version': int() && > _version}:
        throw const Failure(
          Reaction.report,
          'the stored lock is of a newer version',
        );
      case {
        'version': _version,
        'code': final String code,
        'statements': final List<Object?> statements,
      }:
        final trust = Trust(_crypto);
        for (final statement in statements) {
          // The last signature covers the whole log, through `prev`.
          final last = trust.seq == statements.length - 1;
          if (!await trust.apply('$statement', last ? _setup.verifier : null)) {
            throw damaged;
          }
        }
        if (trust.holds(code)) return (text: text, code: code, trust: trust);
    }
    throw damaged;
  }
}

/// What an attempt needs of the lock. The package does not export it.
extension LockForAttempts on Lock {
  Future<bool> get joined => _inTurn((stored) => stored != null);

  /// Returns the entry of the grant's host, or throws (LCK-11, LCK-12).
  Future<Entry> vouch(Api api, Grant grant, String? name) async {
    Future<Entry> look() => _withTrust(
      (trust) => trust.vouch(grant.hostId, grant.pin.key, name, DateTime.now()),
    );
    if (grant.lockSeq <= await _withTrust((trust) => trust.seq)) {
      try {
        return await look();
      } on Failure {
        // An owner may have signed it since.
      }
    }
    try {
      await _update(api);
    } on Failure catch (failure) {
      // A server that has no log to give must not hide the refusal.
      if (failure.reaction == Reaction.report) await look();
      rethrow;
    }
    return look();
  }

  /// The body of a `lock` frame, with the claims of an [intent] (LCK-10).
  Future<Uint8List> opening(Uint8List hash, Map<String, Object> intent) async {
    final (seq, head) = await _withTrust((trust) => (trust.seq, trust.head!));
    final claims = {
      'key': _setup.key.jwk,
      'hsh': toBase64Url(hash),
      'seq': seq,
      'head': head,
      ...intent,
    };
    const header = {'typ': 'lock-opening+jwt'};
    return ascii.encode(await compactJws(_setup.key, header, claims));
  }
}
