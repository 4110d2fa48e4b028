/// Compiled with dart2js: runs the vectors on Node's cryptography, which also
/// shows what another implementation of [Primitives] takes.
library;

import 'dart:js_interop';
import 'dart:js_interop_unsafe';
import 'dart:typed_data';

import 'package:bothy_terminal/wire.dart';

import 'judge.dart';

@JS()
external JSObject require(String name);

@JS()
external String get vectorsFolder;

void main() {
  for (final file in files) {
    final path = '$vectorsFolder/$file.json';
    final text = require('fs').run('readFileSync', [path, 'utf8']);
    print('$file ${judge(_Node(), (text as JSString).toDart)}');
  }
}

extension on JSObject {
  JSAny? run(String method, [List<Object> arguments = const []]) =>
      callMethodVarArgs(method.toJS, [for (final a in arguments) a.jsify()]);

  JSObject object(String method, List<Object> arguments) =>
      run(method, arguments) as JSObject;

  Uint8List bytes(String method, [List<Object> arguments = const []]) =>
      Uint8List.fromList((run(method, arguments) as JSUint8Array).toDart);
}

final class _Node implements Primitives {
  final _crypto = require('crypto');

  @override
  Uint8List random(int length) => _crypto.bytes('randomBytes', [length]);

  @override
  Uint8List sha256(Uint8List data) => _crypto
      .object('createHash', ['sha256'])
      .object('update', [data])
      .bytes('digest');

  @override
  Uint8List hmacSha256(Uint8List key, Uint8List data) => _crypto
      .object('createHmac', ['sha256', key])
      .object('update', [data])
      .bytes('digest');

  @override
  Uint8List? x25519(Uint8List scalar, Uint8List point) {
    Map<String, String> der(String type, String header, Uint8List key) => {
      'key': header + toHex(key),
      'encoding': 'hex',
      'format': 'der',
      'type': type,
    };
    final private = der('pkcs8', '302e020100300506032b656e04220420', scalar);
    final public = der('spki', '302a300506032b656e032100', point);
    final keys = {
      'privateKey': _crypto.object('createPrivateKey', [private]),
      'publicKey': _crypto.object('createPublicKey', [public]),
    };
    try {
      return _crypto.bytes('diffieHellman', [keys]);
    } catch (_) {
      // As many packages answer for a low-order point. libsodium reports an error.
      return Uint8List(32);
    }
  }

  @override
  Uint8List seal(Uint8List key, Uint8List nonce, Uint8List ad, Uint8List text) {
    final cipher = _aead('createCipheriv', key, nonce, ad);
    final body = concat(cipher.bytes('update', [text]), cipher.bytes('final'));
    return concat(body, cipher.bytes('getAuthTag'));
  }

  @override
  Uint8List? open(Uint8List key, Uint8List nonce, Uint8List ad, Uint8List box) {
    final cipher = _aead(
      'createDecipheriv',
      key,
      nonce,
      ad,
    ).object('setAuthTag', [box.sublist(box.length - 16)]);
    final text = cipher.bytes('update', [box.sublist(0, box.length - 16)]);
    try {
      return concat(text, cipher.bytes('final'));
    } catch (_) {
      return null;
    }
  }

  JSObject _aead(String create, Uint8List key, Uint8List nonce, Uint8List ad) =>
      _crypto.object(create, ['chacha20-poly1305', key, nonce]).object(
        'setAAD',
        [ad],
      );
}
