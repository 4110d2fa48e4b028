import 'dart:async';
import 'dart:math';
import 'dart:typed_data';

import 'event.dart';
import 'extension_frame.dart';
import 'failure.dart';
import 'frame.dart';
import 'input_queue.dart';
import 'link.dart';
import 'messages.dart';

/// One channel to a session. A `Device` makes it.
final class Attachment {
  Attachment(this.sessionId, this.host, this._link, this._onFailure);

  final String sessionId;
  final HostInfo host;
  final Link _link;
  final Future<void> Function(Failure) _onFailure;
  Event? _end;
  var _unsent = 0;

  /// Output in order, then one of [Exited], [CutOff] and [Left] (DEV-16).
  /// Listen once. A pause slows the program down, and cancelling detaches.
  Stream<Event> get events => _events.stream;
  late final _events = StreamController<Event>(
    onListen: _deliver,
    onResume: _wake,
    onCancel: () => detach().ignore(),
  );
  Completer<void>? _paused;

  /// Sends input (FRM-6). Await it to keep pace with the host. It throws a
  /// [StateError], and takes nothing, if more than 16 MiB would be unsent
  /// (DEV-45). After the end, this and [resize] throw one too.
  Future<void> write(List<int> bytes) {
    final length = bytes.length;
    if (_unsent + length > maxInput) {
      throw StateError('too much input is waiting');
    }
    final frames = <Frame>[];
    for (var at = 0; at < length;) {
      var count = min(maxData, length - at);
      if (count == ackSizedBody && _link.opening != null) count--;
      final body = Uint8List.fromList(bytes.sublist(at, at += count));
      frames.add(Frame(FrameType.data, body));
    }
    final sent = _send(frames);
    _unsent += length;
    return sent.whenComplete(() => _unsent -= length);
  }

  Future<void> resize(int cols, int rows) =>
      _send([Frame.size(FrameType.resize, cols, rows)]);

  /// Ends the session and its processes. After the end of the attachment it
  /// throws a [StateError]: use `Device.closeSession` then.
  Future<void> close() {
    _send([Frame(FrameType.close)]).ignore();
    return detach();
  }

  /// Leaves the session running (DEV-21).
  Future<void> detach() {
    _end ??= const Left();
    _wake();
    return _link.close();
  }

  Future<void> _send(List<Frame> frames) {
    if (_end != null) throw StateError('the attachment has ended');
    return Future.wait(frames.map(_link.send).toList());
  }

  Future<void> _deliver() async {
    try {
      while (_end == null) {
        _handle(await _link.receive() as Frame);
        if (_events.isPaused && _end == null) {
          await (_paused = Completer()).future;
        }
      }
    } on Failure catch (failure) {
      _end ??= CutOff(failure);
      await _onFailure(failure).catchError(_events.addError);
    }
    unawaited(_link.close());
    _events.add(_end!);
    await _events.close();
  }

  void _handle(Frame frame) {
    if (frame.type == FrameType.exit) {
      _end ??= Exited(frame.exitCode);
    } else if (frame.type == FrameType.data) {
      _events.add(Output(frame.body, replay: _link.replaying));
    } else if (frame.type == FrameType.replayBegin) {
      _events.add(const ReplayBegins());
    }
  }

  void _wake() {
    _paused?.complete();
    _paused = null;
  }
}
