/// The conformance adapter.
///
///     dart run bin/adapter.dart            # on stdin and stdout
///     dart run bin/adapter.dart ws://...   # dials the runner, as an app would
library;

import 'dart:convert';
import 'dart:io';

import 'package:bothy_terminal/native.dart';

import '../adapter/adapter.dart';

Future<void> main(List<String> arguments) async {
  final sodium = Sodium();
  final folder = Directory.systemTemp.createTempSync('bothy-dart-');
  final pins = File('${folder.path}/pins.json');
  Never end() {
    folder.deleteSync(recursive: true);
    exit(0);
  }

  if (!Platform.isWindows) ProcessSignal.sigterm.watch().listen((_) => end());
  IoTransport? transport;
  final adapter = Adapter(
    'Dart on the VM',
    sodium,
    newTransport: (login) {
      transport?.close();
      final trust = SecurityContext();
      if (login['ca'] case final String ca) {
        trust.setTrustedCertificatesBytes(ascii.encode(ca));
      }
      return transport = IoTransport(HttpClient(context: trust));
    },
    newPins: () {
      if (pins.existsSync()) pins.deleteSync();
      return () => FilePins(pins);
    },
    damagePins: () {
      if (!pins.existsSync()) return; // under a lock there may be none
      pins.writeAsStringSync(pins.readAsStringSync().substring(0, 20));
    },
    newKey: sodium.ed25519,
    features: ['tls', 'timers', 'damage'],
  );
  if (arguments case [final url]) {
    final runner = await WebSocket.connect(url);
    await adapter.serve(runner.cast(), runner.add);
  } else {
    final lines = stdin.transform(utf8.decoder).transform(const LineSplitter());
    await adapter.serve(lines, stdout.writeln);
    await stdout.flush();
  }
  end();
}
