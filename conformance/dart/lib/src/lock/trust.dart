import '../extensions.dart';
import '../failure.dart';
import '../primitives.dart';
import 'codes.dart';
import 'statement.dart';

const _maxKeys = 16;

/// What an owner has signed for a device or a host.
final class Entry {
  Entry._(this._members, this._signer);

  final Json _members;

  /// The code of a lock key.
  final String _signer;

  String get name => _members['name'] as String;
  Object? get hostId => _members['host_id'];
  Object? get _key => _members['noise_public_key'];

  bool expired(DateTime now) =>
      now.millisecondsSinceEpoch ~/ 1000 >= (_members['exp'] as int);

  /// Why the device may send no frame after this message 2, if so (LCK-13).
  Failure? refusal(Set<String> inForce, {required bool allowsConsole}) {
    if (_members['exposed'] == true) return null;
    if (inForce.contains(lockExtension) && !allowsConsole) return null;
    return _refusal(
      'host_exposed',
      allowsConsole
          ? 'it allows the console, and no owner has accepted that'
          : 'it is not locked, or the server hides that',
    );
  }
}

/// What a log comes to. It does no I/O, and is told the time. Calls of [apply]
/// must not overlap.
final class Trust {
  Trust(this._crypto);

  final Primitives _crypto;
  final statements = <String>[];
  final _lockCodes = <String>{};
  String? head;
  final keys = <String>{};

  /// By device code, and by name.
  final devices = <String, Entry>{}, hosts = <String, Entry>{};

  int get seq => statements.length;

  bool holds(String lockCode) => _lockCodes.contains(lockCode);

  /// Applies the next statement, and says whether it has. One that is refused
  /// changes nothing (LCK-5). Only a stored one needs no [verifier].
  Future<bool> apply(String text, Verifier? verifier) async {
    final claims = await readStatement(_crypto, verifier, text);
    // LCK-3
    if (claims == null || claims['seq'] != seq + 1 || claims['prev'] != head) {
      return false;
    }
    final signer = await Code.key.ofKey(_crypto, claims['key'] as Json);
    final lockCode = await Code.log.of(_crypto, text);
    final hash = await hashOf(_crypto, text);
    // LCK-4
    final addsItself = (claims['add_key'] as Json?)?['code'] == signer;
    final maySign = seq == 0 ? addsItself : keys.contains(signer);
    if (!maySign || !_act(claims, signer)) return false;
    statements.add(text);
    _lockCodes.add(lockCode);
    head = hash;
    return true;
  }

  /// Returns the entry that lets the device send message 1, or throws a
  /// [Failure] (LCK-12).
  Entry vouch(String hostId, String key, String? name, DateTime now) {
    final entry = hosts.values.where((h) => h.hostId == hostId).firstOrNull;
    if (entry == null) {
      throw _refusal('host_unsigned', 'no owner has signed it');
    }
    if (entry._key != key) {
      throw _refusal('host_key', 'its key is not the one that is signed');
    }
    if (entry.name != (name ?? entry.name)) {
      throw _refusal('host_name', 'it is signed under another name');
    }
    if (entry.expired(now)) {
      throw _refusal('host_expired', 'its signature has expired');
    }
    return entry;
  }

  bool _act(Json claims, String signer) {
    switch (claims) {
      case {'add_key': {'code': final String code}}:
        if (keys.length == _maxKeys && !keys.contains(code)) return false;
        keys.add(code);
      case {'remove_key': final String code}:
        if (keys.length == 1 && keys.contains(code)) return false;
        keys.remove(code);
        devices.removeWhere((_, entry) => entry._signer == code);
        hosts.removeWhere((_, entry) => entry._signer == code);
      case {'sign_device': final Json members}:
        devices[members['code'] as String] = Entry._(members, signer);
      case {'revoke_device': final String code}:
        devices.remove(code);
      case {'sign_host': final Json members}:
        final entry = Entry._(members, signer);
        bool clashes(Entry other) =>
            other.name != entry.name &&
            (other.hostId == entry.hostId || other._key == entry._key);
        if (hosts.values.any(clashes)) return false;
        hosts[entry.name] = entry;
      case {'revoke_host': final String name}:
        hosts.remove(name);
    }
    return true;
  }
}

Failure _refusal(String reason, String why) =>
    Failure(Reaction.warn, 'the lock refuses this host: $why', reason: reason);
