/// Primitives, network, passkeys and storage for a browser, under dart2js and
/// as WebAssembly.
library;

export 'src/web/browser_transport.dart';
export 'src/web/passkey.dart';
export 'src/web/storage_pins.dart';
export 'src/web/web_crypto.dart';
