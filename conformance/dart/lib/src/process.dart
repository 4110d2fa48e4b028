import 'deadline.dart';
import 'event.dart';
import 'exec.dart';
import 'failure.dart';
import 'session.dart';
import 'status.dart';

/// A command without a PTY, across as many channels as it takes. `Device.exec`
/// makes it. What it shares with a [Session] is as described there.
final class RemoteProcess {
  RemoteProcess(this._session, this._exec);

  final Session _session;
  final Exec _exec;
  final _records = RecordReader();

  /// The [Output] of both streams, then one of [Exited], [CutOff] and [Left].
  /// Only [Exited] says that the output is whole. Listen once. A pause slows the
  /// program down, and cancelling closes the session.
  late final Stream<Event> events = _session.events.expand(
    (event) =>
        event is Output ? _records.read(event.bytes).where(_wanted) : [event],
  );

  String get sessionId => _session.sessionId;
  Status get status => _session.status;
  Stream<Status> get statusChanges => _session.statusChanges;
  Failure? get lastFailure => _session.lastFailure;
  Deadline? get deadline => _session.deadline;

  /// Input is never held. After [endInput] this throws a [StateError].
  Future<void> write(List<int> bytes) => _exec.inputEnded
      ? throw StateError('the input has ended')
      : _session.write(bytes);

  /// Ends the input, behind all that was written. A program that reads its
  /// input waits for this.
  void endInput() => _exec.endInput();

  /// Sends a signal to the program's process group, ahead of input that waits,
  /// or else once there is a link.
  void signal(RemoteSignal signal) => _exec.signal(signal);

  /// No more output is wanted, or with [stderr] no more error output. The
  /// program's next write to it fails, as in a pipeline.
  void shut({bool stderr = false}) => _exec.shut(stderr: stderr);

  Future<bool> close() => _session.close();

  bool _wanted(Output output) => !_exec.isShut(stderr: output.stderr);
}
