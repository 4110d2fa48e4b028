import 'dart:typed_data';

import 'bytes.dart';
import 'extensions.dart';
import 'frame.dart';

/// A frame of an extension. These are no [FrameType]s, so that a
/// `switch` over the base types stays complete.
sealed class ExtensionFrame implements AnyFrame {}

final class Resume implements ExtensionFrame {
  const Resume(this.turn, this.output, this.room, {required this.replay});
  final int turn, output, room;
  final bool replay;

  @override
  Uint8List encode() => _pack(0x08, _place(turn, output, room, replay));
}

final class Resumed implements ExtensionFrame {
  const Resumed(
    this.turn,
    this.output,
    this.room,
    this.input, {
    required this.replay,
  });
  final int turn, output, room, input;
  final bool replay;

  @override
  Uint8List encode() =>
      _pack(0x09, [..._place(turn, output, room, replay), ..._u64(input)]);
}

final class Ack implements ExtensionFrame {
  const Ack(this.received, this.room);
  final int received, room;

  @override
  Uint8List encode() => _pack(0x0a, [..._u64(received), ..._u32(room)]);
}

final class Detach implements ExtensionFrame {
  const Detach();

  @override
  Uint8List encode() => _pack(0x0b, const []);
}

final class TerminalFacts implements ExtensionFrame {
  const TerminalFacts(this.body);
  final Uint8List body;

  @override
  Uint8List encode() => _pack(0x0c, body);
}

final class CommandFrame implements ExtensionFrame {
  // EXE-1
  CommandFrame(this.body) {
    if (body.isEmpty || body.length > maxData || body.contains(0)) {
      throw const FormatException(
        'a command is 1 to 65,518 bytes, none of them 0',
      );
    }
  }
  final Uint8List body;

  @override
  Uint8List encode() => _pack(0x0d, body);
}

final class Eof implements ExtensionFrame {
  const Eof();

  @override
  Uint8List encode() => _pack(0x0e, const []);
}

final class SignalFrame implements ExtensionFrame {
  const SignalFrame(this.signal, this.count);
  final int signal, count;

  @override
  Uint8List encode() => _pack(0x0f, [signal, ..._u32(count)]);
}

final class Shut implements ExtensionFrame {
  const Shut(this.stream);
  final int stream;

  @override
  Uint8List encode() => _pack(0x10, [stream]);
}

final class LockFrame implements ExtensionFrame {
  const LockFrame(this.body);
  final Uint8List body;

  @override
  Uint8List encode() => _pack(0x11, body);
}

/// The body with which a `data` frame would be as long as an `ack` (RES-22).
const ackSizedBody = 12;

const _commandExtensions = {execExtension, execPtyExtension};

/// Returns null for a frame of no extension in force, which the base then
/// takes or refuses (EXT-7). A bad one throws a [FormatException].
ExtensionFrame? decodeExtensionFrame(
  Role from,
  Set<String> inForce,
  Uint8List bytes,
) {
  final type = bytes.firstOrNull ?? 0;
  final extensions = switch (type) {
    >= 0x08 && <= 0x0b => const {resumeExtension},
    0x0c => const {terminalExtension},
    0x0d => _commandExtensions,
    >= 0x0e && <= 0x10 => const {execExtension},
    0x11 => const {lockExtension},
    _ => const <String>{},
  };
  if (!extensions.any(inForce.contains)) return null;

  final body = ByteData.sublistView(bytes, 1);
  int u32(int at) => body.getUint32(at);
  int u64(int at) =>
      u32(at) < 1 << 21 ? u32(at) * _word + u32(at + 4) : throw _malformed;
  bool replay() =>
      body.getUint8(16) < 2 ? body.getUint8(16) == 1 : throw _malformed;

  // RES-1, TRM-1, EXE-1, LCK-9
  return switch ((type, from, body.lengthInBytes)) {
    (0x08, Role.device, 17) when !replay() || u64(4) == 0 => Resume(
      u32(0),
      u64(4),
      u32(12),
      replay: replay(),
    ),
    (0x09, Role.host, 25) when u32(0) != 0 => Resumed(
      u32(0),
      u64(4),
      u32(12),
      u64(17),
      replay: replay(),
    ),
    (0x0a, _, 12) => Ack(u64(0), u32(8)),
    (0x0b, Role.device, 0) => const Detach(),
    (0x0c, Role.device, >= 1 && <= 1024) => TerminalFacts(bytes.sublist(1)),
    (0x0d, Role.device, _) => CommandFrame(bytes.sublist(1)),
    (0x0e, Role.device, 0) => const Eof(),
    (0x0f, Role.device, 5) when _signals.contains(bytes[1]) && u32(1) > 0 =>
      SignalFrame(bytes[1], u32(1)),
    (0x10, Role.device, 1) when bytes[1] == 1 || bytes[1] == 2 => Shut(
      bytes[1],
    ),
    (0x11, Role.device, >= 1 && <= 2048) => LockFrame(bytes.sublist(1)),
    _ => throw _malformed,
  };
}

const _signals = {1, 2, 3, 9, 10, 12, 15};
const _malformed = FormatException('a frame of an extension is malformed');

// Under dart2js a shift keeps 32 bits and setUint64 throws. Multiplication and
// division are exact below 2^53.
const _word = 0x100000000;

List<int> _u32(int n) => (ByteData(4)..setUint32(0, n)).buffer.asUint8List();
List<int> _u64(int n) => [..._u32(n ~/ _word), ..._u32(n % _word)];

List<int> _place(int turn, int output, int room, bool replay) => [
  ..._u32(turn),
  ..._u64(output),
  ..._u32(room),
  replay ? 1 : 0,
];

Uint8List _pack(int type, List<int> body) => concat([type], body);

enum _Stage { first, replayDue, running, inputEnded, over }

/// A [FrameReader] for a channel on which extensions may be in force.
final class ExtendedReader {
  ExtendedReader(this._from, this._inForce) : _base = FrameReader(_from);

  final Role _from;
  final Set<String> _inForce;
  final FrameReader _base;
  late final _exec = _inForce.contains(execExtension);
  late var _stage = _from == Role.device || _inForce.contains(resumeExtension)
      ? _Stage.first
      : _Stage.replayDue;

  /// What a device has yet to send before `start`. Only the facts are optional.
  late final _owed = <Type>[
    if (_inForce.contains(resumeExtension)) Resume,
    if (_inForce.contains(lockExtension)) LockFrame,
    if (_inForce.contains(terminalExtension)) TerminalFacts,
    if (_commandExtensions.any(_inForce.contains)) CommandFrame,
  ];

  /// Whether a replay has begun and not ended.
  bool get replaying => _base.replaying;

  AnyFrame read(Uint8List bytes) {
    final frame =
        decodeExtensionFrame(_from, _inForce, bytes) ?? _base.read(bytes);
    _stage =
        _after(frame) ??
        (throw const FormatException('a frame is out of order'));
    return frame;
  }

  // TRM-1, EXE-2, LCK-9
  _Stage? _beforeStart(AnyFrame frame) {
    if (_owed.firstOrNull == TerminalFacts && frame is! TerminalFacts) {
      _owed.removeAt(0);
    }
    if (_owed.isEmpty) return frame is Frame ? _Stage.running : null;
    return _owed.removeAt(0) == frame.runtimeType ? _Stage.first : null;
  }

  // RES-2, EXE-2, EXE-12. The base reader has checked its own frames.
  _Stage? _after(AnyFrame frame) => switch ((_stage, frame)) {
    (_Stage.first, _) when _from == Role.device => _beforeStart(frame),
    (_Stage.first, Ack()) => _Stage.first,
    (_, Resumed(turn: != 1) || Resumed(replay: true) || Detach()) when _exec =>
      null,
    (_Stage.first, Resumed(replay: true)) => _Stage.replayDue,
    (_Stage.first, Resumed()) => _Stage.running,
    (_Stage.replayDue, Frame(type: FrameType.replayBegin)) => _Stage.running,
    (_Stage.replayDue, Frame()) when !_inForce.contains(resumeExtension) =>
      _Stage.running,
    (_Stage.running, Frame(type: FrameType.replayBegin)) => null,
    (_Stage.running, Eof()) => _Stage.inputEnded,
    (_Stage.inputEnded, Frame(type: FrameType.data)) => null,
    (_Stage.running || _Stage.inputEnded, _) => switch (frame) {
      Frame(type: FrameType.exit || FrameType.close) || Detach() => _Stage.over,
      Frame() || Ack() || SignalFrame() || Shut() => _stage,
      _ => null,
    },
    _ => null,
  };
}
