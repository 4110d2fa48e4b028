------------------------------ MODULE Defences ------------------------------
(* A config can switch defences off, to show what each of them is for.     *)
LOCAL INSTANCE TLC

CONSTANT Without   \* {} is the protocol as specified

LOCAL Names ==
  {"aud", "binding", "cek", "ended", "floor", "jti", "leeway", "nonce",
   "prologue", "recheck", "restart", "sid", "start"}                      \* Handshake
  \cup {"ended_ack", "final", "generation", "late_pty", "late_start",
        "live_sessions", "second_open"}                                   \* Lifecycle
  \cup {"holder", "i6", "lock", "name_history", "reevaluate"}             \* Authorization
  \cup {"pin"}                                                            \* System

\* A mistyped name would remove nothing, and the defence would seem needless.
ASSUME \A name \in Without : Assert(name \in Names, <<"Defences.tla has no defence", name>>)

On(defence) == defence \notin Without
=============================================================================
