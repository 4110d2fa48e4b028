/// Why input is held until the person chooses.
enum Hold {
  /// It has waited for a link for more than 10 s (RES-16).
  waited,

  /// Earlier input may have been lost, so a command may be half typed (RES-17).
  inDoubt,
}

/// What an app shows beside the terminal.
final class Status {
  const Status({
    required this.linkUp,
    required this.resumable,
    required this.waiting,
    required this.hold,
  });

  /// Whether the host has answered on this channel, and not fallen silent.
  final bool linkUp;

  /// Whether `resume` is in force. Without it, a dead link can go unnoticed,
  /// and a broken one brings a replay and puts input in doubt.
  final bool resumable;

  /// How many bytes of input wait for a link, for room or for the person.
  final int waiting;

  /// While this is not null, no input leaves. Ask the person, and call
  /// `Session.release`.
  final Hold? hold;

  (bool, bool, int, Hold?) get _fields => (linkUp, resumable, waiting, hold);

  @override
  bool operator ==(Object other) => other is Status && other._fields == _fields;

  @override
  int get hashCode => _fields.hashCode;
}
