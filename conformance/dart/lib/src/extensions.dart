import 'dart:convert';
import 'dart:typed_data';

/// The names of the extensions that this device speaks.
const resumeExtension = 'resume', terminalExtension = 'terminal';
const screenExtension = 'screen', lockExtension = 'lock';
const execExtension = 'exec', execPtyExtension = 'exec-pty';

final _factName = RegExp(
  r'^(TERM|COLORTERM|LANG|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME))$',
);
final _factValue = RegExp(r'^[A-Za-z0-9][A-Za-z0-9_.+@-]{0,63}$');

/// The names in force by the host's [answer] (EXT-6). An offer is well formed,
/// so an answer that repeats no name and adds none is a list (EXT-1).
Set<String> readAnswer(Object? answer, Set<String> offered) {
  if (answer is String) {
    final names = answer.split(',');
    if (names.toSet().length == names.length && offered.containsAll(names)) {
      return names.toSet();
    }
  }
  throw const FormatException('the extensions in force were not offered');
}

/// The body of a `terminal` frame. It holds the facts (TRM-2) of [environment]
/// and nothing else, so no secret leaves, and it never passes 1,024 bytes.
Uint8List encodeFacts(Map<String, String> environment) => ascii.encode(
  [
    for (final MapEntry(:key, :value) in environment.entries)
      if (_factName.hasMatch(key) && _factValue.hasMatch(value))
        '$key=$value\n',
  ].join(),
);
