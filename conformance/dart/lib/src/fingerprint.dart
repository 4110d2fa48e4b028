import 'dart:convert';

import 'bytes.dart';
import 'primitives.dart';

const _alphabet = '0123456789ABCDEFGHJKMNPQRSTVWXYZ';

/// SHA-256 of a label and [bytes], in Crockford's base32 (CHN-13).
Future<String> digest32(
  Primitives crypto,
  String label,
  List<int> bytes,
) async {
  final hash = await crypto.sha256(concat(ascii.encode(label), bytes));
  final bits = hash.map((b) => b.toRadixString(2).padLeft(8, '0')).join();
  return '${bits}0000'.replaceAllMapped(
    RegExp('.{5}'),
    (five) => _alphabet[int.parse(five[0]!, radix: 2)],
  );
}

String inGroups(String text) =>
    RegExp('.{4}').allMatches(text).map((group) => group[0]).join('-');
