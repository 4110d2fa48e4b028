import 'api.dart';
import 'failure.dart';

typedef _Json = Map<String, Object?>;

/// Throws the refusal that would follow a step-up, as far as the server shows
/// the facts. The server asks for the step-up before it applies these rules
/// (AUZ-13). An attach names no [profile].
Future<void> foresee(
  Api api,
  String hostId, {
  String? profile,
  int? workdirIndex,
}) async {
  final host = await api.call('GET', '/hosts/$hostId');
  if (host is! _Json) return;
  final person = await _person(api);
  if (person != null) {
    if (_refusalOfPerson(host, person) case final reason?) {
      throw _denied(reason);
    }
  }
  if (host['connected'] == false || (host['state'] ?? 'active') != 'active') {
    throw Failure.refused(409, {'code': 'host_unavailable'}, null);
  }
  if (person == null || profile == null) return;

  // AUZ-12
  final kind = _find(host['profiles'], 'name', profile)?['kind'];
  final workdirs = _account(host, person)?['workdirs'];
  final index = workdirIndex ?? (kind == 'claude' ? 0 : -1);
  if (kind == null ||
      kind == 'claude' && host['llm_credentials'] == 'none' ||
      index >= (workdirs is List ? workdirs.length : 0)) {
    throw _denied('profile_unknown');
  }
}

/// The device's chapter does not oblige a server to say who is asking.
Future<_Json?> _person(Api api) async {
  try {
    if (await api.call('GET', '/me') case {'user': final _Json person}) {
      return person;
    }
  } on Failure catch (failure) {
    if (failure.reaction != Reaction.report) rethrow;
  }
  return null;
}

// AUZ-6 to AUZ-9
String? _refusalOfPerson(_Json host, _Json person) {
  if (person['owner'] != true) {
    if (host['declared_server_host'] == true ||
        host['reported_is_server_host'] == true) {
      return 'server_host_owner_only';
    }
    if (host['assigned_user_id'] != person['id']) return 'not_host_assignee';
  }
  if (host['llm_credentials'] == 'personal' &&
      host['credential_holder_id'] != person['id']) {
    return 'i6_holder_only';
  }
  final account = _account(host, person);
  return account == null || account['owner_account'] == true
      ? 'no_session_user'
      : null;
}

_Json? _account(_Json host, _Json person) {
  final assigned = _find(host['session_users'], 'user_id', person['id']);
  return _find(host['reported_session_users'], 'os_user', assigned?['os_user']);
}

_Json? _find(Object? list, String member, Object? value) => list is List
    ? list.whereType<_Json>().where((e) => e[member] == value).firstOrNull
    : null;

Failure _denied(String reason) =>
    Failure.refused(403, {'code': 'terminal_denied', 'reason': reason}, null);
