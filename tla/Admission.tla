----------------------------- MODULE Admission -----------------------------
(* What one host remembers, and how it decides on a token (spec/07).       *)
(* Everything here is a function from a host's record to a verdict or to   *)
(* its next record. Handshake.tla puts an attacker in front of it.         *)
EXTENDS Defences, Integers

Max(S) == CHOOSE x \in S : \A y \in S : y <= x

\* The configuration of every host. NoIndex is an absent wdi.
Profiles     == {"shell", "claude"}
SessionUsers == {"u1", "u2"}
Workdirs     == {0}
NoIndex      == -1

NewHost(id, leeway) ==
  [id     |-> id,
   clock  |-> 0,
   leeway |-> leeway,
   serverHost |-> FALSE,
   spent  |-> {},    \* [jti, exp]; on disk
   floor  |-> 0,     \* the latest exp among forgotten tokens; on disk
   bound  |-> {},    \* [osu, sub]; on disk
   ptys   |-> {},    \* the token that opened each PTY; in memory
   ended  |-> {}]    \* the sessions that have ended here; in memory

PtysOf(h, sid) == {p \in h.ptys : p.sid = sid}

-----------------------------------------------------------------------------
(* The checks, for token t on the data connection of session sid, in a     *)
(* message 1 with the ephemeral key e. Hashes do not collide, so the cek   *)
(* of a key is that key's name.                                            *)

Genuine(h, sid, t) ==                                     \* ADM-2, ADM-12
  /\ t.signer = "server" /\ t.iss = "instance"
  /\ On("aud") => t.aud = h.id
  /\ On("sid") => t.sid = sid

Expired(h, t) ==
  \/ h.clock >= t.exp + h.leeway                          \* ADM-3
  \/ On("floor") /\ t.exp <= h.floor                      \* ADM-17

Spent(h, t) == On("jti") /\ \E s \in h.spent : s.jti = t.jti   \* ADM-4

FitsSession(h, t) ==                                      \* ADM-6
  IF t.att = "open" THEN PtysOf(h, t.sid) = {}
  ELSE \E p \in PtysOf(h, t.sid) : p.sub = t.sub /\ p.osu = t.osu /\ p.prf = t.prf

FitsBinding(h, t) ==                                      \* ADM-9
  On("binding") => \A b \in h.bound : b.osu = t.osu => b.sub = t.sub

FitsWorkdir(t) ==                                         \* ADM-10
  IF t.prf = "claude" /\ t.att = "open" THEN t.wdi \in Workdirs ELSE t.wdi = NoIndex

\* ADM-13: the number of the first check that fails, or 0.
Failed(h, sid, t, e) ==
  IF      ~Genuine(h, sid, t)       THEN 2
  ELSE IF Expired(h, t)             THEN 3
  ELSE IF Spent(h, t)               THEN 4
  ELSE IF On("cek") /\ t.cek # e    THEN 5                \* ADM-5
  ELSE IF ~FitsSession(h, t)        THEN 6
  ELSE IF t.prf \notin Profiles     THEN 7                \* ADM-7
  ELSE IF t.osu \notin SessionUsers THEN 8                \* ADM-8
  ELSE IF ~FitsBinding(h, t)        THEN 9
  ELSE IF ~FitsWorkdir(t)           THEN 10
  ELSE IF h.serverHost /\ ~t.own    THEN 11               \* ADM-11
  ELSE 0

\* ADM-20: other handshakes went on while this one waited for start.
FailedAtStart(h, t) ==
  IF      On("recheck") /\ ~FitsSession(h, t) THEN 6
  ELSE IF On("recheck") /\ ~FitsBinding(h, t) THEN 9
  ELSE IF On("ended") /\ t.sid \in h.ended    THEN 6
  ELSE 0

Answer(check) ==
  CASE check = 0           -> "admitted"
    [] check = 1           -> "4104 handshake_failed"
    [] check \in {2, 5, 6} -> "4104 token_invalid"
    [] check = 3           -> "4101 token_expired"
    [] check = 4           -> "4101 token_replayed"
    [] check \in {7, 10}   -> "4104 profile_unknown"
    [] check = 8           -> "4104 session_user_unknown"
    [] check = 9           -> "4104 session_user_mismatch"
    [] check = 11          -> "4104 server_host_owner_only"

-----------------------------------------------------------------------------
(* The host's record after each event.                                     *)

\* ADM-15, ADM-17
AfterForget(h) ==
  LET old == {s \in h.spent : h.clock >= s.exp + (IF On("leeway") THEN h.leeway ELSE 0)}
  IN  [h EXCEPT !.spent = @ \ old, !.floor = Max({@} \cup {s.exp : s \in old})]

\* ADM-4: a token that passes check 4 is spent, whatever follows.
AfterPresent(h, t, check) ==
  IF check \in 1..4 THEN h
  ELSE AfterForget([h EXCEPT !.spent = @ \cup {[jti |-> t.jti, exp |-> t.exp]}])

\* ADM-21
AfterStart(h, t) ==
  IF t.att = "attach" THEN h
  ELSE [h EXCEPT !.ptys = @ \cup {t}, !.bound = @ \cup {[osu |-> t.osu, sub |-> t.sub]}]

AfterEnd(h, sid) == [h EXCEPT !.ptys = @ \ PtysOf(h, sid), !.ended = @ \cup {sid}]

\* ADM-16
AfterRestart(h) ==
  [h EXCEPT !.ptys = {}, !.ended = {}, !.spent = IF On("restart") THEN @ ELSE {}]
=============================================================================
