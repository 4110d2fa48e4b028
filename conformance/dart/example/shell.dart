/// Reaches a real shell.
///
///     bothy demo --serve demo.json
///     dart run example/shell.dart demo.json   # in another terminal
library;

import 'dart:convert';
import 'dart:io';

import 'package:bothy_terminal/bothy_terminal.dart';
import 'package:bothy_terminal/native.dart';

import 'plain_text.dart';

Future<void> main(List<String> arguments) async {
  if (arguments.length != 1) _fail('usage: shell.dart FILE', 2);
  try {
    final code = await _show(await _open(File(arguments.single)));
    await stdout.flush();
    exit(code);
  } on Failure catch (failure) {
    _fail('$failure', 255);
  } on FileSystemException catch (e) {
    _fail('${e.path}: ${e.osError?.message ?? e.message}', 2);
  } on FormatException catch (e) {
    _fail('${arguments.single}: ${e.message}', 2);
  }
}

Future<Attachment> _open(File file) {
  final demo = jsonDecode(file.readAsStringSync());
  if (demo case {
    'url': final String url,
    'host_id': final String hostId,
    'profile': final String profile,
    'device_id': final String deviceId,
    'login_id': final String loginId,
    'access_token': final String access,
    'refresh_token': final String refresh,
    'dpop_jwk': {'d': final String dpopSeed},
    'step_up_jwk': {'d': final String stepUpSeed},
  }) {
    final sodium = Sodium();
    Signer key(String d) => sodium.ed25519(base64.decode(base64.normalize(d)));
    final device = Device(
      Login(
        server: url,
        deviceId: deviceId,
        loginId: loginId,
        tokens: RefreshTokens(access, refresh),
        dpopKey: key(dpopSeed),
        stepUpKey: key(stepUpSeed),
      ),
      crypto: sodium,
      transport: IoTransport(),
      pins: MemoryPins(), // Each demo has a new host. An app uses FilePins.
    );
    return device.open(hostId: hostId, profile: profile, cols: 80, rows: 24);
  }
  throw const FormatException('not a file of "bothy demo --serve"');
}

/// Sends lines as they are typed, and returns the program's exit code.
Future<int> _show(Attachment shell) async {
  final typing = stdin.listen((bytes) => shell.write(bytes).ignore());
  typing.onDone(() => shell.write([0x04]).ignore());
  final screen = const Utf8Decoder(
    allowMalformed: true,
  ).startChunkedConversion(PlainText(stdout));
  try {
    await for (final event in shell.events) {
      switch (event) {
        case Output(:final bytes):
          screen.add(bytes);
        case Exited(:final code):
          return code;
        case CutOff(:final failure):
          stderr.writeln('the output is cut off: $failure');
        case ReplayBegins() || Left():
      }
    }
    return 255;
  } finally {
    typing.cancel().ignore();
  }
}

Never _fail(String message, int code) {
  stderr.writeln(message);
  exit(code);
}
