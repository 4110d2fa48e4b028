import 'package:bothy_terminal/bothy_terminal.dart';
import 'package:bothy_terminal/native.dart';

import 'support/harness.dart';

const _server = 'https://terminal.example';
const _host = '019b7ca9-0002-7b22-9d4f-6a1e3c7f0b21';

// DEV-22
void main() => run({
  'pins outlast their store, apart for each server': () async {
    final file = File('${temporaryFolder().path}/new/pins.json');
    await Future.wait([
      FilePins(file).store(_server, _host, const Pin('a', 1, 'A')),
      FilePins(file).store('$_server/b', _host, const Pin('b', 2, 'B')),
    ]);
    expect((await FilePins(file).load(_server, _host))?.key, 'a');
    expect((await FilePins(file).load('$_server/b', _host))?.key, 'b');
    expect(await FilePins(file).load('$_server/c', _host), null);
  },
  'a file of version 1 opens, also with a BOM and CRLF': () async {
    final text = File('test/fixtures/pins-v1.json').readAsStringSync();
    for (final saved in [text, '\ufeff${text.replaceAll('\n', '\r\n')}']) {
      final pin = await FilePins(_holding(saved)).load(_server, _host);
      expect(pin?.key, 'AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8');
    }
  },
  for (final (text, cause) in [
    ('{"version":2}', 'a newer version'),
    ('{"version":1,"pins":{"x":{}}}', 'damaged pins'),
    ('', 'damaged pins'),
  ])
    'the file "$text" is refused and left alone': () async {
      final file = _holding(text), pins = FilePins(file);
      final failure = await thrownBy<Failure>(() => pins.load(_server, _host));
      expect('$failure', '${file.path} holds $cause');
      await thrownBy<Failure>(
        () => pins.store(_server, _host, const Pin('a', 1, 'A')),
      );
      expect(file.readAsStringSync(), text);
    },
});

File _holding(String text) =>
    File('${temporaryFolder().path}/pins.json')..writeAsStringSync(text);
