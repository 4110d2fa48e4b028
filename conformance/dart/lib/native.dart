/// Primitives, network and storage for the Dart VM and Flutter.
library;

export 'src/native/file_lock_store.dart';
export 'src/native/file_pins.dart';
export 'src/native/io_transport.dart';
export 'src/native/sodium.dart';
