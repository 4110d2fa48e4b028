import 'dart:async';
import 'dart:convert';
import 'dart:typed_data';

import 'bytes.dart';
import 'primitives.dart';

const noiseProtocol = 'Noise_NK_25519_ChaChaPoly_SHA256';
const prologueVersion = 'bothy-terminal/1';

const _maxMessage = 65535, _keySize = 32, _tagSize = 16;
final _empty = Uint8List(0);

// CHN-2
Uint8List prologue(String sessionId, String hostId) => concat(
  ascii.encode(prologueVersion),
  concat(uuidBytes(sessionId), uuidBytes(hostId)),
);

/// The handshake or the channel has failed, for good.
final class ChannelException implements Exception {
  const ChannelException(this.message);
  final String message;

  @override
  String toString() => message;
}

/// An X25519 key.
final class KeyPair {
  KeyPair._(this._private, this.public);

  static Future<KeyPair> of(Primitives crypto, Uint8List private) async {
    final basePoint = Uint8List(_keySize)..[0] = 9;
    return KeyPair._(private, (await crypto.x25519(private, basePoint))!);
  }

  static Future<KeyPair> generate(Primitives crypto) async =>
      of(crypto, await crypto.random(_keySize));

  final Uint8List _private;
  final Uint8List public;

  /// The `client_ephemeral_key_hash` of DEV-7.
  Future<String> hash(Primitives crypto) async =>
      toBase64Url(await crypto.sha256(public));
}

enum _Step { message1, message2, transport, failed }

/// One side of a Noise NK channel (CHN-1). Its calls take effect and complete
/// in the order in which they were made, however long a primitive takes.
sealed class Channel {
  Channel(this._crypto, this._prologue, this._hostKey, this._e);

  final Primitives _crypto;
  final Uint8List _prologue, _hostKey;
  final KeyPair _e;
  var _step = _Step.message1;
  var _calls = Future<void>.value();
  Uint8List _h = ascii.encode(noiseProtocol), _ck = ascii.encode(noiseProtocol);
  _Cipher? _sending, _receiving;

  /// Null until the handshake is complete.
  Uint8List? get handshakeHash => _sending == null ? null : _h;

  Future<Uint8List> send(Uint8List frame) => _at(_Step.transport, () {
    _checkLength(frame.length + _tagSize);
    return _sending!.seal(_empty, frame);
  });

  Future<Uint8List> receive(Uint8List message) => _at(_Step.transport, () {
    _checkLength(message.length);
    return _receiving!.open(_empty, message);
  });

  /// Noise's `SetNonce`, for the vectors. It only moves forward.
  Future<void> skipNonces(BigInt send, BigInt receive) =>
      _at(_Step.transport, () {
        _sending!.skipTo(send);
        _receiving!.skipTo(receive);
      });

  // CHN-11: whatever goes wrong in a step, the channel stays failed.
  Future<T> _at<T>(_Step step, FutureOr<T> Function() action) {
    final call = _calls.then((_) async {
      final due = _step;
      _step = _Step.failed;
      if (due != step) {
        throw const ChannelException('the channel has failed or is not ready');
      }
      if (step == _Step.message1) {
        await _mixHash(_prologue);
        await _mixHash(_hostKey);
      }
      final result = await action();
      _step = step == _Step.message1 ? _Step.message2 : _Step.transport;
      return result;
    });
    _calls = call.then<void>((_) {}, onError: (Object _) {});
    return call;
  }

  /// Both handshake messages are `e`, one Diffie-Hellman and a payload.
  Future<Uint8List> _write(Uint8List theirs, Uint8List payload) async {
    _checkLength(_keySize + payload.length + _tagSize);
    await _mixHash(_e.public);
    final box = await (await _mixKey(_e, theirs)).seal(_h, payload);
    await _mixHash(box);
    return concat(_e.public, box);
  }

  Future<Uint8List> _read(KeyPair ours, Uint8List message) async {
    _checkLength(message.length);
    if (message.length < _keySize + _tagSize) {
      throw const ChannelException('a handshake message is too short');
    }
    final theirs = message.sublist(0, _keySize);
    final box = message.sublist(_keySize);
    await _mixHash(theirs);
    final payload = await (await _mixKey(ours, theirs)).open(_h, box);
    await _mixHash(box);
    return payload;
  }

  Future<void> _mixHash(Uint8List data) async =>
      _h = await _crypto.sha256(concat(_h, data));

  Future<_Cipher> _mixKey(KeyPair ours, Uint8List theirs) async {
    final shared = await _crypto.x25519(ours._private, theirs);
    // CHN-6
    if (shared == null || shared.fold(0, (a, b) => a | b) == 0) {
      throw const ChannelException('a public key is of low order');
    }
    final (ck, key) = await _kdf(shared);
    _ck = ck;
    return _Cipher(_crypto, key);
  }

  Future<(Uint8List, Uint8List)> _kdf(Uint8List input) async {
    final t = await _crypto.hmacSha256(_ck, input);
    final a = await _crypto.hmacSha256(t, Uint8List.fromList([1]));
    return (a, await _crypto.hmacSha256(t, concat(a, [2])));
  }

  // CHN-8
  Future<void> _split() async {
    final (toHost, toDevice) = await _kdf(_empty);
    _sending = _Cipher(_crypto, this is Initiator ? toHost : toDevice);
    _receiving = _Cipher(_crypto, this is Initiator ? toDevice : toHost);
    _ck = _empty;
  }

  // CHN-9
  static void _checkLength(int length) {
    if (length > _maxMessage) {
      throw const ChannelException('a message is too long');
    }
  }
}

/// The device's side.
final class Initiator extends Channel {
  Initiator(super.crypto, super.prologue, super.hostKey, super.ephemeral);

  Future<Uint8List> writeMessage1(Uint8List payload) =>
      _at(_Step.message1, () => _write(_hostKey, payload));

  Future<Uint8List> readMessage2(Uint8List message) =>
      _at(_Step.message2, () async {
        final payload = await _read(_e, message);
        await _split();
        return payload;
      });
}

/// The host's side, for tests of a device. It checks no token.
final class Responder extends Channel {
  Responder(Primitives crypto, Uint8List prologue, this._s, KeyPair ephemeral)
    : super(crypto, prologue, _s.public, ephemeral);

  final KeyPair _s;
  late final Uint8List _deviceKey;

  Future<Uint8List> readMessage1(Uint8List message) =>
      _at(_Step.message1, () async {
        final payload = await _read(_s, message);
        _deviceKey = message.sublist(0, _keySize);
        return payload;
      });

  Future<Uint8List> writeMessage2(Uint8List payload) =>
      _at(_Step.message2, () async {
        final message = await _write(_deviceKey, payload);
        await _split();
        return message;
      });
}

final class _Cipher {
  _Cipher(this._crypto, this._key);

  static final _reserved = (BigInt.one << 64) - BigInt.one;
  final Cipher _crypto;
  final Uint8List _key;

  // Not an int: under dart2js that has 53 bits, shifts keep 32 of them, and
  // ByteData.setUint64 throws. On the VM it is signed.
  var _n = BigInt.zero;

  FutureOr<Uint8List> seal(Uint8List ad, Uint8List text) =>
      _crypto.seal(_key, _nextNonce(), ad, text);

  // CHN-10
  Future<Uint8List> open(Uint8List ad, Uint8List box) async =>
      (box.length < _tagSize
          ? null
          : await _crypto.open(_key, _nextNonce(), ad, box)) ??
      (throw const ChannelException('a message does not decrypt'));

  void skipTo(BigInt n) =>
      _n = n >= _n ? n : throw const ChannelException('a nonce went back');

  Uint8List _nextNonce() {
    // CHN-12
    if (_n >= _reserved) throw const ChannelException('the nonces are used up');
    final nonce = ByteData(12)
      ..setUint32(4, _n.toUnsigned(32).toInt(), Endian.little)
      ..setUint32(8, (_n >> 32).toInt(), Endian.little);
    _n += BigInt.one;
    return nonce.buffer.asUint8List();
  }
}
