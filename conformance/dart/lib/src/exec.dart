import 'dart:math';
import 'dart:typed_data';

import 'event.dart';
import 'extension_frame.dart';
import 'extensions.dart';
import 'failure.dart';
import 'frame.dart';

/// The signals that a device can send to a command.
enum RemoteSignal {
  hup(1),
  interrupt(2),
  quit(3),
  kill(9),
  usr1(10),
  usr2(12),
  term(15);

  const RemoteSignal(this.number);

  /// In the frame, whatever the host's system.
  final int number;
}

const execRefused = Failure(
  Reaction.report,
  'this host or its server does not run commands',
  reason: 'exec_refused',
);

/// Whether a command that was asked for will run. If not, a shell would get
/// its input (EXE-4).
bool commandRuns(Set<String> offer, Set<String> inForce) =>
    inForce.containsAll({
      if (offer.contains(execExtension)) ...{execExtension, resumeExtension},
      if (offer.contains(execPtyExtension)) execPtyExtension,
    });

/// Takes the host's stream of records apart, wherever it is cut. A bad one
/// throws a [FormatException] (EXE-10).
final class RecordReader {
  final _header = <int>[];
  var _stderr = false, _left = 0;

  List<Output> read(Uint8List body) {
    final pieces = <Output>[];
    for (var at = 0; at < body.length;) {
      if (_left == 0) {
        _readHeader(body[at++]);
        continue;
      }
      final count = min(_left, body.length - at);
      final bytes = Uint8List.sublistView(body, at, at += count);
      pieces.add(Output(bytes, replay: false, stderr: _stderr));
      _left -= count;
    }
    return pieces;
  }

  /// `exit` has come.
  void end() {
    if (_left > 0 || _header.isNotEmpty) {
      throw const FormatException('exit comes inside a record');
    }
  }

  void _readHeader(int byte) {
    switch (_header..add(byte)) {
      case [!= 1 && != 2, ...] || [_, 0, 0]:
        throw const FormatException('a record is empty, or of no stream');
      case [final stream, final high, final low]:
        _stderr = stream == 2;
        _left = high * 256 + low;
        _header.clear();
    }
  }
}

/// What `exec` adds to a session: the frames that each channel repeats (EXE-13
/// to EXE-15). It does no I/O.
final class Exec {
  /// Has the session call [send].
  late void Function() onDue;
  final _records = RecordReader();
  final _counts = <RemoteSignal, int>{};
  final _shut = <int>{};
  var _inputEnded = false, _eofDue = false;

  /// What this channel has yet to carry. It is null until `resumed`.
  List<AnyFrame>? _due;

  bool get inputEnded => _inputEnded;

  bool isShut({required bool stderr}) => _shut.contains(stderr ? 2 : 1);

  void endInput() {
    _inputEnded = true;
    onDue();
  }

  void signal(RemoteSignal signal) {
    final count = _counts.update(signal, (n) => n + 1, ifAbsent: () => 1);
    _due?.add(SignalFrame(signal.number, count));
    onDue();
  }

  void shut({required bool stderr}) {
    final stream = stderr ? 2 : 1;
    if (_shut.add(stream)) _due?.add(Shut(stream));
    onDue();
  }

  void disconnect() => _due = null;

  /// Throws a [FormatException] to refuse the frame, before any of it is
  /// delivered.
  void receive(AnyFrame frame) {
    switch (frame) {
      case Frame(type: FrameType.data, :final body):
        _records.read(body);
      case Frame(type: FrameType.exit):
        _records.end();
      case Resumed():
        _eofDue = true;
        _due = [
          for (final MapEntry(key: signal, value: count) in _counts.entries)
            SignalFrame(signal.number, count),
          ..._shut.map(Shut.new),
        ];
    }
  }

  /// Adds to the frames that are due anyway. [drained] says that they carry the
  /// last of the input.
  List<AnyFrame> send(List<AnyFrame> frames, {required bool drained}) {
    final due = _due;
    if (due == null) return frames;
    final eof = _eofDue && _inputEnded && drained;
    _due = [];
    _eofDue &= !eof;
    return [...due, ...frames, if (eof) const Eof()];
  }
}
