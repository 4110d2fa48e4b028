/// The layers under a device, with no I/O: channel, frames and messages.
library;

export 'src/bytes.dart' hide isId, isKey;
export 'src/channel.dart';
export 'src/extension_frame.dart';
export 'src/frame.dart';
export 'src/messages.dart';
export 'src/primitives.dart';
