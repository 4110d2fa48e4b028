import 'dart:typed_data';

/// All the cryptography that the library needs, apart from signatures.
///
/// `Sodium` is one implementation. An app may bring its own.
abstract interface class Primitives {
  /// Bytes from a cryptographically secure source.
  Uint8List random(int length);

  Uint8List sha256(Uint8List data);

  /// The key always has 32 bytes.
  Uint8List hmacSha256(Uint8List key, Uint8List data);

  /// X25519 of RFC 7748, which clamps [scalar]. For a low-order [point] it may
  /// return null or 32 zero bytes.
  Uint8List? x25519(Uint8List scalar, Uint8List point);

  /// ChaCha20-Poly1305 of RFC 8439: a 12-byte nonce, and the tag appended.
  Uint8List seal(Uint8List key, Uint8List nonce, Uint8List ad, Uint8List text);

  /// Undoes [seal], or returns null if the tag is wrong. [box] has at least
  /// 16 bytes.
  Uint8List? open(Uint8List key, Uint8List nonce, Uint8List ad, Uint8List box);
}

/// A DPoP or step-up key. It may live in a keystore and prompt the person.
abstract interface class Signer {
  /// `EdDSA` or `ES256`.
  String get algorithm;

  /// The public half alone.
  Map<String, String> get jwk;

  /// For ES256 the signature is `r ‖ s` in 64 bytes, not DER.
  Future<Uint8List> sign(Uint8List message);
}
