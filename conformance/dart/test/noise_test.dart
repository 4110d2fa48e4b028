import 'package:bothy_terminal/native.dart';
import 'package:bothy_terminal/wire.dart';

import '../adapter/vectors.dart';
import 'support/harness.dart';

// CHN-1, CHN-8
void main() => run({
  for (final name in ['cacophony', 'noise-c'])
    'public Noise vectors of $name': () async {
      final folder = Platform.environment['NOISE_VECTORS'] ?? '';
      if (folder.isEmpty) skip('NOISE_VECTORS is not set (make noise-vectors)');
      final ours = readJson(File('$folder/$name.json'))
          .list<Json>('vectors')
          .where((v) => (v['protocol_name'] ?? v['name']) == noiseProtocol);
      expect(ours.isNotEmpty, true, 'an entry for $noiseProtocol');
      await Future.forEach(ours, _replay);
    },
});

Future<void> _replay(Json v) async {
  final crypto = Sodium();
  Future<KeyPair> key(String name) => KeyPair.of(crypto, v.bytes(name));
  final device = Initiator(
    crypto,
    v.bytes('init_prologue'),
    v.bytes('init_remote_static'),
    await key('init_ephemeral'),
  );
  final host = Responder(
    crypto,
    v.bytes('resp_prologue'),
    await key('resp_static'),
    await key('resp_ephemeral'),
  );
  for (final (i, m) in v.list<Json>('messages').indexed) {
    final (write, read) = switch (i) {
      0 => (device.writeMessage1, host.readMessage1),
      1 => (host.writeMessage2, device.readMessage2),
      _ when i.isEven => (device.send, host.receive),
      _ => (host.send, device.receive),
    };
    expect(
      toHex(await write(m.bytes('payload'))),
      m['ciphertext'],
      'writing $i',
    );
    expect(
      toHex(await read(m.bytes('ciphertext'))),
      m['payload'],
      'reading $i',
    );
  }
  expect(toHex(device.handshakeHash!), v['handshake_hash']);
  expect(toHex(host.handshakeHash!), v['handshake_hash']);
}
