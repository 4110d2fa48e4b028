import 'dart:collection';
import 'dart:math';
import 'dart:typed_data';

/// The most input that a device holds (DEV-45, RES-15).
const maxInput = 16 << 20;

/// Input from the moment it is typed until the host has it (RES-12).
final class InputQueue {
  final _sent = Queue<_Piece>(), _unsent = Queue<_Piece>();
  var _sentLength = 0, _unsentLength = 0;

  int get unacknowledged => _sentLength;
  int get unsent => _unsentLength;

  /// How long the oldest unsent input has been without a link.
  Duration get waited => _unsent.firstOrNull?.waited ?? Duration.zero;

  void add(List<int> bytes, Duration now) {
    if (bytes.isEmpty) return;
    _unsent.add(_Piece(Uint8List.fromList(bytes), now));
    _unsentLength += bytes.length;
  }

  /// Returns the next [count] bytes, and keeps them as unacknowledged.
  Uint8List send(int count) {
    final body = BytesBuilder();
    for (final piece in _take(_unsent, count)) {
      _sent.add(piece..wasSent = true);
      body.add(piece.bytes);
    }
    _unsentLength -= count;
    _sentLength += count;
    return body.takeBytes();
  }

  void acknowledge(int count) {
    _take(_sent, count);
    _sentLength -= count;
  }

  /// The unacknowledged input never arrived, and is to be sent again.
  void rewind() {
    while (_sent.isNotEmpty) {
      _unsent.addFirst(_sent.removeLast());
    }
    _unsentLength += _sentLength;
    _sentLength = 0;
  }

  /// Drops all that was ever sent, also what [rewind] has put back.
  void dropSent() {
    rewind();
    while (_unsent.firstOrNull?.wasSent ?? false) {
      _unsentLength -= _unsent.removeFirst().bytes.length;
    }
  }

  void dropUnsent() {
    _unsent.clear();
    _unsentLength = 0;
  }

  /// There was no link between these two times.
  void addOutage(Duration from, Duration to) {
    for (final piece in _sent.followedBy(_unsent)) {
      piece.waited += to - (piece.typedAt > from ? piece.typedAt : from);
    }
  }

  /// The person stands by the unsent input, as if it were typed [now].
  void renew(Duration now) {
    for (final piece in _unsent) {
      piece
        ..typedAt = now
        ..waited = Duration.zero;
    }
  }

  static List<_Piece> _take(Queue<_Piece> from, int count) {
    final taken = <_Piece>[];
    while (count > 0) {
      final piece = from.removeFirst(), length = piece.bytes.length;
      if (count < length) from.addFirst(piece.part(count, length));
      taken.add(piece.part(0, min(count, length)));
      count -= length;
    }
    return taken;
  }
}

final class _Piece {
  _Piece(this.bytes, this.typedAt);

  final Uint8List bytes;
  Duration typedAt, waited = Duration.zero;
  var wasSent = false;

  _Piece part(int start, int end) =>
      _Piece(Uint8List.sublistView(bytes, start, end), typedAt)
        ..waited = waited
        ..wasSent = wasSent;
}
