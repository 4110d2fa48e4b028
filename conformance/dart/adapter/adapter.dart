/// The adapter protocol, version 1: it calls the library and reports.
library;

import 'dart:async';
import 'dart:convert';

import 'package:bothy_terminal/bothy_terminal.dart';
import 'package:bothy_terminal/native.dart';
import 'package:bothy_terminal/wire.dart';

import 'vectors.dart';

final class Adapter {
  Adapter(this._crypto, this._newKey);

  final Primitives _crypto;
  final Signer Function() _newKey;
  late void Function(Json) _send;
  IoTransport? _transport;
  Device? _device;
  Attachment? _attachment;

  Future<void> serve(Stream<String> requests, void Function(String) out) async {
    _send = (message) => out(jsonEncode(message));
    await for (final text in requests) {
      final request = jsonDecode(text) as Json;
      try {
        final result = await _handle(request);
        _send({
          'id': request['id'],
          if (result == null) 'unsupported': true else 'result': result,
        });
      } catch (error) {
        _send({'id': request['id'], 'error': '$error'});
      }
    }
  }

  Future<Json?> _handle(Json r) async {
    switch (r['op']) {
      case 'hello':
        return {
          'version': 1,
          'role': 'device',
          'name': 'bothy_terminal (Dart)',
          'variant': 'native',
          'responder': true,
        };
      case 'vector':
        return runVector(_crypto, r.text('kind'), r['input'] as Json);
      case 'login':
        return _login(r);
      case 'open' || 'attach':
        await _connect(r);
      case 'write':
        _attachment!.write(r.bytes('data')).ignore();
      case 'resize':
        _attachment!.resize(r.number('cols'), r.number('rows')).ignore();
      case 'close':
        _attachment!.close().ignore();
      case 'detach':
        _attachment!.detach().ignore();
      case 'close_session':
        await _device!.closeSession(r.text('session_id'), r.text('reason'));
      default:
        return null;
    }
    return {};
  }

  Json _login(Json r) {
    _attachment?.detach().ignore();
    _attachment = null;
    _transport?.close();
    final login = Login(
      server: r.text('server'),
      deviceId: r.text('device_id'),
      loginId: r.text('login_id'),
      tokens: _Tokens(r.text('access_token'), r.text('renewed_access_token')),
      dpopKey: _newKey(),
      stepUpKey: _newKey(),
    );
    _device = Device(
      login,
      crypto: _crypto,
      transport: _transport = IoTransport(),
      pins: MemoryPins(),
    );
    return {'step_up_jwk': login.stepUpKey.jwk};
  }

  Future<void> _connect(Json r) async {
    void report(String event, Json members) =>
        _send({'id': r['id'], 'event': event, ...members});

    Future<bool> confirmKey(Pin pinned, Pin offered) async {
      report('key_changed', {
        'pinned': pinned.fingerprint,
        'offered': offered.fingerprint,
      });
      return r['accept_new_key'] == true;
    }

    try {
      _attachment = r['op'] == 'open'
          ? await _device!.open(
              hostId: r.text('host_id'),
              profile: r.text('profile'),
              cols: r.number('cols'),
              rows: r.number('rows'),
              workdirIndex: r['workdir_index'] as int?,
              confirmKey: confirmKey,
            )
          : await _device!.attach(
              hostId: r.text('host_id'),
              sessionId: r.text('session_id'),
              cols: r.number('cols'),
              rows: r.number('rows'),
              confirmKey: confirmKey,
            );
    } on Failure catch (failure) {
      return report('end', _describe(failure));
    }
    _attachment!.events.listen(
      (event) => switch (event) {
        ReplayBegins() => null,
        Output(:final bytes, :final replay) => report('data', {
          'data': toHex(bytes),
          'replay': replay,
        }),
        Exited(:final code) => report('end', {'exit_code': code}),
        CutOff(:final failure) => report('end', {
          ..._describe(failure),
          'cut_off': true,
        }),
        Left() => report('end', {'reaction': 'stop'}),
      },
    );
  }
}

Json _describe(Failure failure) => {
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

final class _Tokens implements Tokens {
  _Tokens(this.accessToken, this._renewed);

  final String _renewed;

  @override
  String? accessToken;

  @override
  Future<void> renew(Api api) async => accessToken = _renewed;

  @override
  Future<void> erase() async => accessToken = null;
}
