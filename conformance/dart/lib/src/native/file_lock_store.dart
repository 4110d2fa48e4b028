import 'dart:io';

import '../lock/lock.dart';

/// The lock of one server in a file, for one `Device` at a time.
final class FileLockStore implements LockStore {
  FileLockStore(this._file);

  final File _file;

  @override
  Future<String?> load() async {
    try {
      return await _file.readAsString();
    } on PathNotFoundException {
      return null;
    }
  }

  @override
  Future<void> save(String text) async {
    final next = await File('${_file.path}.new').create(recursive: true);
    await next.writeAsString(text, flush: true);
    await next.rename(_file.path);
  }
}
