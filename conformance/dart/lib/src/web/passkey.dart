import 'dart:convert';
import 'dart:js_interop';

import '../failure.dart';

/// A `Passkey` that asks the browser. It throws a [Failure] if the person
/// cancels, or has no passkey for the server.
Future<Object?> browserPasskey(Object? options) async {
  try {
    final request = _Request(publicKey: _parseOptions(options.jsify()));
    return jsonDecode(_stringify(await _getCredential(request).toDart));
  } catch (_) {
    throw const Failure(Reaction.report, 'the browser gave no passkey');
  }
}

@JS('PublicKeyCredential.parseRequestOptionsFromJSON')
external JSObject _parseOptions(JSAny? options);

@JS('navigator.credentials.get')
external JSPromise<JSObject> _getCredential(_Request request);

@JS('JSON.stringify')
external String _stringify(JSObject value);

extension type _Request._(JSObject _) implements JSObject {
  external factory _Request({JSObject publicKey});
}
