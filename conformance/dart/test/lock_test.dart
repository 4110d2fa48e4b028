/// What the conformance suite cannot bring about: a store that fails or is
/// changed, and requests that overlap.
library;

import 'dart:convert';

import 'package:bothy_terminal/bothy_terminal.dart';
import 'package:bothy_terminal/native.dart';
import 'package:bothy_terminal/src/lock/codes.dart';

import '../adapter/vectors.dart';
import 'support/harness.dart';
import 'support/peer.dart';

/// A key, a device, a host, and the host's revocation.
final _log =
    (readJson(File('$vectorsFolder/extensions/lock_log.json'))
                .list<Json>('vectors')
                .firstWhere((v) => v['id'] == 'lock_log/revoke-host')['input']
            as Json)
        .list<String>('statements');

void main() => run({
  // LCK-7
  'trust that could not be stored is not acted on': () async {
    final (peer, lock, file) = await _joined();
    Future<Object> hosts() async => [
      ...(await lock.status())!.hostNames.values,
    ];
    peer.log = _log;
    final obstacle = Directory('${file.path}.new')..createSync();
    await thrownBy<FileSystemException>(lock.update);
    expect(await hosts(), ['workshop']);
    obstacle.deleteSync();
    await Future.wait([lock.update(), lock.update()]);
    expect([await hosts(), readJson(file)['statements']], [<String>[], _log]);
  },
  // LCK-7
  'a changed or newer store is an error': () async {
    final (_, lock, file) = await _joined();
    final stored = readJson(file);
    final [first, second, third, _] = _log;
    String resigned(String text) =>
        text.substring(0, text.length - 86) +
        first.substring(first.length - 86);
    Future<void> refused(Json change, String why) async {
      file.writeAsStringSync(jsonEncode({...stored, ...change}));
      final failure = await thrownBy<Failure>(lock.status);
      expect('$failure'.contains(why), true, '$failure');
    }

    for (final statements in [
      <String>[],
      [first, third],
      [first, resigned(second), third],
      [first, second, resigned(third)],
    ]) {
      await refused({'statements': statements}, 'damaged');
    }
    await refused({'version': 2}, 'newer version');
  },
});

/// A device that has joined before the revocation.
Future<(Peer, Lock, File)> _joined() async {
  final sodium = Sodium(), file = File('${temporaryFolder().path}/lock.json');
  final peer = Peer(
    lock: (key: sodium.ed25519(), verifier: sodium, store: FileLockStore(file)),
  )..log = _log.sublist(0, 3);
  final lock = peer.device.lock!;
  await lock.join(await Code.log.of(sodium, _log.first));
  return (peer, lock, file);
}
