import 'dart:async';
import 'dart:typed_data';

/// ChaCha20-Poly1305 of RFC 8439: a 12-byte nonce, and the tag appended.
abstract interface class Cipher {
  FutureOr<Uint8List> seal(
    Uint8List key,
    Uint8List nonce,
    Uint8List ad,
    Uint8List text,
  );

  /// Undoes [seal], or returns null if the tag is wrong. [box] has at least
  /// 16 bytes.
  FutureOr<Uint8List?> open(
    Uint8List key,
    Uint8List nonce,
    Uint8List ad,
    Uint8List box,
  );
}

/// All the cryptography that the library needs, apart from signatures.
///
/// A method may answer at once, as `Sodium` does, or with a future, as
/// `WebCrypto` does. The library keeps messages in order either way.
abstract interface class Primitives implements Cipher {
  /// Bytes from a cryptographically secure source.
  FutureOr<Uint8List> random(int length);

  FutureOr<Uint8List> sha256(Uint8List data);

  /// The key always has 32 bytes.
  FutureOr<Uint8List> hmacSha256(Uint8List key, Uint8List data);

  /// X25519 of RFC 7748, which clamps [scalar]. For a low-order [point] it may
  /// return null or 32 zero bytes.
  FutureOr<Uint8List?> x25519(Uint8List scalar, Uint8List point);
}

/// Checks the statements of the lock. `Sodium` and `WebCrypto` can.
abstract interface class Verifier {
  /// Ed25519 of RFC 8032. The [key] has 32 bytes, and the [signature] 64.
  FutureOr<bool> verifyEd25519(
    Uint8List key,
    Uint8List message,
    Uint8List signature,
  );
}

/// A DPoP key, a step-up key or the lock's device key. It may live in a
/// keystore and prompt the person.
abstract interface class Signer {
  /// `EdDSA` or `ES256`.
  String get algorithm;

  /// The public half alone.
  Map<String, String> get jwk;

  /// For ES256 the signature is `r ‖ s` in 64 bytes, not DER.
  Future<Uint8List> sign(Uint8List message);
}
