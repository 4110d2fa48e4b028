import 'dart:async';
import 'dart:convert';
import 'dart:typed_data';

import '../bytes.dart';
import '../primitives.dart';
import '../strict_json.dart';
import 'codes.dart';

const _maxStatement = 4096, _maxSeq = 16384, _maxAccounts = 16;
const _maxExpiry = 0x1fffffffffffff;
const _barredHeaders = {'crit', 'jwk', 'jku', 'x5u', 'x5c', 'zip'};
final _osUser = RegExp(r'^\w[\w.-]{0,63}$');

typedef Json = Map<String, Object?>;
typedef _Test = FutureOr<bool> Function(Object? value);

/// Returns the claims of a statement, or null if it must be refused (LCK-2).
/// Without a [verifier] the signature is taken on trust.
Future<Json?> readStatement(
  Primitives crypto,
  Verifier? verifier,
  String text,
) async {
  if (text.length > _maxStatement) return null;
  try {
    final parts = text.split('.').map(_decode).toList();
    if (parts.length != 3 || parts[2].length != 64) return null;
    final header = decodeStrictUtf8(parts[0]),
        claims = decodeStrictUtf8(parts[1]);
    if (header is! Json || claims is! Json) return null;
    if (header['alg'] != 'EdDSA' ||
        header['typ'] != 'lock-statement+jwt' ||
        _barredHeaders.any(header.containsKey) ||
        !await _hasShape(crypto, claims)) {
      return null;
    }
    final verified = await verifier?.verifyEd25519(
      keyFromBase64Url((claims['key'] as Json)['x'] as String),
      ascii.encode(text.substring(0, text.lastIndexOf('.'))),
      parts[2],
    );
    return verified ?? true ? claims : null;
  } on FormatException {
    return null;
  }
}

// TOK-5, TOK-10
Uint8List _decode(String part) {
  final bytes = base64Url.decode(base64Url.normalize(part));
  return toBase64Url(bytes) == part ? bytes : throw const FormatException();
}

Future<bool> _hasShape(Primitives crypto, Json claims) async {
  _Test code(Code kind) =>
      (value) async =>
          value is String && await kind.read(crypto, value) == value;
  final acts = <String, _Test>{
    'add_key': _shape({'code': code(Code.key), 'name': _isName}),
    'remove_key': code(Code.key),
    'sign_device': _shape({
      'code': code(Code.device),
      'name': _isName,
      'sub': isId,
      'accounts': _isAccounts,
      'exp': _upTo(_maxExpiry),
    }),
    'revoke_device': code(Code.device),
    'sign_host': _shape(
      {
        'name': _isName,
        'host_id': isId,
        'noise_public_key': isKey,
        'exp': _upTo(_maxExpiry),
      },
      {'exposed': _exactly(true)},
    ),
    'revoke_host': _isName,
  };
  final key = {'kty': _exactly('OKP'), 'crv': _exactly('Ed25519'), 'x': isKey};
  final test = _shape(
    {'key': _shape(key), 'seq': _upTo(_maxSeq), 'iat': (value) => value is int},
    {'prev': isKey, ...acts},
  );
  return acts.keys.where(claims.containsKey).length == 1 && await test(claims);
}

_Test _shape(
  Map<String, _Test> required, [
  Map<String, _Test> optional = const {},
]) => (json) async {
  if (json is! Json || !required.keys.every(json.containsKey)) return false;
  for (final MapEntry(:key, :value) in json.entries) {
    if (await (required[key] ?? optional[key])?.call(value) != true) {
      return false;
    }
  }
  return true;
};

_Test _exactly(Object wanted) =>
    (value) => value == wanted;

_Test _upTo(int most) =>
    (value) => value is int && value >= 1 && value <= most;

bool _isName(Object? value) =>
    value is String && value.isNotEmpty && utf8.encode(value).length <= 256;

Future<bool> _isAccounts(Object? list) async {
  if (list is! List || list.isEmpty || list.length > _maxAccounts) return false;
  final isAccount = _shape(
    {'osu': (value) => value is String && _osUser.hasMatch(value)},
    {'host': _isName},
  );
  return ![for (final item in list) await isAccount(item)].contains(false);
}
