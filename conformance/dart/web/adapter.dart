/// The conformance adapter as a page. Compile it into a folder with index.html,
/// and give that to `bothy-conformance device --serve`.
library;

import 'dart:async';
import 'dart:js_interop';

import 'package:bothy_terminal/src/web/bindings.dart';
import 'package:bothy_terminal/web.dart';

import '../adapter/adapter.dart';

@JS('document.body.append')
external void _show(String text);

@JS('localStorage.clear')
external void _clearStorage();

Future<void> main() async {
  final page = Uri.base, crypto = await WebCrypto.load();
  const wasm = bool.fromEnvironment('dart.tool.dart2wasm');
  final adapter = Adapter(
    wasm ? 'Dart as WebAssembly' : 'Dart under dart2js',
    crypto,
    newTransport: (_) => BrowserTransport(),
    newPins: () {
      _clearStorage();
      return StoragePins.new;
    },
    newKey: page.queryParameters['variant'] == 'native' ? crypto.p256 : null,
  );
  final requests = StreamController<String>();
  final runner =
      WebSocket('${page.origin.replaceFirst('http', 'ws')}/conformance/adapter')
        ..on(
          'message',
          (event) => requests.add((event.data as JSString).toDart),
        )
        ..on('close', (_) => _show('The runner has closed the connection.'));
  await adapter.serve(requests.stream, (message) => runner.send(message.toJS));
}
