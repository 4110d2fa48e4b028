/// The adapter protocol, version 1: it calls the library and reports.
library;

import 'dart:async';
import 'dart:convert';

import 'package:bothy_terminal/bothy_terminal.dart';
import 'package:bothy_terminal/native.dart';

import 'drivers.dart';
import 'vectors.dart';

final class Adapter {
  Adapter(this._crypto, this._newKey);

  final Primitives _crypto;
  final Signer Function() _newKey;
  late void Function(Json) _send;
  IoTransport? _transport;
  Device? _device;
  Driver? _driver;

  Future<void> serve(Stream<String> requests, void Function(String) out) async {
    _send = (message) => out(jsonEncode(message));
    await for (final text in requests) {
      final request = jsonDecode(text) as Json;
      final replied = _reply(request);
      // A session's write may wait for what a later request brings about.
      if (request['op'] != 'write' || _driver is! SessionDriver) await replied;
    }
  }

  Future<void> _reply(Json request) async {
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

  Future<Json?> _handle(Json r) async {
    switch (r['op']) {
      case 'hello':
        return {
          'version': 1,
          'role': 'device',
          'name': 'bothy_terminal (Dart)',
          'variant': 'native',
          'responder': true,
          'extensions': 'resume,terminal',
        };
      case 'vector':
        return runVector(_crypto, r.text('kind'), r['input'] as Json);
      case 'login':
        return _login(r);
      case 'open' || 'attach':
        await _connect(r);
      case 'write':
        await _driver!.write(r.bytes('data'));
      case 'resize':
        _driver!.resize(r.number('cols'), r.number('rows'));
      case 'close':
        _driver!.close();
      case 'detach':
        _driver!.detach();
      case 'pause':
        (_driver! as SessionDriver).pause(r['paused'] == true);
      case 'release':
        (_driver! as SessionDriver).release(r['send'] == true);
      case 'close_session':
        await _device!.closeSession(r.text('session_id'), r.text('reason'));
      default:
        return null;
    }
    return {};
  }

  Json _login(Json r) {
    _driver?.detach();
    _driver = null;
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
      final start = r['resume'] == true
          ? SessionDriver.start
          : AttachmentDriver.start;
      _driver = await start(_device!, r, confirmKey, report);
    } on Failure catch (failure) {
      report('end', describe(failure));
    }
  }
}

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
