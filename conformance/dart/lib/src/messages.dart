import 'dart:convert';
import 'dart:typed_data';

import 'extensions.dart';
import 'strict_json.dart';

const _maxText = 1 << 20;
final _time = RegExp(r'^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$');

/// The server's first message on a stream.
typedef Hello = ({List<int> versions, String nonce});

/// The payload of message 2. It is for showing, as text (DEV-28).
typedef HostInfo = ({String hostVersion, String profile});

// WSC-2, WSC-3
Hello decodeHello(String text) {
  if (text.length > _maxText || utf8.encode(text).length > _maxText) {
    throw const FormatException('a text message is too long');
  }
  final json = decodeStrictJson(text);
  final d = json is Map && json.length == 2 && json['op'] == 'hello'
      ? json['d']
      : null;
  if (d is Map && d.length == 3) {
    final versions = d['protocol_versions'],
        nonce = d['dpop_nonce'],
        time = d['server_time'];
    if (versions is List &&
        versions.every((v) => v is int) &&
        nonce is String &&
        time is String &&
        _time.hasMatch(time)) {
      return (versions: versions.cast(), nonce: nonce);
    }
  }
  throw const FormatException('a text message is not a hello');
}

/// Reads message 2 for a device that has offered no extension.
HostInfo decodeHostInfo(Uint8List payload) =>
    decodeMessage2(payload, const {}).host;

// CHN-5, EXT-6
({HostInfo host, Set<String> inForce}) decodeMessage2(
  Uint8List payload,
  Set<String> offered,
) {
  final text = utf8.decode(payload, allowMalformed: true);
  // The decoder drops a byte order mark and mends bad bytes. Both show here.
  if (latin1.decode(utf8.encode(text)) != latin1.decode(payload)) {
    throw const FormatException('message 2 is not plain UTF-8');
  }
  final json = decodeStrictJson(text);
  if (json case {
    'v': 1,
    'host_version': final String hostVersion,
    'profile': final String profile,
  } when json.length == (json.containsKey('extensions') ? 4 : 3)) {
    return (
      host: (hostVersion: hostVersion, profile: profile),
      inForce: json.length == 4
          ? readAnswer(json['extensions'], offered)
          : const {},
    );
  }
  throw const FormatException('message 2 is not of version 1');
}
