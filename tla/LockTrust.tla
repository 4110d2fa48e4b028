----------------------------- MODULE LockTrust -----------------------------
(* The decisions of the extension lock (spec/27), as pure functions: what  *)
(* a statement does to trust, whether a host takes an opening, and whether *)
(* a device takes a host. A key stands for its code, and a number for a    *)
(* hash. genuine says that a signature verifies under the key it names.    *)
EXTENDS Integers, Sequences

CONSTANT Without   \* {} is the protocol as specified

On(defence) == defence \notin Without

none == "none"

NoTrust == [log |-> <<>>, keys |-> {}, devices |-> {}, hosts |-> {}]

Hashes(t) == {t.log[i] : i \in DOMAIN t.log}
HeadOf(t) == IF t.log = <<>> THEN 0 ELSE t.log[Len(t.log)]

-----------------------------------------------------------------------------
\* LCK-5
AfterAct(t, by, a) ==
  CASE a.kind = "add_key"       -> [t EXCEPT !.keys = @ \cup {a.code}]
    [] a.kind = "remove_key"    -> [t EXCEPT !.keys = @ \ {a.code},
                                             !.devices = {e \in @ : On("cascade") => e.by # a.code},
                                             !.hosts = {e \in @ : On("cascade") => e.by # a.code}]
    [] a.kind = "sign_device"   -> [t EXCEPT !.devices = {e \in @ : e.code # a.code} \cup
                                     {[code |-> a.code, sub |-> a.sub, accounts |-> a.accounts, exp |-> a.exp, by |-> by]}]
    [] a.kind = "revoke_device" -> [t EXCEPT !.devices = {e \in @ : e.code # a.code}]
    [] a.kind = "sign_host"     -> [t EXCEPT !.hosts = {e \in @ : e.name # a.name} \cup
                                     {[name |-> a.name, id |-> a.id, key |-> a.key, exp |-> a.exp, exposed |-> a.exposed, by |-> by]}]
    [] a.kind = "revoke_host"   -> [t EXCEPT !.hosts = {e \in @ : e.name # a.name}]

Founds(s) == s.act.kind = "add_key" /\ s.act.code = s.key
Borrows(t, a) == a.kind = "sign_host" /\ \E e \in t.hosts : e.name # a.name /\ (e.key = a.key \/ e.id = a.id)

\* The number of the LCK rule by which a reader refuses a statement, or 0.
StatementFault(t, s) ==
  IF On("statement_signature") /\ ~s.genuine THEN 2
  ELSE IF On("seq") /\ s.seq # Len(t.log) + 1 THEN 3
  ELSE IF On("prev") /\ s.prev # HeadOf(t) THEN 3
  ELSE IF On("signer") /\ (IF t.log = <<>> THEN ~Founds(s) ELSE s.key \notin t.keys) THEN 4
  ELSE IF AfterAct(t, s.key, s.act).keys = {} THEN 4
  ELSE IF On("one_name") /\ Borrows(t, s.act) THEN 4
  ELSE 0

AfterStatement(t, s) ==
  IF StatementFault(t, s) = 0 THEN [AfterAct(t, s.key, s.act) EXCEPT !.log = Append(@, s.hash)] ELSE t

-----------------------------------------------------------------------------
Applies(t, account, static) == account.host = none \/ \E e \in t.hosts : e.name = account.host /\ e.key = static

SessionUser(t, entry, static) ==
  LET applying == SelectSeq(entry.accounts, LAMBDA account : Applies(t, account, static))
  IN  IF applying = <<>> THEN none ELSE applying[1].osu

\* Checks 3 to 5, which a session must go on passing (LCK-17). static is the host's own key.
DeviceFault(t, device, token, static, now) ==
  LET entries == {e \in t.devices : e.code = device} IN
  IF entries = {} THEN (IF On("device") THEN "device" ELSE "")
  ELSE IF On("expired") /\ \E e \in entries : now >= e.exp THEN "expired"
  ELSE IF On("account") /\ \E e \in entries : token.sub # e.sub \/ token.osu # SessionUser(t, e, static) THEN "account"
  ELSE ""

\* An opening has the profile of its start, or none, and the nonce 0 if it has none.
\* A channel has its hash, its token, and the nonce that started its session's program.
Intended(o, channel) ==
  IF channel.token.att = "open" THEN On("start") => o.start = channel.token.prf
  ELSE On("nonce") => o.nonce = 0 \/ o.nonce = channel.started

\* LCK-16
OpeningFault(t, o, channel, static, now) ==
  IF On("opening_signature") /\ ~o.genuine THEN "signature"
  ELSE IF On("hsh") /\ o.hsh # channel.hsh THEN "signature"
  ELSE IF On("log") /\ (o.seq > Len(t.log) \/ t.log[o.seq] # o.head) THEN "log"
  ELSE IF DeviceFault(t, o.key, channel.token, static, now) # "" THEN DeviceFault(t, o.key, channel.token, static, now)
  ELSE IF Intended(o, channel) THEN "" ELSE "intent"

-----------------------------------------------------------------------------
\* LCK-12: the entries by which a device may send message 1 for a session grant. name is what the person has asked for.
HostEntries(t, name, grant, now) ==
  {e \in t.hosts : /\ e.id = grant.id
                   /\ On("host_key") => e.key = grant.key
                   /\ On("host_name") => name = none \/ e.name = name
                   /\ On("host_expired") => now < e.exp}

\* LCK-13
TakesAnswer(entry, answer) == entry.exposed \/ (On("answer") => answer.lock /\ ~answer.console)
=============================================================================
