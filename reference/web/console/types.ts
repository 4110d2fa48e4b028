// The members of spec/openapi.yaml that the console reads.

export interface Named {
  id: string;
  name: string;
}

export interface User extends Named {
  owner: boolean;
  disabled: boolean;
}

export interface Me {
  user: User;
  device_id: string;
  limits: { fingerprint_confirm_chars: number };
}

export interface Finding {
  check: string;
  ok: boolean;
  code?: string;
  session_user?: string;
}

export interface Host extends Named {
  state: "pairing" | "confirming" | "active" | "disabled" | "retired";
  llm_credentials: "none" | "personal" | "organization";
  declared_server_host: boolean;
  key_generation: number;
  profiles: { name: string; display_name: string; kind: string }[];
  doctor: Finding[];
  connected: boolean;
  version: number;
  disabled_reason?: string;
  platform?: string;
  assigned_user_id?: string;
  credential_holder_id?: string;
  reported_is_server_host?: boolean;
  noise_public_key?: string;
  auth_public_key?: string;
  key_fingerprint?: string;
  lock?: { console: boolean };
  session_users?: { user_id: string; os_user: string }[];
  reported_session_users?: { os_user: string; workdirs: string[]; owner_account?: boolean }[];
  require_local_confirm?: boolean;
  host_version?: string;
  os_version?: string;
  last_seen_at?: string;
}

export interface Access {
  host_id: string;
  user_id: string;
  obstacles: string[];
}

export interface PairingCode {
  host_id: string;
  pairing_code: string;
  expires_at: string;
}

export interface Session {
  id: string;
  host_id: string;
  user_id: string;
  device_id: string;
  profile: string;
  state: "opening" | "active" | "detached" | "closed";
  opened_at: string;
  detached_at?: string;
  closed_at?: string;
  close_reason?: string;
  close_detail?: string;
  exit_code?: number;
  /** Only for a command, without or with a terminal. */
  exec?: "exec" | "exec-pty";
  /** These two come only `with=limits`. */
  name?: string;
  deadline?: { in_ms: number; reason: string; latest_in_ms: number; latest_reason: string };
}

export interface SessionLimits {
  idle_timeout_ms: number;
  detach_grace_ms: number;
  max_session_duration_ms: number;
  output_counts: boolean;
}

export type ChosenLimits = Partial<SessionLimits>;

export interface HostLimits {
  chosen: ChosenLimits;
  in_force: SessionLimits;
  defaults: SessionLimits;
  ceilings: SessionLimits;
  host_follows: boolean;
}

export interface Preview {
  sessions: Session[];
  count: number;
}

export interface Group extends Named {
  member_ids: string[];
}

export interface Grant {
  id: string;
  subject_kind: "user" | "group";
  subject_id: string;
  target_id: string;
  reason: string;
  expires_at?: string;
}

export interface Invitation {
  id: string;
  expires_at: string;
  url?: string;
}

export interface Passkey extends Named {
  created_at: string;
  last_used_at?: string;
}

export interface KnownDevice extends Named {
  kind: "native" | "console";
  has_step_up_key: boolean;
  created_at: string;
  last_seen_at: string;
}

export interface Approval {
  action: "login" | "open" | "attach" | "manage";
  state: "pending" | "approved" | "denied" | "used" | "expired";
  device_name: string;
  address: string;
  adds_step_up_key: boolean;
  target_id?: string;
  code?: string;
}

export interface AuditEntry {
  seq: number;
  at: string;
  action: string;
  outcome: "allowed" | "denied";
  actor_kind: string;
  actor_id?: string;
  device_id?: string;
  target_id?: string;
  host_id?: string;
  session_id?: string;
  detail: Record<string, string | number | boolean>;
  /** By ID, also of what has been deleted. */
  names?: Record<string, string>;
  /** These two come only with `results=true`. */
  result?: "allowed" | "failed" | "denied" | "step_up";
  end?: Pick<Session, "close_reason" | "close_detail" | "exit_code"> & { at: string };
}

export interface Page<T> {
  items: T[];
  next_cursor?: string;
}
