/// What is due after a failure. Only a `Session` makes a new attempt by itself.
enum Reaction {
  /// Stop. The session may live on.
  stop,

  /// Attach again, backing off.
  reattach,

  /// Attach again after a pause, backing off.
  reattachLater,

  /// Make no attempt before [Failure.retryAfter]; without it, back off.
  wait,

  /// Attach again. The library renews the access token first.
  refresh,

  /// The login is over, and the library has erased its tokens.
  logout,

  /// Open or attach again. The library steps up first.
  stepUp,

  /// The session is over. Show [Failure.reason].
  closed,

  /// Another attachment took over. Attach only if the person asks.
  replaced,

  /// Show a hard warning. Try again only if the person asks.
  warn,

  /// Show the failure and stop.
  report,
}

/// Why a request, an attempt or an attachment failed.
final class Failure implements Exception {
  const Failure(
    this.reaction,
    this.message, {
    this.problem,
    this.closeCode,
    this.reason,
    this.retryAfter,
  });

  /// The stream closed without `exit` (DEV-20).
  factory Failure.closed(int? code, [String reason = '']) {
    final seconds = RegExp(r'^retry_after=(.*)$').firstMatch(reason)?[1];
    return Failure(
      switch (code) {
        1000 => Reaction.stop,
        null || 1001 || 4009 || 4013 || 4014 => Reaction.reattach,
        4004 => Reaction.refresh,
        4008 => Reaction.wait,
        4012 => Reaction.logout,
        4100 => Reaction.closed,
        4101 => Reaction.stepUp,
        4102 => Reaction.reattachLater,
        4103 => Reaction.replaced,
        4104 => Reaction.warn,
        _ => Reaction.report,
      },
      code == null ? 'the stream was lost' : 'the stream closed with $code',
      closeCode: code,
      reason: reason.isEmpty ? null : reason,
      retryAfter: code == 4008 ? _seconds(seconds) : null,
    );
  }

  /// The server refused a request (DEV-4). [body] need not be a problem.
  factory Failure.refused(int status, Object? body, String? retryAfter) {
    String? member(String name) =>
        body is Map && body[name] is String ? body[name] as String : null;
    final code = member('code');
    return Failure(
      switch ((status, code)) {
        (401, 'session_revoked') => Reaction.logout,
        (409, 'invalid_state_transition') => Reaction.closed,
        (409, 'host_unavailable') || (>= 500, _) => Reaction.reattachLater,
        (429, _) => Reaction.wait,
        _ => Reaction.report,
      },
      'the server answered $status',
      problem: code,
      reason: member('reason'),
      retryAfter: _seconds(retryAfter),
    );
  }

  final Reaction reaction;
  final String message;
  final int? closeCode;
  final Duration? retryAfter;

  /// The problem's `code`, as the server wrote it.
  final String? problem;

  /// The problem's `reason` or the close's text, as the server wrote it.
  final String? reason;

  @override
  String toString() => printable([message, ?problem, ?reason].join(': '));
}

/// Makes a string from the server or the host safe for a terminal (DEV-28).
String printable(String text) =>
    text.replaceAll(RegExp(r'[\p{Cc}\p{Cf}]', unicode: true), '\ufffd');

Duration? _seconds(String? text) => RegExp(r'^\d{1,9}$').hasMatch(text ?? '')
    ? Duration(seconds: int.parse(text!))
    : null;
