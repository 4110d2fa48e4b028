import 'api.dart';
import 'bytes.dart';
import 'failure.dart';
import 'primitives.dart';

/// What a device holds after it has logged in. Both kinds throw a
/// [FormatException] for a server that must not get credentials.
sealed class AnyLogin {
  AnyLogin._(String server, String deviceId)
    : server = _checkServer(server),
      deviceId = checkId(deviceId);

  /// The server's URL, with no final slash.
  final String server;
  final String deviceId;

  /// The server has revoked the login.
  Future<void> erase();
}

/// The login of a native device: tokens and two keys.
final class Login extends AnyLogin {
  Login({
    required String server,
    required String deviceId,
    required this.loginId,
    required this.tokens,
    required this.dpopKey,
    required this.stepUpKey,
  }) : super._(server, deviceId);

  final String loginId;
  final Tokens tokens;
  final Signer dpopKey, stepUpKey;

  @override
  Future<void> erase() => tokens.erase();
}

/// Answers `passkey_options` with a credential, both in WebAuthn's JSON form.
typedef Passkey = Future<Object?> Function(Object? options);

/// The login of a page on the server's origin, whose cookie the browser sends
/// (DEV-3).
final class CookieLogin extends AnyLogin {
  CookieLogin({
    required String server,
    required String deviceId,
    required this.passkey,
    this.onLogout,
  }) : super._(server, deviceId);

  /// Called for each step-up. `browserPasskey` asks the browser.
  final Passkey passkey;

  /// The login was revoked: have the person log in.
  final void Function()? onLogout;

  @override
  Future<void> erase() async => onLogout?.call();
}

/// The tokens of a login. Servers differ in how they are renewed.
abstract interface class Tokens {
  /// Null once erased.
  String? get accessToken;

  /// Gets a new [accessToken] or throws a [Failure]. Calls never overlap.
  Future<void> renew(Api api);

  /// Forgets the tokens, in storage too: the login was revoked.
  Future<void> erase();
}

/// Tokens that `POST /auth/refresh` renews, as on the reference server.
final class RefreshTokens implements Tokens {
  /// [save] stores each new pair. It gets nulls when the login is over.
  RefreshTokens(String this._access, String this._refresh, {this.save});

  final Future<void> Function(String? access, String? refresh)? save;
  String? _access, _refresh;

  @override
  String? get accessToken => _access;

  @override
  Future<void> renew(Api api) async {
    final answer = await api.callWithoutToken('POST', '/auth/refresh', {
      'refresh_token': _refresh,
    });
    if (answer case {
      'access_token': final String access,
      'refresh_token': final String refresh,
    }) {
      // A revocation in the meantime stands (DEV-40).
      return _access == null ? null : _set(access, refresh);
    }
    throw const Failure(Reaction.report, 'the server sent no new tokens');
  }

  @override
  Future<void> erase() => _set(null, null);

  Future<void> _set(String? access, String? refresh) async {
    _access = access;
    _refresh = refresh;
    await save?.call(access, refresh);
  }
}

final _loopback = RegExp(r'^(localhost|::1|127(\.\d{1,3}){3})$');

String _checkServer(String text) {
  final url = Uri.tryParse(text.trim());
  if (url == null ||
      !(url.isScheme('https') || url.isScheme('http')) ||
      url.host.isEmpty ||
      url.userInfo.isNotEmpty ||
      url.hasQuery ||
      url.hasFragment) {
    throw const FormatException("the server's URL is not https://host[/path]");
  }
  // DEV-30
  if (url.isScheme('http') && !_loopback.hasMatch(url.host)) {
    throw const FormatException('plain http is for loopback addresses only');
  }
  return '$url'.replaceFirst(RegExp(r'/+$'), '');
}
