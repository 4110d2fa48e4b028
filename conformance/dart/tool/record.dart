/// Prints vectors/recordings/dart.json. Its keys come from names, so it is the
/// same every time.
library;

import 'dart:convert';
import 'dart:io';
import 'dart:typed_data';

import 'package:bothy_terminal/native.dart';
import 'package:bothy_terminal/wire.dart';

const _hostId = '019b7ca9-2000-7da2-8700-da27da270000';

Future<void> main() async => stdout.write(await record(Sodium()));

Future<String> record(Primitives crypto) async {
  final json = const JsonEncoder.withIndent('  ').convert({
    'format': 1,
    'protocol': noiseProtocol,
    'generator': 'dart',
    'scenarios': [
      for (final (i, story) in _stories.entries.indexed)
        await _scenario(
          crypto,
          story.key,
          '019b7ca9-2001-7da2-8700-da27da27000${i + 1}',
          story.value,
        ),
    ],
  });
  return '$json\n';
}

Frame _data(String text) => Frame(FrameType.data, utf8.encode(text));

final _stories = <String, List<(Role, Frame)>>{
  'open, resize and exit': [
    (Role.device, Frame.size(FrameType.start, 48, 90)),
    (Role.host, _data(r'$ ')),
    (Role.device, Frame.size(FrameType.resize, 65535, 258)),
    (Role.device, _data('echo 🎯; kill -9 \$\$\r')),
    (Role.host, _data('🎯\r\n')),
    (Role.host, Frame.exit(137)),
  ],
  'attach, replay and close': [
    (Role.device, Frame.size(FrameType.start, 1, 1)),
    (Role.host, Frame(FrameType.replayBegin)),
    (Role.host, _data('\x1b[1mearlier\x1b[m')),
    (Role.host, Frame(FrameType.replayEnd)),
    (
      Role.device,
      Frame(FrameType.data, Uint8List.fromList(List.generate(256, (i) => i))),
    ),
    (Role.device, Frame(FrameType.close)),
  ],
  'a nonce of two bytes and a negative exit code': [
    (Role.device, Frame.size(FrameType.start, 80, 24)),
    for (var i = 0; i < 256; i++) (Role.host, _data('.')),
    (Role.host, Frame.exit(-1)),
  ],
};

Future<Map<String, Object>> _scenario(
  Primitives crypto,
  String name,
  String sessionId,
  List<(Role, Frame)> frames,
) async {
  final keys = <String, String>{};
  Future<KeyPair> key(String use) async {
    final private = await crypto.sha256(utf8.encode('dart/$name/$use'));
    final pair = await KeyPair.of(crypto, private);
    keys['${use}_private'] = toHex(private);
    keys['${use}_public'] = toHex(pair.public);
    return pair;
  }

  final ids = prologue(sessionId, _hostId);
  final s = await key('responder_static');
  final device = Initiator(
    crypto,
    ids,
    s.public,
    await key('initiator_ephemeral'),
  );
  final host = Responder(crypto, ids, s, await key('responder_ephemeral'));
  final message1 = await device.writeMessage1(utf8.encode('no.real.token'));
  final payload1 = await host.readMessage1(message1);
  final message2 = await host.writeMessage2(
    utf8.encode('{"v":1,"host_version":"1.0.0","profile":"shell"}'),
  );
  final payload2 = await device.readMessage2(message2);
  return {
    'name': name,
    'session_id': sessionId,
    'host_id': _hostId,
    ...keys,
    'message1_payload': toHex(payload1),
    'message1': toHex(message1),
    'message2_payload': toHex(payload2),
    'message2': toHex(message2),
    'handshake_hash': toHex(device.handshakeHash!),
    'transport': [
      for (final (from, frame) in frames)
        {
          'from': from.name,
          'frame': toHex(frame.encode()),
          'message': toHex(
            await (from == Role.device ? device : host).send(frame.encode()),
          ),
        },
    ],
  };
}
