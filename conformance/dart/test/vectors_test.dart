import 'dart:convert';

import 'package:bothy_terminal/native.dart';
import 'package:bothy_terminal/wire.dart';

import '../adapter/vectors.dart';
import 'support/harness.dart';

final _crypto = Sodium();

void main() => run({
  for (final folder in ['v1', 'extensions'])
    for (final path in jsonFiles('$vectorsFolder/$folder'))
      if (readJson(path) case final file when _ours(file).isNotEmpty)
        path.path: () async {
          expect(file['version'], 1);
          expect([
            for (final v in _ours(file))
              ...await _differences(v, file['shared'] as Json?).toList(),
          ], <String>[]);
        },
});

/// Every vector for a device, and those of the responder that the tests use.
Iterable<Json> _ours(Json file) => file
    .list<Json>('vectors')
    .where(
      (v) =>
          v.list<String>('roles').contains('device') ||
          v['kind'] == 'responder',
    );

Stream<String> _differences(Json v, Json? shared) async* {
  final input = _expand({...?shared, ...v['input'] as Json}) as Json;
  final result =
      await runVector(_crypto, v.text('kind'), input) ??
      (throw StateError('the adapter lacks the kind ${v['kind']}'));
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
