import 'dart:async';
import 'dart:convert';

import 'package:bothy_terminal/bothy_terminal.dart';
import 'package:bothy_terminal/native.dart';
import 'package:bothy_terminal/wire.dart';

import '../adapter/vectors.dart';
import '../example/plain_text.dart';
import 'support/forwarder.dart';
import 'support/harness.dart';

void main() => run({
  // DEV-1, DEV-5, DEV-7, DEV-10, DEV-18
  'the example reaches a real shell': () async {
    final (code, output) = await _example(
      await _demo(),
      r'echo $((6 * 7))x; exit 7'
      '\n',
    );
    expect(output.contains('42x'), true, output);
    expect(code, 7);
  },
  // DEV-17, DEV-21
  'a renewed login attaches to a real session and gets its replay': () async {
    final demo = readJson(await _demo());
    final tokens = RefreshTokens(
      demo.text('access_token'),
      demo.text('refresh_token'),
    );
    final device = _device(demo, tokens), hostId = demo.text('host_id');
    await tokens.renew(device.api);
    expect(tokens.accessToken == demo['access_token'], false);

    final first = await device.open(
      hostId: hostId,
      profile: 'shell',
      cols: 80,
      rows: 24,
    );
    await first.write(
      utf8.encode(
        r'echo $((6 * 7))x'
        '\n',
      ),
    );
    var live = '';
    await for (final event in first.events) {
      if (event is Output) live += latin1.decode(event.bytes);
      if (live.contains('42x')) break;
    }
    final second = await device.attach(
      hostId: hostId,
      sessionId: first.sessionId,
      cols: 91,
      rows: 17,
    );
    await second.write(utf8.encode('stty size; exit 3\n'));
    final events = await second.events.toList();
    String text({required bool replay}) => latin1.decode([
      for (final e in events)
        if (e is Output && e.replay == replay) ...e.bytes,
    ]);
    expect(events.first is ReplayBegins, true);
    expect(text(replay: true).contains('42x'), true, text(replay: true));
    expect(text(replay: false).contains('17 91'), true, text(replay: false));
    expect((events.last as Exited).code, 3);
  },
  // RES-12, RES-14, RES-20, RES-26, TRM-1
  'a real session loses nothing, however often its link is cut': () async {
    final (shell, link) = await _cuttable();
    final lines = [for (var i = 0; i < 100000; i++) '$i\n'].join();
    await shell.write(
      utf8.encode(
        r'stty raw -echo; echo "<$COLORTERM"">"; '
        'head -c ${lines.length}; exit 3\n',
      ),
    );
    var downs = 0, sinceCut = 0, pasted = false;
    shell.statusChanges
        .map((s) => s.linkUp)
        .distinct()
        .listen((up) => downs += up ? 0 : 1);
    final output = StringBuffer();
    await for (final event in shell.events) {
      if (event is! Output) {
        expect(event is Exited ? event.code : event, 3);
        break;
      }
      output.write(latin1.decode(event.bytes));
      if (!pasted && '$output'.contains('<truecolor>\n')) {
        pasted = true;
        unawaited(shell.write(utf8.encode(lines)));
      }
      if ((sinceCut += event.bytes.length) > 50000) {
        sinceCut = 0;
        link.cut();
      }
    }
    final copy = '$output'.split('<truecolor>\n').last;
    // The shell may say "exit" or "logout" after it.
    expect(
      [copy.startsWith(lines), copy.length < lines.length + 20],
      [true, true],
    );
    expect(downs >= 3, true, 'the link went down $downs times');
  },
  // RES-24
  'the last output and the exit code wait for a device that is away': () async {
    final (shell, link) = await _cuttable();
    final file = File('${temporaryFolder().path}/away');
    await shell.write(
      utf8.encode(
        'echo \$((6 * 7))x; until [ -e ${file.path} ]; do sleep 0.05; done; '
        'echo \$((6 * 8))x; exec sh -c "rm ${file.path}; exit 3"\n',
      ),
    );
    var output = '', cut = false;
    int? code;
    await for (final event in shell.events) {
      if (event is Exited) code = event.code;
      if (event is Output) output += latin1.decode(event.bytes);
      if (cut || !output.contains('42x')) continue;
      cut = link.down = true;
      link.cut();
      for (file.createSync(); file.existsSync();) {
        await Future<void>.delayed(const Duration(milliseconds: 20));
      }
      link.down = false;
    }
    expect([RegExp('4[28]x').allMatches(output).length, code], [2, 3], output);
  },
  // RES-27
  'a real close is confirmed, with a link and without one': () async {
    for (final cut in [false, true]) {
      final (shell, link) = await _cuttable();
      await shell.statusChanges.firstWhere((s) => s.linkUp);
      if (cut) {
        link
          ..down = true
          ..cut();
        await shell.statusChanges.firstWhere((s) => !s.linkUp);
      }
      final closed = shell.close();
      link.down = false;
      expect(await closed, true);
    }
  },
  // EXE-10, EXE-13
  "a real command's streams arrive whole and apart across cuts": () async {
    final (start, link) = await _commands();
    final cat = await start('cat; echo done >&2; exit 3');
    final input = [for (var i = 0; i < 1 << 20; i++) i % 251];
    unawaited(cat.write(input).then((_) => cat.endInput()));
    final stdout = <int>[], stderr = <int>[];
    var cuts = 0;
    await for (final event in cat.events) {
      if (event is! Output) {
        expect(event is Exited ? event.code : event, 3);
        break;
      }
      (event.stderr ? stderr : stdout).addAll(event.bytes);
      if (stdout.length > (cuts + 1) * 250000 && cuts++ < 3) link.cut();
    }
    expect(latin1.decode(stdout) == latin1.decode(input), true);
    expect(latin1.decode(stderr), 'done\n');
  },
  // EXE-14, EXE-15
  'a signal and a shut stream end a real command as in a pipeline': () async {
    final (start, _) = await _commands();
    for (final (act, code) in <(void Function(RemoteProcess), int)>[
      ((yes) => yes.signal(RemoteSignal.term), 143),
      ((yes) => yes.shut(), 141),
    ]) {
      final yes = await start('yes');
      act(yes);
      expect((await yes.events.last as Exited).code, code);
    }
  },
  // DEV-29
  'the example names an unusable file without quoting it': () async {
    final file = File('${temporaryFolder().path}/demo.json')
      ..writeAsStringSync('{"access_token":"secret');
    expect(
      (await _example(file, '')).toString(),
      (
        2,
        '${file.path}: Unterminated string${Platform.lineTerminator}',
      ).toString(),
    );
  },
  // DEV-25, DEV-26
  'the example shows no escape sequence, however it is cut': () {
    final shown = StringBuffer();
    const output =
        'a\x1b]52;c;aGk=\x07b\x1b[21tc\x1b]8;;x\x1b\\é\x1b(B\x9b\x05\r\n';
    output.split('').forEach(PlainText(shown).add);
    expect('$shown', 'abcé\r\n');
  },
});

Future<File> _demo() async {
  final bothy = Platform.environment['BOTHY'] ?? '../../bin/bothy';
  if (!File(bothy).existsSync()) skip('$bothy is missing (make build)');
  final file = File('${temporaryFolder().path}/demo.json');
  // The person's own start-up files must not run.
  final scratch = {'HOME': file.parent.path, 'SHELL': '/bin/sh'};
  final demo = await Process.start(bothy, [
    'demo',
    '--serve',
    file.path,
  ], environment: scratch);
  cleanUp(() {
    demo.kill();
    return demo.exitCode;
  });
  demo.stdout.drain<void>().ignore();
  String? ended;
  utf8.decodeStream(demo.stderr).then((text) => ended = text).ignore();
  while (!file.existsSync()) {
    expect(ended, null, 'the demo has ended');
    await Future<void>.delayed(const Duration(milliseconds: 20));
  }
  return file;
}

Future<(Device, String, Forwarder)> _forwarded() async {
  final demo = readJson(await _demo());
  final link = await Forwarder.to(Uri.parse(demo.text('url')).port);
  final tokens = RefreshTokens(
    demo.text('access_token'),
    demo.text('refresh_token'),
  );
  return (_device(demo, tokens, link.client), demo.text('host_id'), link);
}

Future<(Future<RemoteProcess> Function(String), Forwarder)> _commands() async {
  final (device, hostId, link) = await _forwarded();
  return (
    (String line) => device.exec(
      hostId: hostId,
      profile: 'shell',
      command: utf8.encode(line),
    ),
    link,
  );
}

Future<(Session, Forwarder)> _cuttable() async {
  final (device, hostId, link) = await _forwarded();
  final shell = await device.openSession(
    hostId: hostId,
    profile: 'shell',
    cols: 80,
    rows: 24,
    terminal: {'COLORTERM': 'truecolor'},
  );
  cleanUp(shell.detach);
  return (shell, link);
}

Future<(int, String)> _example(File file, String input) async {
  final example = await Process.start(Platform.resolvedExecutable, [
    'example/shell.dart',
    file.path,
  ]);
  cleanUp(example.kill);
  example.stdin.write(input);
  final output = await Future.wait(
    [example.stdout, example.stderr].map(utf8.decodeStream),
  );
  return (await example.exitCode, output.join());
}

Device _device(Json demo, Tokens tokens, [HttpClient? client]) {
  final sodium = Sodium();
  Signer key(String name) =>
      sodium.ed25519(keyFromBase64Url((demo[name] as Json).text('d')));
  return Device(
    Login(
      server: demo.text('url'),
      deviceId: demo.text('device_id'),
      loginId: demo.text('login_id'),
      tokens: tokens,
      dpopKey: key('dpop_jwk'),
      stepUpKey: key('step_up_jwk'),
    ),
    crypto: sodium,
    transport: IoTransport(client),
    pins: MemoryPins(),
  );
}
