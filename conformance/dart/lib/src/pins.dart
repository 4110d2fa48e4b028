import 'bytes.dart';
import 'fingerprint.dart';
import 'primitives.dart';

/// A host's key as a device remembers it.
final class Pin {
  const Pin(this.key, this.generation, this.fingerprint, {this.authKey});

  /// Reads the members that a session grant or a host has, or throws a
  /// [FormatException].
  factory Pin.fromJson(Object? json) => switch (json) {
    {
      'noise_public_key': final String key,
      'key_generation': final int generation,
      'key_fingerprint': final String fingerprint,
    } =>
      Pin(
        key,
        generation,
        fingerprint,
        authKey: isKey(json['auth_public_key'])
            ? json['auth_public_key'] as String
            : null,
      ),
    _ => throw const FormatException("the host's key is incomplete"),
  };

  /// In base64url. It alone decides whether a key has changed (DEV-23).
  final String key;
  final int generation;

  /// In a pin that the library gives, it is computed if there is an [authKey].
  /// Otherwise say that it is only the server's word, accept no key because of
  /// it, and pass it through `printable` for a terminal (CHN-15).
  final String fingerprint;

  /// The host's Ed25519 key, in base64url.
  final String? authKey;

  /// The same pin, with the computed fingerprint if there is an [authKey].
  Future<Pin> checked(Primitives crypto) async {
    final authKey = this.authKey;
    if (authKey == null) return this;
    final keys = concat(keyFromBase64Url(key), keyFromBase64Url(authKey));
    final digest = await digest32(crypto, 'bothy-host-fp/1', keys);
    return Pin(key, generation, inGroups(digest), authKey: authKey);
  }

  Map<String, Object> toJson() => {
    'noise_public_key': key,
    'key_generation': generation,
    'key_fingerprint': fingerprint,
    'auth_public_key': ?authKey,
  };
}

/// Shows a hard warning with both fingerprints, and returns whether the person
/// agrees to the offered key (DEV-23).
typedef ConfirmKey = Future<bool> Function(Pin pinned, Pin offered);

/// Where pins are kept. An app's store has to outlast a restart (DEV-22).
abstract interface class Pins {
  Future<Pin?> load(String server, String hostId);
  Future<void> store(String server, String hostId, Pin pin);
}

/// Pins for tests and throwaway servers.
final class MemoryPins implements Pins {
  final _pins = <(String, String), Pin>{};

  @override
  Future<Pin?> load(String server, String hostId) async =>
      _pins[(server, hostId)];

  @override
  Future<void> store(String server, String hostId, Pin pin) async =>
      _pins[(server, hostId)] = pin;
}
