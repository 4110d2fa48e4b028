import 'package:bothy_terminal/native.dart';
import 'package:bothy_terminal/wire.dart';

import '../adapter/vectors.dart';
import '../tool/record.dart';
import 'support/harness.dart';

final _crypto = Sodium();

// CHN-1, CHN-2, CHN-8, FRM-1
void main() => run({
  'dart.json is what tool/record.dart prints': () {
    final text = File('$vectorsFolder/recordings/dart.json').readAsStringSync();
    expect(
      text.replaceAll('\r', '') == record(_crypto),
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

void _asDevice(Json s) {
  final ids = prologue(s.text('session_id'), s.text('host_id'));
  final hostKey = s.bytes('responder_static_public');
  final c = Initiator(_crypto, ids, hostKey, _key(s, 'initiator_ephemeral'));
  expect(toHex(c.writeMessage1(s.bytes('message1_payload'))), s['message1']);
  expect(toHex(c.readMessage2(s.bytes('message2'))), s['message2_payload']);
  _transport(c, Role.device, s);
}

void _asHost(Json s) {
  final ids = prologue(s.text('session_id'), s.text('host_id'));
  final hostKey = _key(s, 'responder_static');
  final c = Responder(_crypto, ids, hostKey, _key(s, 'responder_ephemeral'));
  expect(toHex(c.readMessage1(s.bytes('message1'))), s['message1_payload']);
  expect(toHex(c.writeMessage2(s.bytes('message2_payload'))), s['message2']);
  _transport(c, Role.host, s);
}

KeyPair _key(Json s, String name) {
  final key = KeyPair(_crypto, s.bytes('${name}_private'));
  expect(toHex(key.public), s['${name}_public'], name);
  return key;
}

void _transport(Channel c, Role role, Json s) {
  expect(toHex(c.handshakeHash!), s['handshake_hash']);
  for (final (i, m) in s.list<Json>('transport').indexed) {
    final from = Role.values.byName(m.text('from'));
    if (from == role) {
      expect(toHex(c.send(m.bytes('frame'))), m['message'], 'sending $i');
    } else {
      final frame = Frame.decode(from, c.receive(m.bytes('message')));
      expect(toHex(frame.encode()), m['frame'], 'receiving $i');
    }
  }
}
