import 'dart:async';
import 'dart:math';
import 'dart:typed_data';

import 'clock.dart';
import 'closing.dart';
import 'connector.dart';
import 'deadline.dart';
import 'event.dart';
import 'exec.dart';
import 'extension_frame.dart';
import 'extensions.dart';
import 'failure.dart';
import 'frame.dart';
import 'input_queue.dart';
import 'link.dart';
import 'messages.dart';
import 'patience.dart';
import 'pins.dart';
import 'resumption.dart';
import 'retry.dart';
import 'status.dart';

/// A write waits while more input than this is kept (RES-15).
const _comfortableInput = 2 << 20;

/// A stream that never worked is more likely blocked than broken.
const _firstAttempts = 5;

/// How long the last frame gets to leave before the app hears of the end.
const _farewell = Duration(seconds: 2);

/// Returns once the first channel is up. The package does not export this.
Future<Session> startSession(
  Connector connector,
  Target target,
  (int, int) size,
  Map<String, String> terminal,
  ConfirmKey? confirmKey,
  Clock clock,
  OnDeadline? onDeadline, {
  Exec? exec,
}) async {
  checkSize(size.$1, size.$2);
  final facts = encodeFacts(terminal);
  final watch = onDeadline == null
      ? null
      : DeadlineWatch(connector.api, clock, onDeadline);
  final session = Session._(
    connector,
    target,
    size,
    facts,
    confirmKey,
    clock,
    watch,
    exec,
  );
  exec?.onDue = session._step;
  try {
    unawaited(session._run(await session._connect(first: true)));
  } catch (error) {
    await session._giveUp(error);
    rethrow;
  }
  return session;
}

/// A session on a host, across as many channels as it takes. It attaches again
/// by itself, and with `resume` in force each byte arrives exactly once.
final class Session {
  Session._(
    this._connector,
    this._target,
    this._size,
    this._facts,
    this._confirmKey,
    this._now,
    this._watch,
    this._exec,
  ) : _streams = Resumption(
        opened: _target.sessionId == null,
        typed: _exec == null,
      ),
      _patience = ShortPatience(_now);

  final Connector _connector;
  final Target _target;
  final Uint8List _facts;
  final ConfirmKey? _confirmKey;
  final Clock _now;
  final DeadlineWatch? _watch;
  final Exec? _exec;
  final Resumption _streams;
  final ShortPatience _patience;
  final _retry = Retry(Random());
  final _statuses = StreamController<Status>.broadcast();
  late final _events = StreamController<Event>(
    onCancel: () => (_exec == null || _leaving ? detach() : close()).ignore(),
  );
  (int, int) _size;
  late HostInfo _host;
  Link? _link;
  Status? _shown;
  Failure? _lastFailure;
  Timer? _timer;
  Completer<void>? _inputRoom, _wakeUp;
  Closing? _closing;
  Future<void>? _ending;

  String get sessionId => _target.sessionId!;
  HostInfo get host => _host;

  /// Output in order, then one of [Exited], [CutOff] and [Left]. Listen once.
  /// Output counts as taken when the listener gets it, so a pause gives the
  /// host no more room. Cancelling detaches.
  late final Stream<Event> events = _events.stream.map((event) {
    if (event is Output) {
      _streams.taken(event.bytes.length);
      if (_link != null) _wake();
      _step();
    }
    return event;
  });

  Status get status => _streams.status;

  /// Each new [status], also while [events] is paused.
  Stream<Status> get statusChanges => _statuses.stream;

  /// Why the link last went down, or the latest attempt failed.
  Failure? get lastFailure => _lastFailure;

  /// As of now. It needs `onDeadline`, and an answer from the server (LIM-9).
  Deadline? get deadline => _watch?.deadline;

  /// Asks the server for the [deadline] now, as after a change of the host's
  /// limits. If that fails, the last answer stays.
  Future<void> refreshDeadline() async => _watch?.ask(sessionId);

  /// Sends input, or keeps it until it can. Await it to keep pace with the host.
  /// It throws a [StateError], and takes nothing, if more than 16 MiB would be
  /// kept. After the end, this, [resize] and [close] throw one too.
  Future<void> write(List<int> bytes) {
    _checkOpen();
    if (_streams.kept + bytes.length > maxInput) {
      throw StateError('too much input is waiting');
    }
    _streams.type(bytes, _now());
    _step();
    return _streams.kept > _comfortableInput
        ? (_inputRoom ??= Completer()).future
        : Future.value();
  }

  void resize(int cols, int rows) {
    _checkOpen();
    final frame = Frame.size(FrameType.resize, cols, rows);
    _size = (cols, rows);
    _link?.send(frame).ignore();
    if (_link != null) _watch?.active();
  }

  /// Gives the person's answer to a [Status.hold]: to [send] all the input that
  /// waits, or to discard it. Without a hold it does nothing.
  void release({required bool send}) {
    _streams.release(_now(), send: send);
    _step();
  }

  /// Ends the session and its processes. It returns false if nothing confirmed
  /// that within 10 s: the session may then still be running (RES-27).
  Future<bool> close() {
    if (_closing case final closing?) return closing.confirmed;
    _checkOpen();
    _link?.send(Frame(FrameType.close)).ignore();
    final closing = _closing = Closing(
      _now,
      _closeByRoute,
      frameSent: _link != null,
    );
    _stopTrying();
    unawaited(closing.confirmed.then((_) => _end(const Left())));
    return closing.confirmed;
  }

  /// Leaves the session running (RES-23). Input that still waits is not sent.
  Future<void> detach() =>
      _closing?.confirmed ?? _end(const Left(), const Detach());

  bool get _leaving => _closing != null || _ending != null;

  void _checkOpen() {
    if (_leaving) throw StateError('the session has ended');
  }

  Future<void> _run(Link link) async {
    try {
      while (true) {
        try {
          return await _serve(link);
        } on Failure catch (failure) {
          // A link that fell silent has been dropped already, for that reason.
          if (_link != null) _lastFailure = failure;
          _drop();
          await _connector.prepare(failure);
          _closing?.streamEnded(failure);
          await _backOff(_lastFailure ?? failure);
        }
        link = await _connect(first: false);
      }
    } catch (error, stack) {
      if (!_leaving) await _giveUp(error);
      if (_leaving) return;
      // The app's own code may throw, as a step-up does that the person cancels.
      if (error is! Failure) _events.addError(error, stack);
      const other = Failure(Reaction.report, 'attaching again has failed');
      await _end(CutOff(error is Failure ? error : other));
    }
  }

  /// Closes the session of a command, to which nobody could attach (EXE-17).
  Future<void> _giveUp(Object error) async {
    if (_exec == null || !_target.granted || error == execRefused) return;
    if (error case Failure(reaction: Reaction.closed || Reaction.logout)) {
      return;
    }
    await Closing(_now, _closeByRoute, frameSent: false).confirmed;
  }

  Future<void> _closeByRoute(Patience patience) =>
      _connector.closeSession(sessionId, 'closed', patience);

  // RES-20
  Future<Link> _connect({required bool first}) async {
    final offer = {
      resumeExtension,
      _exec == null ? screenExtension : execExtension,
      if (_exec == null && _target.command != null) execPtyExtension, // EXE-3
      if (_facts.isNotEmpty) terminalExtension,
    };
    for (var attempts = 1; ; attempts++) {
      _retry.attempt(_now());
      _patience.beginAttempt();
      try {
        final link = await _connector.connect(
          _target,
          _size.$1,
          _size.$2,
          _confirmKey,
          offer: offer,
          patience: _patience,
        );
        _patience.settle();
        return link;
      } on Failure catch (failure) {
        // DEV-4: only a lost stream is a reason to go on trying.
        if (!_target.granted || first && attempts == _firstAttempts) rethrow;
        await _backOff(failure);
      }
    }
  }

  /// Waits until the next attempt is due, or throws [failure] if none is.
  Future<void> _backOff(Failure failure) async {
    _lastFailure = failure;
    final due = _now() + (_retry.after(failure, _now()) ?? (throw failure));
    // A timer stands still during sleep, and in a browser a long one overflows.
    const slice = Duration(seconds: 1);
    for (Duration left; !_leaving && (left = due - _now()) > Duration.zero;) {
      final timer = Timer(left < slice ? left : slice, _wake);
      await (_wakeUp = Completer()).future;
      timer.cancel();
    }
    _patience.check();
  }

  /// Runs one channel until `exit`, or throws the [Failure] that ends it.
  Future<void> _serve(Link link) async {
    if (_leaving) return link.close();
    _link = link;
    _host = link.host;
    final resumable = link.inForce.contains(resumeExtension);
    for (final frame in [
      ?_streams.connect(_now(), resumable: resumable),
      ?link.opening,
      if (link.inForce.contains(terminalExtension)) TerminalFacts(_facts),
      ?_target.command,
      Frame.size(FrameType.start, _size.$1, _size.$2),
    ]) {
      unawaited(link.send(frame));
    }
    _watch?.active();
    unawaited(refreshDeadline());
    while (true) {
      _step();
      // Without `resume`, only not reading slows the host down.
      while (!resumable && _streams.room == 0 && _link == link) {
        await (_wakeUp = Completer()).future;
      }
      final frame = await link.receive();
      // After a sleep, a frame from before it is no sign of life.
      _checkSilence();
      if (_link != link) throw Failure.closed(null);
      _retry.reset();
      link.guarded(() => _exec?.receive(frame));
      if (frame is! Ack) _target.started = true;
      switch (link.guarded(() => _streams.receive(frame, _now()))) {
        case final Exited exited:
          final answer = _closing == null ? Frame(FrameType.close) : null;
          final ending = _end(exited, answer); // RES-26
          _closing?.finish(confirmed: true);
          return ending;
        case final event?:
          if (event is Output) _watch?.active(output: true);
          _events.add(event);
        case null:
      }
    }
  }

  /// Does what has become due, and sets the timer for what will.
  void _step() {
    _timer?.cancel();
    _checkSilence();
    final link = _link;
    if (link != null && !_leaving) {
      var frames = _streams.send(_now());
      frames = _exec?.send(frames, drained: _streams.drained) ?? frames;
      for (final frame in frames) {
        unawaited(_send(link, frame));
        if (frame is! Ack || _exec != null) _watch?.active(); // EXE-18
      }
      final times = [?_streams.ackAt, ?_streams.downAt]..sort();
      if (times.isNotEmpty) _timer = Timer(times.first - _now(), _step);
    }
    if (_leaving || _streams.kept <= _comfortableInput) {
      _inputRoom?.complete();
      _inputRoom = null;
    }
    if (status != _shown && !_statuses.isClosed) _statuses.add(_shown = status);
  }

  Future<void> _send(Link link, AnyFrame frame) async {
    await link.send(frame);
    if (frame is Frame && _link == link && !status.resumable) {
      _streams.flushed(frame.body.length);
      _step();
    }
  }

  // RES-19
  void _checkSilence() {
    if (_streams.downAt case final at? when at <= _now() && !_leaving) {
      _lastFailure = const Failure(
        Reaction.reattach,
        'the host has fallen silent',
      );
      _drop();
    }
  }

  void _drop() {
    final link = _link;
    if (link == null) return;
    _link = null;
    _streams.disconnect(_now());
    _exec?.disconnect();
    unawaited(link.close());
    _step();
  }

  void _stopTrying() {
    _patience.cancel();
    _watch?.stop();
    _wake();
    _step();
  }

  /// [last] is the frame that ends a channel with `resume`.
  Future<void> _end(Event end, [AnyFrame? last]) {
    if (_ending case final ending?) return ending;
    if (last != null && status.resumable) _link?.send(last).ignore();
    final closed = _link?.close() ?? Future<void>.value();
    final ending = _ending = closed.timeout(_farewell, onTimeout: () {}).then((
      _,
    ) {
      _events.add(end);
      unawaited(_events.close());
    });
    // The end is no lost link, so it is not shown as one.
    unawaited(_statuses.close());
    _drop();
    _stopTrying();
    return ending;
  }

  void _wake() {
    _wakeUp?.complete();
    _wakeUp = null;
  }
}
