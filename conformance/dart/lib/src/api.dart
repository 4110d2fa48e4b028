import 'dart:convert';

import 'bytes.dart';
import 'failure.dart';
import 'login.dart';
import 'patience.dart';
import 'primitives.dart';
import 'transport.dart';

const _maxNonceRepeats = 3;

/// The HTTP API under `/api/v1`, with DPoP, nonces, renewal and step-up.
final class Api {
  Api(this._login, this._crypto, this._transport)
    : _patience = const Patience(),
      _parent = null;

  Api._within(Api parent, this._patience)
    : _login = parent._login,
      _crypto = parent._crypto,
      _transport = parent._transport,
      _parent = parent;

  final AnyLogin _login;
  final Primitives _crypto;
  final Transport _transport;
  final Patience _patience;
  final Api? _parent;
  String? _nonce, _refusedToken;
  Future<void>? _renewal;

  /// The one that keeps the nonce and the renewal.
  Api get _root => _parent ?? this;

  Login? get _native => _login is Login ? _login : null;

  /// Returns the answer's JSON, or throws a [Failure]. It steps up and renews
  /// the token when the server asks, each at most once (DEV-4, DEV-5).
  /// [beforeStepUp] spares the person the step-up by throwing.
  Future<Object?> call(
    String method,
    String path, [
    Object? body,
    Future<void> Function()? beforeStepUp,
    Map<String, String> headers = const {},
  ]) async {
    try {
      return await _callRenewing(method, path, body, headers);
    } on Failure catch (failure) {
      if (failure.problem != 'step_up_required') rethrow;
    }
    await beforeStepUp?.call();
    await stepUp();
    return _callRenewing(method, path, body, headers);
  }

  /// Like [call], for a route that takes a proof and no access token.
  Future<Object?> callWithoutToken(
    String method,
    String path, [
    Object? body,
  ]) => _send(method, path, body, null, const {});

  /// Shows that the person is there (DEV-5).
  Future<void> stepUp() async {
    final answer = await _callRenewing('POST', '/auth/step-up/challenge', null);
    if (answer case {
      'challenge_id': final String id,
      'challenge': final String challenge,
    }) {
      _patience.check();
      final (route, proof) = switch (_login) {
        Login(:final stepUpKey, :final loginId) => (
          'device-key',
          {
            'signature': await _sign(stepUpKey, {}, {
              'challenge': challenge,
              'sid': loginId,
            }),
          },
        ),
        CookieLogin(:final passkey) => (
          'passkey',
          {'credential': await passkey(answer['passkey_options'])},
        ),
      };
      await _callRenewing('POST', '/auth/step-up/$route', {
        'challenge_id': id,
        ...proof,
      });
    } else {
      throw const Failure(Reaction.report, 'the server sent no challenge');
    }
  }

  Future<Object?> _callRenewing(
    String method,
    String path,
    Object? body, [
    Map<String, String> headers = const {},
  ]) async {
    final token = await _token();
    try {
      return await _send(method, path, body, token, headers);
    } on Failure catch (failure) {
      if (failure.problem != 'token_expired' || token == null) rethrow;
    }
    _root._refusedToken = token;
    return _send(method, path, body, await _token(), headers);
  }

  /// Callers share one renewal: on some servers a refresh token works once.
  /// So it also runs to its end when a caller stops waiting. A cookie login has
  /// no token.
  Future<String?> _token() async {
    final tokens = _native?.tokens, root = _root;
    if (tokens == null) return null;
    if (root._refusedToken != null &&
        tokens.accessToken == root._refusedToken) {
      await _patience.answer(
        () => root._renewal ??= tokens.renew(root).whenComplete(() {
          root._renewal = null;
        }),
      );
    }
    return tokens.accessToken ??
        (throw const Failure(Reaction.logout, 'the login is over'));
  }

  // DEV-1, DEV-2, DEV-3
  Future<Object?> _send(
    String method,
    String path,
    Object? body,
    String? token,
    Map<String, String> headers,
  ) async {
    final url = '${_login.server}/api/v1$path';
    for (var repeats = 0; ; repeats++) {
      final allHeaders = {
        ...headers,
        if (token != null) 'Authorization': 'DPoP $token',
        if (_native != null)
          'DPoP': await _proof(
            method,
            url.split('?').first,
            token,
            _root._nonce,
          )
        else if (method != 'GET' && method != 'HEAD')
          'X-Console-Request': '1',
        if (body != null) 'Content-Type': 'application/json',
      };
      final text = body == null ? null : jsonEncode(body);
      final answer = await _patience.answer(
        () => _transport.request(method, Uri.parse(url), allHeaders, text),
      );
      _root._nonce = answer.headers['dpop-nonce'] ?? _root._nonce;
      final json = _tryDecode(answer.body);
      if (answer.status ~/ 100 == 2) return json;

      final retryAfter = answer.headers['retry-after'];
      final failure = Failure.refused(answer.status, json, retryAfter);
      if (failure.reaction == Reaction.logout) await _login.erase();
      if (failure.problem != 'use_dpop_nonce' || repeats == _maxNonceRepeats) {
        throw failure;
      }
    }
  }

  Future<String> _proof(
    String method,
    String url,
    String? token,
    String? nonce,
  ) async => _sign(
    _native!.dpopKey,
    {'typ': 'dpop+jwt', 'jwk': _native!.dpopKey.jwk},
    {
      'jti': toBase64Url(await _crypto.random(16)),
      'htm': method,
      'htu': url,
      if (token != null)
        'ath': toBase64Url(await _crypto.sha256(utf8.encode(token))),
      'nonce': ?nonce,
    },
  );
}

/// What an attempt needs beside calls. The package does not export it.
extension ForAttempts on Api {
  /// The same API, with each request bounded by [patience].
  Api within(Patience patience) => Api._within(_root, patience);

  // DEV-10
  Future<String> identify(String streamPath, String nonce) async {
    final token = await _token();
    final url = _login.server.replaceFirst(RegExp('^http:'), 'https:');
    return jsonEncode({
      'op': 'identify',
      'd': {
        'protocol_version': 1,
        'device_id': _login.deviceId,
        'access_token': ?token,
        if (token != null)
          'dpop': await _proof('GET', '$url$streamPath', token, nonce),
      },
    });
  }

  void renewBeforeNextCall() =>
      _root._refusedToken = _native?.tokens.accessToken;
}

Future<String> _sign(
  Signer key,
  Map<String, Object> header,
  Map<String, Object> claims,
) => compactJws(key, header, {
  ...claims,
  'iat': DateTime.now().millisecondsSinceEpoch ~/ 1000,
});

Future<String> compactJws(
  Signer key,
  Map<String, Object> header,
  Map<String, Object> claims,
) async {
  final signed = [
    {'alg': key.algorithm, ...header},
    claims,
  ].map((part) => toBase64Url(utf8.encode(jsonEncode(part)))).join('.');
  return '$signed.${toBase64Url(await key.sign(ascii.encode(signed)))}';
}

Object? _tryDecode(String body) {
  try {
    return jsonDecode(body);
  } on FormatException {
    return null;
  }
}
