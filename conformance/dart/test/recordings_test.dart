import 'package:bothy_terminal/native.dart';
import 'package:bothy_terminal/wire.dart';

import '../adapter/vectors.dart';
import '../tool/record.dart';
import 'support/harness.dart';

final _crypto = Sodium();

// CHN-1, CHN-2, CHN-8, FRM-1
void main() => run({
  'dart.json is what tool/record.dart prints': () async {
    final text = File('$vectorsFolder/recordings/dart.json').readAsStringSync();
    expect(
      text.replaceAll('\r', '') == await record(_crypto),
      true,
      'run make dart-recording',
    );
  },
  for (final file in jsonFiles('$vectorsFolder/recordings'))
    for (final s in readJson(file).list<Json>('scenarios')) ...{
      '${file.path}: ${s['name']}, as the device': () => _asDevice(s),
      '${file.path}: ${s['name']}, as the host': () => _asHost(s),
    },
});

Future<void> _asDevice(Json s) async {
  final ids = prologue(s.text('session_id'), s.text('host_id'));
  final hostKey = s.bytes('responder_static_public');
  final c = Initiator(
    _crypto,
    ids,
    hostKey,
    await _key(s, 'initiator_ephemeral'),
  );
  expect(
    toHex(await c.writeMessage1(s.bytes('message1_payload'))),
    s['message1'],
  );
  expect(
    toHex(await c.readMessage2(s.bytes('message2'))),
    s['message2_payload'],
  );
  await _transport(c, Role.device, s);
}

Future<void> _asHost(Json s) async {
  final ids = prologue(s.text('session_id'), s.text('host_id'));
  final hostKey = await _key(s, 'responder_static');
  final c = Responder(
    _crypto,
    ids,
    hostKey,
    await _key(s, 'responder_ephemeral'),
  );
  expect(
    toHex(await c.readMessage1(s.bytes('message1'))),
    s['message1_payload'],
  );
  expect(
    toHex(await c.writeMessage2(s.bytes('message2_payload'))),
    s['message2'],
  );
  await _transport(c, Role.host, s);
}

Future<KeyPair> _key(Json s, String name) async {
  final key = await KeyPair.of(_crypto, s.bytes('${name}_private'));
  expect(toHex(key.public), s['${name}_public'], name);
  return key;
}

Future<void> _transport(Channel c, Role role, Json s) async {
  expect(toHex(c.handshakeHash!), s['handshake_hash']);
  for (final (i, m) in s.list<Json>('transport').indexed) {
    final from = Role.values.byName(m.text('from'));
    if (from == role) {
      expect(toHex(await c.send(m.bytes('frame'))), m['message'], 'sending $i');
    } else {
      final frame = Frame.decode(from, await c.receive(m.bytes('message')));
      expect(toHex(frame.encode()), m['frame'], 'receiving $i');
    }
  }
}
