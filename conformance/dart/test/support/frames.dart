/// Frames as tests write and read them.
library;

import 'dart:convert';

import 'package:bothy_terminal/wire.dart';

Frame data(String text) => Frame(FrameType.data, ascii.encode(text));

Resumed resumed({
  int turn = 1,
  int output = 0,
  int room = 100,
  int input = 0,
  bool replay = false,
}) => Resumed(turn, output, room, input, replay: replay);

String show(AnyFrame frame) => switch (frame) {
  Resume(:final turn, :final output, :final room, :final replay) =>
    'resume $turn $output $room${replay ? ' replay' : ''}',
  Ack(:final received, :final room) => 'ack $received $room',
  Detach() => 'detach',
  TerminalFacts(:final body) => 'terminal ${ascii.decode(body)}',
  Frame(type: FrameType.data, :final body) => 'data ${ascii.decode(body)}',
  Frame(hasSize: true) => '${frame.type.label} ${frame.cols}x${frame.rows}',
  Frame(:final type) => type.label,
  _ => toHex(frame.encode()),
};
