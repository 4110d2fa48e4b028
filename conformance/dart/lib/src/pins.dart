/// A host's key as a device remembers it.
final class Pin {
  const Pin(this.key, this.generation, this.fingerprint);

  /// Reads the members that a session grant has, or throws a
  /// [FormatException].
  factory Pin.fromJson(Object? json) => switch (json) {
    {
      'noise_public_key': final String key,
      'key_generation': final int generation,
      'key_fingerprint': final String fingerprint,
    } =>
      Pin(key, generation, fingerprint),
    _ => throw const FormatException("the host's key is incomplete"),
  };

  /// In base64url. It alone decides whether a key has changed (DEV-23).
  final String key;
  final int generation;

  /// As the server wrote it: pass it through `printable` for a terminal.
  final String fingerprint;

  Map<String, Object> toJson() => {
    'noise_public_key': key,
    'key_generation': generation,
    'key_fingerprint': fingerprint,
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
