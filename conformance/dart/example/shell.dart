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

Future<Session> _open(File file) {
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
    return device.openSession(
      hostId: hostId,
      profile: profile,
      cols: 80,
      rows: 24,
      terminal: {...Platform.environment, 'TERM': 'dumb'},
    );
  }
  throw const FormatException('not a file of "bothy demo --serve"');
}

/// Shows the output, and returns the program's exit code.
Future<int> _show(Session shell) async {
  _type(shell).ignore(); // It throws once the session has ended.
  _showStatus(shell);
  final screen = const Utf8Decoder(
    allowMalformed: true,
  ).startChunkedConversion(PlainText(stdout));
  await for (final event in shell.events) {
    switch (event) {
      case Output(:final bytes):
        screen.add(bytes);
        await stdout.flush(); // The host gets room only for what is shown.
      case ReplayBegins(gap: true):
        stderr.writeln('[output may be missing; the latest follows again]');
      case Exited(:final code):
        return code;
      case CutOff(:final failure):
        stderr.writeln('the output is cut off: $failure');
      case ReplayBegins() || Left():
    }
  }
  return 255;
}

/// Sends lines as they are typed. During a hold, a line is the answer to it.
Future<void> _type(Session shell) async {
  await for (final bytes in stdin) {
    if (shell.status.hold == null) {
      await shell.write(bytes);
    } else if (stdin.hasTerminal) {
      shell.release(send: latin1.decode(bytes).trim() == 'y');
    }
  }
  await shell.write([0x04]);
}

void _showStatus(Session shell) {
  var was = shell.status;
  shell.statusChanges.listen((now) {
    if (shell.lastFailure != null &&
        (now.linkUp != was.linkUp || !now.linkUp)) {
      stderr.writeln(
        now.linkUp
            ? '[the link is back]'
            : '[the link is down; ${now.waiting} bytes of input wait]',
      );
    }
    if (now.hold != null && now.hold != was.hold) {
      stderr.writeln(
        now.hold == Hold.waited
            ? '[input has waited for more than 10 s]'
            : '[some input may have been lost]',
      );
      if (stdin.hasTerminal) {
        stderr.writeln('[send the ${now.waiting} bytes that wait? y/N]');
      } else {
        shell.detach().ignore(); // Nobody is there to ask.
      }
    }
    was = now;
  });
}

Never _fail(String message, int code) {
  stderr.writeln(message);
  exit(code);
}
