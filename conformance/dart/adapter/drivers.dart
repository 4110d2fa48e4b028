/// The three ways to reach a session, as the adapter drives them.
library;

import 'dart:async';

import 'package:bothy_terminal/bothy_terminal.dart';
import 'package:bothy_terminal/wire.dart';

import 'vectors.dart';

typedef Report = void Function(String event, Json members);

abstract interface class Driver {
  Future<void> write(List<int> bytes);
  void resize(int cols, int rows);
  void close();
  void detach();
  StreamSubscription<Event> get events;
}

/// One channel, with no extension but the lock.
final class AttachmentDriver implements Driver {
  AttachmentDriver._(this._attachment, Report report) {
    events = _attachment.events.listen((event) {
      if (event is! ReplayBegins) _report(event, report);
    });
  }

  static Future<Driver> start(
    Device device,
    Json r,
    ConfirmKey confirmKey,
    Report report,
  ) async => AttachmentDriver._(
    r['op'] == 'open'
        ? await device.open(
            hostId: r.text('host_id'),
            profile: r.text('profile'),
            hostName: r['host_name'] as String?,
            cols: r.number('cols'),
            rows: r.number('rows'),
            kind: r['kind'] as String?,
            workdirIndex: r['workdir_index'] as int?,
            confirmKey: confirmKey,
          )
        : await device.attach(
            hostId: r.text('host_id'),
            sessionId: r.text('session_id'),
            hostName: r['host_name'] as String?,
            cols: r.number('cols'),
            rows: r.number('rows'),
            confirmKey: confirmKey,
          ),
    report,
  );

  final Attachment _attachment;

  @override
  late final StreamSubscription<Event> events;

  @override
  Future<void> write(List<int> bytes) async =>
      _attachment.write(bytes).ignore();

  @override
  void resize(int cols, int rows) => _attachment.resize(cols, rows).ignore();

  @override
  void close() => _attachment.close().ignore();

  @override
  void detach() => _attachment.detach().ignore();
}

/// A session that attaches again by itself.
final class SessionDriver implements Driver {
  SessionDriver._(this._session, Report report) {
    events = _session.events.listen(
      (event) => _report(event, report, {'confirmed': ?_confirmed}),
    );
    _follow(_session.status, _session.statusChanges, report);
  }

  static Future<Driver> start(
    Device device,
    Json r,
    ConfirmKey confirmKey,
    Report report,
  ) async {
    final terminal = (r['terminal'] as Json? ?? {}).cast<String, String>();
    return SessionDriver._(
      r['op'] == 'open'
          ? await device.openSession(
              hostId: r.text('host_id'),
              profile: r.text('profile'),
              hostName: r['host_name'] as String?,
              cols: r.number('cols'),
              rows: r.number('rows'),
              kind: r['kind'] as String?,
              workdirIndex: r['workdir_index'] as int?,
              command: r['command'] == null ? null : r.bytes('command'),
              terminal: terminal,
              confirmKey: confirmKey,
            )
          : await device.attachSession(
              hostId: r.text('host_id'),
              sessionId: r.text('session_id'),
              hostName: r['host_name'] as String?,
              cols: r.number('cols'),
              rows: r.number('rows'),
              terminal: terminal,
              confirmKey: confirmKey,
            ),
      report,
    );
  }

  final Session _session;
  bool? _confirmed;

  @override
  late final StreamSubscription<Event> events;

  @override
  Future<void> write(List<int> bytes) => _session.write(bytes);

  @override
  void resize(int cols, int rows) => _session.resize(cols, rows);

  @override
  void close() => _session.close().then((yes) => _confirmed = yes).ignore();

  @override
  void detach() => _session.detach().ignore();

  void release(bool send) => _session.release(send: send);
}

/// A command with `exec`. It has no size, and cannot be left running.
final class ProcessDriver implements Driver {
  ProcessDriver._(this.process, Report report) {
    events = process.events.listen(
      (event) => _report(event, report, {'confirmed': ?_confirmed}),
    );
    _follow(process.status, process.statusChanges, report);
  }

  static Future<Driver> start(
    Device device,
    Json r,
    ConfirmKey confirmKey,
    Report report,
  ) async => ProcessDriver._(
    await device.exec(
      hostId: r.text('host_id'),
      profile: r.text('profile'),
      command: r.bytes('command'),
      hostName: r['host_name'] as String?,
      kind: r['kind'] as String?,
      workdirIndex: r['workdir_index'] as int?,
      terminal: (r['terminal'] as Json? ?? {}).cast(),
      confirmKey: confirmKey,
    ),
    report,
  );

  final RemoteProcess process;
  bool? _confirmed;

  @override
  late final StreamSubscription<Event> events;

  @override
  Future<void> write(List<int> bytes) => process.write(bytes);

  @override
  void resize(int cols, int rows) {}

  @override
  void close() => process.close().then((yes) => _confirmed = yes).ignore();

  @override
  void detach() => Future.sync(close).ignore();
}

void _follow(Status first, Stream<Status> changes, Report report) {
  var up = false;
  Hold? held;
  void show(Status status) {
    if (status.linkUp != up) report('link', {'up': up = status.linkUp});
    if (status.hold != held && (held = status.hold) != null) {
      report('held', {'reason': held == Hold.waited ? 'waited' : 'in_doubt'});
    }
  }

  show(first);
  changes.listen(show);
}

void _report(Event event, Report report, [Json atEnd = const {}]) =>
    switch (event) {
      ReplayBegins(:final gap) => report('replay', {'gap': gap}),
      Output(:final bytes, :final replay, :final stderr) => report('data', {
        'data': toHex(bytes),
        'replay': replay,
        if (stderr) 'stderr': true,
      }),
      Exited(:final code) => report('end', {'exit_code': code, ...atEnd}),
      CutOff(:final failure) => report('end', {
        ...describe(failure),
        'cut_off': true,
      }),
      Left() => report('end', {'reaction': 'stop', ...atEnd}),
    };

Json describe(Failure failure) => {
  'reaction': switch (failure.reaction) {
    Reaction.reattachLater => 'reattach_later',
    Reaction.stepUp => 'step_up',
    final other => other.name,
  },
  'problem': failure.problem,
  'reason': failure.reason,
  'retry_after': failure.retryAfter?.inSeconds,
  'error': '$failure',
};
