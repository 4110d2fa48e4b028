import 'dart:js_interop';
import 'dart:typed_data';

import '../bytes.dart';
import '../primitives.dart';

const _aead = 'ChaCha20-Poly1305';

/// WebCrypto takes a private X25519 key only inside PKCS #8 (RFC 8410).
final _pkcs8 = fromHex('302e020100300506032b656e04220420');

/// The primitives of the browser.
final class WebCrypto implements Primitives, Verifier {
  WebCrypto._(this._cipher);

  /// Throws an [UnsupportedError] that names what this browser lacks.
  /// ChaCha20-Poly1305 is new to WebCrypto: where it is missing, [fallback] is
  /// used in its place.
  static Future<WebCrypto> load({Cipher? fallback}) async {
    if (!_isSecureContext) {
      throw UnsupportedError('WebCrypto needs a page on https or localhost');
    }
    if (!await _works(() => _privateKey(Uint8List(32)))) {
      throw UnsupportedError("this browser's WebCrypto lacks X25519");
    }
    final own = await _works(() => _OwnCipher.key(Uint8List(32)));
    return WebCrypto._(
      (own ? _OwnCipher() : fallback) ??
          (throw UnsupportedError(
            "this browser's WebCrypto lacks $_aead, and there is no fallback",
          )),
    );
  }

  final Cipher _cipher;

  @override
  Uint8List random(int length) =>
      _getRandomValues(Uint8List(length).toJS).toDart;

  @override
  Future<Uint8List> sha256(Uint8List data) =>
      _bytes(_subtle.digest('SHA-256', data.toJS));

  @override
  Future<Uint8List> hmacSha256(Uint8List key, Uint8List data) async {
    const algorithm = {'name': 'HMAC', 'hash': 'SHA-256'};
    final imported = await _import('raw', key.toJS, algorithm, ['sign']);
    return _bytes(_subtle.sign(algorithm.jsify(), imported, data.toJS));
  }

  @override
  Future<Uint8List?> x25519(Uint8List scalar, Uint8List point) async {
    final private = await _privateKey(scalar);
    // Browsers differ in which of these two steps refuses a low-order point.
    return _orNull(() async {
      final public = await _import('raw', point.toJS, 'X25519', []);
      final algorithm = _Algorithm(name: 'X25519', public: public);
      return _bytes(_subtle.deriveBits(algorithm, private, 256));
    });
  }

  @override
  Future<Uint8List> seal(
    Uint8List key,
    Uint8List nonce,
    Uint8List ad,
    Uint8List text,
  ) async => _cipher.seal(key, nonce, ad, text);

  @override
  Future<Uint8List?> open(
    Uint8List key,
    Uint8List nonce,
    Uint8List ad,
    Uint8List box,
  ) async => _cipher.open(key, nonce, ad, box);

  @override
  Future<bool> verifyEd25519(
    Uint8List key,
    Uint8List message,
    Uint8List signature,
  ) async {
    final public = await _import('raw', key.toJS, 'Ed25519', ['verify']);
    final verdict = _subtle.verify(
      'Ed25519',
      public,
      signature.toJS,
      message.toJS,
    );
    return (await verdict.toDart).toDart;
  }

  /// A P-256 key. Without [pair], a `CryptoKeyPair` that the app has kept, it is
  /// new, and its private half cannot be exported.
  Future<Signer> p256([JSObject? pair]) async {
    final keys = _KeyPair(
      pair ??
          await _subtle
              .generateKey(_ecdsa.jsify(), false, ['sign'].jsify())
              .toDart,
    );
    final jwk = (await _subtle.exportKey('jwk', keys.publicKey).toDart)
        .dartify();
    if (jwk case {'crv': 'P-256', 'x': final String x, 'y': final String y}) {
      return _P256({
        'kty': 'EC',
        'crv': 'P-256',
        'x': x,
        'y': y,
      }, keys.privateKey);
    }
    throw ArgumentError('not a P-256 key');
  }

  static Future<JSObject> _privateKey(Uint8List scalar) =>
      _import('pkcs8', concat(_pkcs8, scalar).toJS, 'X25519', ['deriveBits']);
}

final class _OwnCipher implements Cipher {
  /// A channel passes the same list with each message, so it is imported once.
  final _keys = Expando<Future<JSObject>>();

  static Future<JSObject> key(Uint8List key) =>
      _import('raw-secret', key.toJS, _aead, ['encrypt', 'decrypt']);

  _Algorithm _with(Uint8List nonce, Uint8List ad) =>
      _Algorithm(name: _aead, iv: nonce.toJS, additionalData: ad.toJS);

  @override
  Future<Uint8List> seal(
    Uint8List k,
    Uint8List nonce,
    Uint8List ad,
    Uint8List text,
  ) async => _bytes(
    _subtle.encrypt(_with(nonce, ad), await (_keys[k] ??= key(k)), text.toJS),
  );

  @override
  Future<Uint8List?> open(
    Uint8List k,
    Uint8List nonce,
    Uint8List ad,
    Uint8List box,
  ) async {
    final imported = await (_keys[k] ??= key(k));
    return _orNull(
      () => _bytes(_subtle.decrypt(_with(nonce, ad), imported, box.toJS)),
    );
  }
}

const _ecdsa = {'name': 'ECDSA', 'namedCurve': 'P-256', 'hash': 'SHA-256'};

final class _P256 implements Signer {
  _P256(this.jwk, this._private);

  final JSObject _private;

  @override
  final Map<String, String> jwk;

  @override
  String get algorithm => 'ES256';

  @override
  Future<Uint8List> sign(Uint8List message) =>
      _bytes(_subtle.sign(_ecdsa.jsify(), _private, message.toJS));
}

Future<JSObject> _import(
  String format,
  JSAny key,
  Object algorithm,
  List<String> uses,
) => _subtle
    .importKey(format, key, algorithm.jsify(), false, uses.jsify())
    .toDart;

Future<Uint8List> _bytes(JSPromise<JSArrayBuffer> result) async =>
    (await result.toDart).toDart.asUint8List();

// What JavaScript throws is neither an Exception nor an Error.
Future<T?> _orNull<T>(Future<T> Function() step) async {
  try {
    return await step();
  } catch (_) {
    return null;
  }
}

Future<bool> _works(Future<JSObject> Function() step) async =>
    await _orNull(step) != null;

@JS('isSecureContext')
external bool get _isSecureContext;

@JS('crypto.getRandomValues')
external JSUint8Array _getRandomValues(JSUint8Array bytes);

@JS('crypto.subtle')
external _Subtle get _subtle;

extension type _Subtle(JSObject _) implements JSObject {
  external JSPromise<JSArrayBuffer> digest(String name, JSAny data);
  external JSPromise<JSArrayBuffer> sign(JSAny? how, JSObject key, JSAny data);
  external JSPromise<JSBoolean> verify(
    String name,
    JSObject key,
    JSAny signature,
    JSAny data,
  );
  external JSPromise<JSArrayBuffer> encrypt(
    JSAny how,
    JSObject key,
    JSAny data,
  );
  external JSPromise<JSArrayBuffer> decrypt(
    JSAny how,
    JSObject key,
    JSAny data,
  );
  external JSPromise<JSArrayBuffer> deriveBits(
    JSAny how,
    JSObject key,
    int bits,
  );
  external JSPromise<JSObject> generateKey(
    JSAny? how,
    bool extractable,
    JSAny? uses,
  );
  external JSPromise<JSObject> importKey(
    String format,
    JSAny key,
    JSAny? how,
    bool extractable,
    JSAny? uses,
  );
  external JSPromise<JSObject> exportKey(String format, JSObject key);
}

extension type _Algorithm._(JSObject _) implements JSObject {
  external factory _Algorithm({
    String name,
    JSObject public,
    JSAny iv,
    JSAny additionalData,
  });
}

extension type _KeyPair(JSObject _) implements JSObject {
  external JSObject get publicKey;
  external JSObject get privateKey;
}
