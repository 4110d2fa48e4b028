import 'dart:typed_data';

import 'bytes.dart';
import 'extensions.dart';
import 'frame.dart';

/// A frame of `resume` or `terminal`. These are no [FrameType]s, so that a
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

/// Returns null for a frame of no extension in force, which the base then
/// takes or refuses (EXT-7). A bad one throws a [FormatException].
ExtensionFrame? decodeExtensionFrame(
  Role from,
  Set<String> inForce,
  Uint8List bytes,
) {
  final type = bytes.firstOrNull ?? 0;
  final extension = type == 0x0c ? terminalExtension : resumeExtension;
  if (type < 0x08 || type > 0x0c || !inForce.contains(extension)) return null;

  final body = ByteData.sublistView(bytes, 1);
  int u32(int at) => body.getUint32(at);
  int u64(int at) =>
      u32(at) < 1 << 21 ? u32(at) * _word + u32(at + 4) : throw _malformed;
  bool replay() =>
      body.getUint8(16) < 2 ? body.getUint8(16) == 1 : throw _malformed;

  // RES-1, TRM-1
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
    _ => throw _malformed,
  };
}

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

enum _Stage { first, resume, terminal, replayDue, running, over }

/// A [FrameReader] for a channel on which extensions may be in force.
final class ExtendedReader {
  ExtendedReader(this._from, this._inForce) : _base = FrameReader(_from);

  final Role _from;
  final Set<String> _inForce;
  final FrameReader _base;
  late var _stage = _inForce.contains(resumeExtension)
      ? _Stage.first
      : _from == Role.device
      ? _Stage.resume
      : _Stage.replayDue;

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

  // RES-2, TRM-1. The base reader has checked the order of its own frames.
  _Stage? _after(AnyFrame frame) => switch ((_stage, frame)) {
    (_Stage.first, Resume()) => _Stage.resume,
    (_Stage.first, Ack()) when _from == Role.host => _Stage.first,
    (_Stage.first, Resumed(replay: true)) => _Stage.replayDue,
    (_Stage.first, Resumed()) => _Stage.running,
    (_Stage.resume, TerminalFacts()) => _Stage.terminal,
    (_Stage.resume || _Stage.terminal, Frame()) => _Stage.running,
    (_Stage.replayDue, Frame(type: FrameType.replayBegin)) => _Stage.running,
    (_Stage.replayDue, Frame()) when !_inForce.contains(resumeExtension) =>
      _Stage.running,
    (_Stage.running, Frame(type: FrameType.replayBegin)) => null,
    (_Stage.running, Frame(type: FrameType.exit || FrameType.close)) ||
    (_Stage.running, Detach()) => _Stage.over,
    (_Stage.running, Frame() || Ack()) => _Stage.running,
    _ => null,
  };
}
