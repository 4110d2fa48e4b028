import 'dart:convert';
import 'dart:typed_data';

import 'bytes.dart';
import 'channel.dart';
import 'failure.dart';
import 'pins.dart';

typedef Grant = ({
  String sessionId,
  String hostId,
  Uint8List token,
  String streamPath,
  Uint8List hostKey,
  Pin pin,
  int lockSeq,
});

/// Checks the answer to an open or, with [sessionId], to an attach.
Grant readGrant(Object? json, String hostId, String? sessionId) {
  try {
    final grant = _decode(json);
    // DEV-9. After an attach too, another host's ID would get around the pin.
    if (grant.hostId != hostId ||
        grant.sessionId != (sessionId ?? grant.sessionId)) {
      throw const FormatException('it is for another host or session');
    }
    if (!grant.streamPath.startsWith('/api/v1/terminal/sessions/') ||
        grant.streamPath.contains(RegExp(r'[^!-~]|[?#%\\]|\.\.'))) {
      throw const FormatException('its stream path leads elsewhere');
    }
    return grant;
  } on FormatException catch (e) {
    throw Failure(Reaction.report, 'the grant is unusable: ${e.message}');
  }
}

// DEV-8
Grant _decode(Object? json) {
  if (json case {
    'session': {'id': final String sessionId, 'host_id': final String hostId},
    'session_token': final String token,
    'stream_path': final String streamPath,
    'noise_protocol': noiseProtocol,
    'prologue_version': prologueVersion,
  }) {
    final pin = Pin.fromJson(json);
    return (
      sessionId: checkId(sessionId),
      hostId: hostId,
      token: utf8.encode(token),
      streamPath: streamPath,
      hostKey: keyFromBase64Url(pin.key),
      pin: pin,
      lockSeq: switch (json['lock_seq']) {
        final int seq => seq,
        _ => 0,
      },
    );
  }
  throw const FormatException('it is not a grant of $prologueVersion');
}
