/// The offline level: each kind of vector as calls of the library.
library;

import 'dart:typed_data';

import 'package:bothy_terminal/bothy_terminal.dart' show Failure;
import 'package:bothy_terminal/src/deadline.dart';
import 'package:bothy_terminal/src/exec.dart';
import 'package:bothy_terminal/src/lock/codes.dart';
import 'package:bothy_terminal/src/lock/trust.dart';
import 'package:bothy_terminal/wire.dart';

typedef Json = Map<String, Object?>;

extension Members on Json {
  String text(String name) => this[name] as String;
  int number(String name) => this[name] as int;
  Uint8List bytes(String name) => fromHex(text(name));
  List<T> list<T>(String name) => (this[name] as List<Object?>).cast();
}

/// Returns null for a kind that a device does not have.
Future<Json?> runVector(Primitives crypto, String kind, Json v) async =>
    switch (kind) {
      'prologue' => {'prologue': toHex(_prologue(v))},
      'cek' => await _cek(crypto, await _key(crypto, v, 'ephemeral')),
      'initiator' => await _initiator(crypto, v),
      'responder' => await _responder(crypto, v),
      'frame_encode' => {'frame': toHex(_frame(v).encode())},
      'frame_decode' => _ok(
        () => _fields(Frame.decode(_from(v), v.bytes('frame'))),
      ),
      'frame_order' => {'accepted': _accepted(v, FrameReader(_from(v)).read)},
      'answer' => _ok(() {
        final answer = decodeMessage2(v.bytes('payload'), _names(v, 'offered'));
        return {'in_force': answer.inForce.toList()..sort()};
      }),
      'extension_frame' ||
      'exec_frame' ||
      'lock_frame' => _ok(() => _extensionFrame(v)),
      'extension_order' || 'exec_order' || 'lock_order' => {
        'accepted': _accepted(
          v,
          ExtendedReader(_from(v), _names(v, 'in_force')).read,
        ),
      },
      'message2_payload' => _ok(() {
        final info = decodeHostInfo(v.bytes('payload'));
        return {'host_version': info.hostVersion, 'profile': info.profile};
      }),
      'message' => _ok(() {
        decodeHello(v.text('text'));
        return {'op': 'hello'};
      }),
      'deadline' => _deadline(v),
      'exec_output' => _ok(() => _execOutput(v)),
      'lock_code' => {'code': await _kind(v).of(crypto, v.text('subject'))},
      'lock_typed_code' => switch (await _kind(
        v,
      ).read(crypto, v.text('typed'))) {
        final code => {'ok': code != null, 'code': ?code},
      },
      'lock_log' => _lockLog(await _trust(crypto, v)),
      'lock_host' => {'outcome': _lockHost(await _trust(crypto, v), v)},
      _ => null,
    };

Uint8List _prologue(Json v) =>
    prologue(v.text('session_id'), v.text('host_id'));

Future<KeyPair> _key(Primitives crypto, Json v, String name) =>
    KeyPair.of(crypto, v.bytes('${name}_private'));

Future<Json> _cek(Primitives crypto, KeyPair key) async => {
  'ephemeral_public': toHex(key.public),
  'cek': await key.hash(crypto),
};

Future<Json> _initiator(Primitives crypto, Json v) async {
  final hostKey = v.bytes('responder_static_public');
  final e = await _key(crypto, v, 'ephemeral');
  final c = Initiator(crypto, _prologue(v), hostKey, e);
  return {
    'message1': await _hex(c.writeMessage1(v.bytes('message1_payload'))),
    'message2_payload': await _hex(c.readMessage2(v.bytes('message2'))),
    ...await _transport(c, v),
  };
}

Future<Json> _responder(Primitives crypto, Json v) async {
  final s = await _key(crypto, v, 'static');
  final e = await _key(crypto, v, 'ephemeral');
  final c = Responder(crypto, _prologue(v), s, e);
  return {
    'message1_payload': await _hex(c.readMessage1(v.bytes('message1'))),
    'message2': await _hex(c.writeMessage2(v.bytes('message2_payload'))),
    ...await _transport(c, v),
  };
}

Future<Json> _transport(Channel c, Json v) async => {
  'handshake_hash': await _hex(Future.value(c.handshakeHash)),
  'steps': [for (final step in v.list<Json>('steps')) await _step(c, step)],
};

Future<String> _step(Channel c, Json step) async {
  switch (step['op']) {
    case 'send':
      return _hex(c.send(step.bytes('bytes')));
    case 'receive':
      return _hex(c.receive(step.bytes('bytes')));
    default:
      BigInt nonce(String name) => BigInt.parse(step.text(name));
      await c.skipNonces(nonce('send'), nonce('receive'));
      return 'ok';
  }
}

Role _from(Json v) => Role.values.byName(v.text('from'));

Frame _frame(Json v) {
  final type = FrameType.values.firstWhere((t) => t.label == v['type']);
  return switch (v) {
    {'cols': final int cols, 'rows': final int rows} => Frame.size(
      type,
      cols,
      rows,
    ),
    {'exit_code': final int code} => Frame.exit(code),
    {'data': final String data} => Frame(type, fromHex(data)),
    _ => Frame(type),
  };
}

Json _fields(Frame frame) => {
  'type': frame.type.label,
  if (frame.hasSize) ...{'cols': frame.cols, 'rows': frame.rows},
  if (frame.type == FrameType.data) 'data': toHex(frame.body),
  if (frame.type == FrameType.exit) 'exit_code': frame.exitCode,
};

Set<String> _names(Json v, String list) => v.text(list).split(',').toSet();

Json _extensionFrame(Json v) {
  final bytes = v.bytes('frame');
  final frame = decodeExtensionFrame(_from(v), _names(v, 'in_force'), bytes);
  if (frame != null && toHex(frame.encode()) != toHex(bytes)) {
    throw StateError('the encoder writes ${toHex(frame.encode())}');
  }
  return switch (frame) {
    null => _fields(Frame.decode(_from(v), bytes)),
    Resume() => {
      'type': 'resume',
      'turn': frame.turn,
      'output': frame.output,
      'room': frame.room,
      'replay': frame.replay,
    },
    Resumed() => {
      'type': 'resumed',
      'turn': frame.turn,
      'output': frame.output,
      'room': frame.room,
      'replay': frame.replay,
      'input': frame.input,
    },
    Ack() => {'type': 'ack', 'received': frame.received, 'room': frame.room},
    Detach() => {'type': 'detach'},
    TerminalFacts() => {'type': 'terminal', 'data': toHex(frame.body)},
    CommandFrame() => {'type': 'command', 'data': toHex(frame.body)},
    Eof() => {'type': 'eof'},
    SignalFrame() => {
      'type': 'signal',
      'signal': frame.signal,
      'count': frame.count,
    },
    Shut() => {'type': 'shut', 'stream': frame.stream},
    LockFrame() => {'type': 'lock', 'data': toHex(frame.body)},
  };
}

Json _deadline(Json v) {
  final deadline = reckon(
    (
      latestMs: v.number('latest_in_ms'),
      latestReason: v.text('latest_reason'),
      idleMs: v.number('idle_timeout_ms'),
      outputCounts: v['output_counts'] == true,
    ),
    v.number('since_answer_ms'),
    v.number('since_input_ms'),
    v.number('since_output_ms'),
  );
  return {
    'in_ms': deadline.left.inMilliseconds,
    'reason': deadline.reason,
    'warn': deadline.warn,
  };
}

Json _execOutput(Json v) {
  final records = RecordReader();
  final pieces = v
      .list<String>('bodies')
      .map(fromHex)
      .expand(records.read)
      .toList();
  records.end();
  String all(bool stderr) =>
      pieces.where((p) => p.stderr == stderr).map((p) => toHex(p.bytes)).join();
  return {'stdout': all(false), 'stderr': all(true)};
}

Code _kind(Json v) => Code.values.byName(v.text('kind'));

Future<Trust> _trust(Primitives crypto, Json v) async {
  final trust = Trust(crypto);
  for (final statement in v.list<String>('statements')) {
    await trust.apply(statement, crypto as Verifier);
  }
  return trust;
}

Json _lockLog(Trust trust) => {
  'seq': trust.seq,
  'head': ?trust.head,
  'keys': trust.keys.toList()..sort(),
  'devices': trust.devices.keys.toList()..sort(),
  'hosts': trust.hosts.keys.toList()..sort(),
};

String _lockHost(Trust trust, Json v) {
  try {
    final entry = trust.vouch(
      v.text('host_id'),
      v.text('noise_public_key'),
      v['name'] as String?,
      DateTime.fromMillisecondsSinceEpoch(v.number('now_ms')),
    );
    final answer = decodeMessage2(v.bytes('payload'), {'lock'});
    final refusal = entry.refusal(
      answer.inForce,
      allowsConsole: answer.allowsConsole,
    );
    return refusal == null ? 'accepted' : 'no_frame';
  } on Failure {
    return 'no_message1';
  } on FormatException {
    return 'no_frame';
  }
}

int _accepted(Json v, AnyFrame Function(Uint8List) read) {
  bool accepts(String frame) =>
      _ok(() => {'frame': read(fromHex(frame))})['ok'] == true;
  return v.list<String>('frames').takeWhile(accepts).length;
}

Future<String> _hex(Future<Uint8List?> call) async {
  try {
    final bytes = await call;
    return bytes == null ? 'refused' : toHex(bytes);
  } on ChannelException {
    return 'refused';
  }
}

Json _ok(Json Function() decode) {
  try {
    return {'ok': true, ...decode()};
  } on FormatException {
    return {'ok': false};
  }
}
