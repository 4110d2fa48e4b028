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

// CHN-5, EXT-6, LCK-13
({HostInfo host, Set<String> inForce, bool allowsConsole}) decodeMessage2(
  Uint8List payload,
  Set<String> offered,
) {
  final json = decodeStrictUtf8(payload);
  if (json case {
    'v': 1,
    'host_version': final String hostVersion,
    'profile': final String profile,
  }) {
    final inForce = json.containsKey('extensions')
        ? readAnswer(json['extensions'], offered)
        : const <String>{};
    final allowsConsole =
        json['console'] == true && inForce.contains(lockExtension);
    if (json.length ==
        3 + (inForce.isEmpty ? 0 : 1) + (allowsConsole ? 1 : 0)) {
      return (
        host: (hostVersion: hostVersion, profile: profile),
        inForce: inForce,
        allowsConsole: allowsConsole,
      );
    }
  }
  throw const FormatException('message 2 is not of version 1');
}
