/// The adapter protocol, version 1: it calls the library and reports.
library;

import 'dart:async';
import 'dart:convert';

import 'package:bothy_terminal/bothy_terminal.dart';

import 'drivers.dart';
import 'vectors.dart';

/// Opens a store of pins that began empty, as an app does at each start.
typedef OpenPins = Pins Function();

final class Adapter {
  Adapter(
    this._name,
    this._crypto, {
    required Transport Function(Json login) newTransport,
    required OpenPins Function() newPins,
    void Function()? damagePins,
    FutureOr<Signer> Function()? newKey,
    List<String> features = const [],
  }) : _newTransport = newTransport,
       _newPins = newPins,
       _damagePins = damagePins,
       _newKey = newKey,
       _features = features;

  final String _name;
  final Primitives _crypto;
  final Transport Function(Json login) _newTransport;
  final OpenPins Function() _newPins;
  final void Function()? _damagePins;

  /// Without it, the variant is `cookie`.
  final FutureOr<Signer> Function()? _newKey;
  final List<String> _features;
  late void Function() _restart;
  late void Function(Json) _send;
  Device? _device;
  Driver? _driver;
  var _lockStore = _LockStore();

  bool get _locks => _newKey != null && _crypto is Verifier;
  RemoteProcess get _process => (_driver! as ProcessDriver).process;

  Future<void> serve(Stream<String> requests, void Function(String) out) async {
    _send = (message) => out(jsonEncode(message));
    await for (final text in requests) {
      final request = jsonDecode(text) as Json;
      final replied = _reply(request);
      // A session's write may wait for what a later request brings about.
      if (request['op'] != 'write' || _driver is AttachmentDriver) {
        await replied;
      }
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
          'name': _name,
          'variant': _newKey == null ? 'cookie' : 'native',
          'responder': true,
          'extensions':
              'resume,terminal,screen,limits,exec,exec-pty${_locks ? ',lock' : ''}',
          'features': ['pause', 'restart', ..._features],
        };
      case 'vector':
        return runVector(_crypto, r.text('kind'), r['input'] as Json);
      case 'login':
        return _login(r);
      case 'restart':
        _restart();
      case 'damage_pins':
        _damagePins!();
        _lockStore.text = _lockStore.text?.substring(0, 20);
        _restart();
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
        final events = _driver!.events, paused = r['paused'] == true;
        if (paused != events.isPaused) {
          paused ? events.pause() : events.resume();
        }
      case 'release':
        (_driver! as SessionDriver).release(r['send'] == true);
      case 'eof':
        _process.endInput();
      case 'signal':
        _process.signal(
          RemoteSignal.values.firstWhere((s) => s.number == r['signal']),
        );
      case 'shut':
        _process.shut(stderr: r['stream'] == 2);
      case 'lock_join':
        return {'device_code': await _device!.lock!.join(r.text('code'))};
      case 'close_session':
        await _device!.closeSession(r.text('session_id'), r.text('reason'));
      default:
        return null;
    }
    return {};
  }

  Future<Json> _login(Json r) async {
    final login = _newKey == null
        ? CookieLogin(
            server: r.text('server'),
            deviceId: r.text('device_id'),
            passkey: (_) async => r['passkey'],
          )
        : Login(
            server: r.text('server'),
            deviceId: r.text('device_id'),
            loginId: r.text('login_id'),
            tokens: _Tokens(
              r.text('access_token'),
              r.text('renewed_access_token'),
            ),
            dpopKey: await _newKey(),
            stepUpKey: await _newKey(),
          );
    final pins = _newPins();
    _lockStore = _LockStore();
    final lock = _locks
        ? (
            key: await _newKey!(),
            verifier: _crypto as Verifier,
            store: _lockStore,
          )
        : null;
    _restart = () {
      _driver?.detach();
      _driver = null;
      _device = Device(
        login,
        crypto: _crypto,
        transport: _newTransport(r),
        pins: pins(),
        lock: lock,
      );
    };
    _restart();
    return {if (login is Login) 'step_up_jwk': login.stepUpKey.jwk};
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
      final start = switch (r) {
        {'command': String()} when r['pty'] != true => ProcessDriver.start,
        {'resume': true} => SessionDriver.start,
        _ => AttachmentDriver.start,
      };
      _driver = await start(_device!, r, confirmKey, report);
    } on Failure catch (failure) {
      report('end', describe(failure));
    }
  }
}

final class _LockStore implements LockStore {
  String? text;

  @override
  Future<String?> load() async => text;

  @override
  Future<void> save(String text) async => this.text = text;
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
