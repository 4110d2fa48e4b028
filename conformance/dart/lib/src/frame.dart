import 'dart:typed_data';

import 'bytes.dart';

/// The longest body of a `data` frame.
const maxData = 65518;

enum Role { device, host }

enum FrameType {
  start(0x01, 'start', Role.device, 4),
  data(0x02, 'data', null, null),
  resize(0x03, 'resize', Role.device, 4),
  close(0x04, 'close', Role.device, 0),
  exit(0x05, 'exit', Role.host, 4),
  replayBegin(0x06, 'replay_begin', Role.host, 0),
  replayEnd(0x07, 'replay_end', Role.host, 0);

  const FrameType(this.byte, this.label, this._sender, this._size);
  final int byte;

  /// The name in the specification.
  final String label;
  final Role? _sender;
  final int? _size;
}

/// A [Frame], or a frame of an extension.
abstract interface class AnyFrame {
  Uint8List encode();
}

/// A well-formed frame. Anything else throws a [FormatException].
final class Frame implements AnyFrame {
  // FRM-4
  Frame(this.type, [Uint8List? body]) : body = body ?? Uint8List(0) {
    final length = this.body.length;
    if (length < (type._size ?? 1) || length > (type._size ?? maxData)) {
      throw FormatException('a ${type.label} frame has $length bytes');
    }
    if (hasSize) checkSize(cols, rows);
  }

  /// A `start` or a `resize`.
  factory Frame.size(FrameType type, int cols, int rows) {
    checkSize(cols, rows);
    final body = ByteData(4)
      ..setUint16(0, cols)
      ..setUint16(2, rows);
    return Frame(type, body.buffer.asUint8List());
  }

  factory Frame.exit(int code) => Frame(
    FrameType.exit,
    (ByteData(4)..setInt32(0, code)).buffer.asUint8List(),
  );

  factory Frame.decode(Role from, Uint8List bytes) {
    // FRM-2
    final type =
        FrameType.values
            .where((t) => t.byte == bytes.firstOrNull)
            .firstOrNull ??
        (throw const FormatException('a frame is of no known type'));
    // FRM-3
    if ((type._sender ?? from) != from) {
      throw FormatException('a ${from.name} may not send ${type.label}');
    }
    return Frame(type, Uint8List.sublistView(bytes, 1));
  }

  final FrameType type;
  final Uint8List body;

  bool get hasSize => type == FrameType.start || type == FrameType.resize;
  int get cols => ByteData.sublistView(body).getUint16(0);
  int get rows => ByteData.sublistView(body).getUint16(2);
  int get exitCode => ByteData.sublistView(body).getInt32(0);

  @override
  Uint8List encode() => concat([type.byte], body);
}

void checkSize(int cols, int rows) {
  if (cols < 1 || cols > 65535 || rows < 1 || rows > 65535) {
    throw const FormatException('columns and rows are 1 to 65,535');
  }
}

/// Decodes the frames of one side, and refuses those out of order.
final class FrameReader {
  FrameReader(this._from);

  final Role _from;
  var _first = true, _replaying = false, _over = false;

  /// Whether a replay has begun and not ended.
  bool get replaying => _replaying;

  Frame read(Uint8List bytes) {
    final frame = Frame.decode(_from, bytes);
    if (_over || !_isDue(frame.type)) {
      throw FormatException('a ${frame.type.label} frame is out of order');
    }
    _first = false;
    _over = frame.type == FrameType.exit || frame.type == FrameType.close;
    if (frame.type != FrameType.data) {
      _replaying = frame.type == FrameType.replayBegin;
    }
    return frame;
  }

  // FRM-5, FRM-11
  bool _isDue(FrameType type) => switch (type) {
    FrameType.start || FrameType.replayBegin => _first,
    FrameType.replayEnd => _replaying,
    FrameType.exit => !_replaying,
    _ => _from == Role.host || !_first,
  };
}
