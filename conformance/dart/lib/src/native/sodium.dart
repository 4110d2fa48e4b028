import 'dart:ffi';
import 'dart:io';
import 'dart:typed_data';

import '../bytes.dart';
import '../primitives.dart';

typedef _Ptr = Pointer<Uint8>;

const _aead = 'crypto_aead_chacha20poly1305_ietf', _tagSize = 16;

/// The primitives of libsodium.
final class Sodium implements Primitives, Verifier {
  /// Uses [library], or the file that the variable `LIBSODIUM` names, or the
  /// system's libsodium.
  Sodium([DynamicLibrary? library]) : _lib = library ?? _find() {
    if (_lib.lookupFunction<Int Function(), int Function()>('sodium_init')() <
        0) {
      throw StateError('libsodium did not start');
    }
  }

  final DynamicLibrary _lib;

  // dart format off
  late final _random = _lib.lookupFunction<
      Void Function(_Ptr, Size),
      void Function(_Ptr, int)>('randombytes_buf');
  late final _sha256 = _lib.lookupFunction<
      Int Function(_Ptr, _Ptr, Uint64),
      int Function(_Ptr, _Ptr, int)>('crypto_hash_sha256');
  late final _hmac = _lib.lookupFunction<
      Int Function(_Ptr, _Ptr, Uint64, _Ptr),
      int Function(_Ptr, _Ptr, int, _Ptr)>('crypto_auth_hmacsha256');
  late final _x25519 = _lib.lookupFunction<
      Int Function(_Ptr, _Ptr, _Ptr),
      int Function(_Ptr, _Ptr, _Ptr)>('crypto_scalarmult_curve25519');
  late final _encrypt = _lib.lookupFunction<
      Int Function(_Ptr, _Ptr, _Ptr, Uint64, _Ptr, Uint64, _Ptr, _Ptr, _Ptr),
      int Function(_Ptr, _Ptr, _Ptr, int, _Ptr, int, _Ptr, _Ptr, _Ptr)>('${_aead}_encrypt');
  late final _decrypt = _lib.lookupFunction<
      Int Function(_Ptr, _Ptr, _Ptr, _Ptr, Uint64, _Ptr, Uint64, _Ptr, _Ptr),
      int Function(_Ptr, _Ptr, _Ptr, _Ptr, int, _Ptr, int, _Ptr, _Ptr)>('${_aead}_decrypt');
  late final _keyFromSeed = _lib.lookupFunction<
      Int Function(_Ptr, _Ptr, _Ptr),
      int Function(_Ptr, _Ptr, _Ptr)>('crypto_sign_ed25519_seed_keypair');
  late final _sign = _lib.lookupFunction<
      Int Function(_Ptr, _Ptr, _Ptr, Uint64, _Ptr),
      int Function(_Ptr, _Ptr, _Ptr, int, _Ptr)>('crypto_sign_ed25519_detached');
  late final _verify = _lib.lookupFunction<
      Int Function(_Ptr, _Ptr, Uint64, _Ptr),
      int Function(_Ptr, _Ptr, int, _Ptr)>('crypto_sign_ed25519_verify_detached');
  late final _allocate = _lib.lookupFunction<
      _Ptr Function(Size),
      _Ptr Function(int)>('sodium_malloc');
  late final _free = _lib.lookupFunction<
      Void Function(_Ptr),
      void Function(_Ptr)>('sodium_free');
  // dart format on

  @override
  Uint8List random(int length) => _call(length, [], (out, _) {
    _random(out, length);
    return 0;
  })!;

  @override
  Uint8List sha256(Uint8List data) =>
      _call(32, [data], (out, p) => _sha256(out, p[0], data.length))!;

  @override
  Uint8List hmacSha256(Uint8List key, Uint8List data) => _call(32, [
    data,
    _sized(key, 32),
  ], (out, p) => _hmac(out, p[0], data.length, p[1]))!;

  @override
  Uint8List? x25519(Uint8List scalar, Uint8List point) => _call(32, [
    _sized(scalar, 32),
    _sized(point, 32),
  ], (out, p) => _x25519(out, p[0], p[1]));

  @override
  Uint8List seal(Uint8List key, Uint8List nonce, Uint8List ad, Uint8List text) {
    final inputs = [text, ad, _sized(nonce, 12), _sized(key, 32)];
    return _call(text.length + _tagSize, inputs, (out, p) {
      final [m, a, n, k] = p;
      return _encrypt(
        out,
        nullptr,
        m,
        text.length,
        a,
        ad.length,
        nullptr,
        n,
        k,
      );
    })!;
  }

  @override
  Uint8List? open(Uint8List key, Uint8List nonce, Uint8List ad, Uint8List box) {
    if (box.length < _tagSize) return null;
    final inputs = [box, ad, _sized(nonce, 12), _sized(key, 32)];
    return _call(box.length - _tagSize, inputs, (out, p) {
      final [c, a, n, k] = p;
      return _decrypt(out, nullptr, nullptr, c, box.length, a, ad.length, n, k);
    });
  }

  @override
  bool verifyEd25519(Uint8List key, Uint8List message, Uint8List signature) {
    final inputs = [_sized(signature, 64), message, _sized(key, 32)];
    return _call(
          0,
          inputs,
          (_, p) => _verify(p[0], p[1], message.length, p[2]),
        ) !=
        null;
  }

  /// The Ed25519 key of a 32-byte [seed], which a JWK calls `d`, or a new one.
  Signer ed25519([Uint8List? seed]) {
    final pair = _call(32 + 64, [
      _sized(seed ?? random(32), 32),
    ], (out, p) => _keyFromSeed(out, out + 32, p[0]))!;
    return _Ed25519(
      pair.sublist(0, 32),
      (message) => _call(64, [
        message,
        pair.sublist(32),
      ], (out, p) => _sign(out, nullptr, p[0], message.length, p[1]))!,
    );
  }

  /// Returns the [size] bytes that [function] writes, or null if it fails. All
  /// passes through one block of native memory, which is wiped when freed.
  Uint8List? _call(
    int size,
    List<Uint8List> inputs,
    int Function(_Ptr out, List<_Ptr> inputs) function,
  ) {
    final out = _allocate(inputs.fold(size, (sum, i) => sum + i.length));
    if (out == nullptr) throw const OutOfMemoryError();
    try {
      final pointers = <_Ptr>[];
      var next = out + size;
      for (final input in inputs) {
        pointers.add(next..asTypedList(input.length).setAll(0, input));
        next += input.length;
      }
      if (function(out, pointers) != 0) return null;
      return Uint8List.fromList(out.asTypedList(size));
    } finally {
      _free(out);
    }
  }
}

/// C would read past the end of a shorter list.
Uint8List _sized(Uint8List bytes, int size) => bytes.length == size
    ? bytes
    : throw ArgumentError('${bytes.length} bytes where $size are needed');

final class _Ed25519 implements Signer {
  _Ed25519(Uint8List public, this._sign)
    : jwk = {'kty': 'OKP', 'crv': 'Ed25519', 'x': toBase64Url(public)};

  final Uint8List Function(Uint8List) _sign;

  @override
  final Map<String, String> jwk;

  @override
  String get algorithm => 'EdDSA';

  @override
  Future<Uint8List> sign(Uint8List message) async => _sign(message);
}

DynamicLibrary _find() {
  final named = Platform.environment['LIBSODIUM'] ?? '';
  final names = switch (Platform.operatingSystem) {
    _ when named.isNotEmpty => [named],
    'windows' => ['libsodium.dll', 'libsodium-26.dll', 'libsodium-23.dll'],
    'macos' => [
      for (final prefix in ['/opt/homebrew', '/usr/local', '/opt/local'])
        '$prefix/lib/libsodium.dylib',
      'libsodium.dylib',
    ],
    _ => ['libsodium.so.26', 'libsodium.so.23', 'libsodium.so'],
  };
  for (final name in names) {
    try {
      return DynamicLibrary.open(name);
    } on ArgumentError {
      continue;
    }
  }
  throw UnsupportedError(
    'libsodium did not load as ${names.join(' or ')}. '
    'Install it, or set LIBSODIUM to its file.',
  );
}
