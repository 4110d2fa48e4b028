import 'dart:convert';

import 'package:bothy_terminal/native.dart';
import 'package:bothy_terminal/wire.dart';

import '../adapter/vectors.dart';
import 'support/harness.dart';

final _crypto = Sodium();

void main() => run({
  for (final file in _files)
    file: () async {
      final text = File('$vectorsFolder/$file.json').readAsStringSync();
      expect(await _judge(text), <String>[]);
    },
});

/// The files of a device's vectors, each named after its kind.
const _files = [
  'v1/prologue',
  'v1/cek',
  'v1/initiator',
  'v1/responder',
  'v1/message2_payload',
  'v1/frame_encode',
  'v1/frame_decode',
  'v1/frame_order',
  'v1/message',
  'extensions/answer',
  'extensions/extension_frame',
  'extensions/extension_order',
  'extensions/deadline',
  'extensions/exec_frame',
  'extensions/exec_order',
  'extensions/exec_output',
  'extensions/lock_frame',
  'extensions/lock_order',
  'extensions/lock_code',
  'extensions/lock_typed_code',
  'extensions/lock_log',
  'extensions/lock_host',
];

/// Returns a line for each difference.
Future<List<String>> _judge(String text) async {
  final file = jsonDecode(text) as Json;
  if (file['version'] != 1) return ['the file is not of version 1'];
  final vectors = file
      .list<Json>('vectors')
      .where(
        (v) =>
            v['kind'] != 'message' ||
            v.list<String>('roles').contains('device'),
      );
  return [
    if (vectors.isEmpty) 'the file has no vector to run',
    for (final v in vectors)
      ...await _differences(v, file['shared'] as Json?).toList(),
  ];
}

Stream<String> _differences(Json v, Json? shared) async* {
  final input = _expand({...?shared, ...v['input'] as Json}) as Json;
  final result = (await runVector(_crypto, v.text('kind'), input))!;
  for (final MapEntry(:key, :value) in (v['expected'] as Json).entries) {
    if (!_matches(result[key], value)) yield '${v['id']}: $key differs';
  }
}

Object? _expand(Object? value) => switch (value) {
  {r'$join': final List<Object?> parts} => [
    for (final part in parts)
      if (part case [final String text, final int n]) text * n else part,
  ].join(),
  List<Object?>() => value.map(_expand).toList(),
  Json() => value.map((name, member) => MapEntry(name, _expand(member))),
  _ => value,
};

bool _matches(Object? got, Object? want) => switch (want) {
  {r'$sha256': final hash} =>
    toHex(_crypto.sha256(utf8.encode('$got'))) == hash,
  List<Object?>() =>
    got is List &&
        got.length == want.length &&
        want.indexed.every((w) => _matches(got[w.$1], w.$2)),
  _ => got == want,
};
