--------------------------- MODULE ServerSession ---------------------------
(* A session's row on the server, and its one step (spec/09, spec/11).     *)
(* There is no clock: an event "Tick" says which limit has passed.         *)
EXTENDS Defences, Integers

\* grant: the latest session grant is pending until a stream claims it, and
\* void once its connections have gone or must go. generation counts grants.
Opened == [state |-> "opening", generation |-> 1, grant |-> "pending", reason |-> ""]

Limits == {"deadline", "max_duration", "detach_expired", "idle_timeout"}

\* These come from the connections of one grant, and carry its generation.
GrantEvents == {"Claim", "Attached", "Parted", "RefusedStale", "Refused", "Idled"}

LOCAL Close(r, reason) == [r EXCEPT !.state = "closed", !.grant = "void", !.reason = reason]
LOCAL Part(r) == [r EXCEPT !.grant = "void", !.state = IF @ = "active" THEN "detached" ELSE @]

\* LIF-10: a closed session can only finish draining its last output (RLY-15).
LOCAL StepClosed(r, e) ==
  IF e.kind \in {"Parted", "RefusedStale", "Refused", "Closed"} \/ (e.kind = "Tick" /\ e.reason = "deadline")
  THEN Part(r) ELSE r

LOCAL StepGrant(r, e) ==
  CASE e.kind = "Claim"    -> [r EXCEPT !.grant = "claimed"]
    [] e.kind = "Attached" -> IF r.grant = "claimed" /\ r.state = "detached"       \* LIF-9
                              THEN [r EXCEPT !.state = "active"] ELSE r
    [] e.kind = "Parted"   -> Part(r)                                              \* RLY-8
    [] e.kind = "Refused"  -> Close(r, "open_failed")                              \* RLY-9
    [] e.kind = "RefusedStale" -> IF r.state = "opening" THEN Close(r, "open_failed") ELSE Part(r)
    [] e.kind = "Idled"    -> Close(r, "idle_timeout")                             \* LIF-15

LOCAL StepTick(r, limit) ==
  CASE limit = "max_duration" -> Close(r, limit)                                   \* LIF-17
    [] limit = "deadline" ->                                                       \* LIF-8
         IF r.state = "opening" THEN Close(r, "open_failed")
         ELSE IF r.grant = "pending" \/ r.state = "detached" THEN Part(r) ELSE r
    [] limit = "detach_expired" -> IF r.state = "detached" THEN Close(r, limit) ELSE r   \* LIF-16
    [] limit = "idle_timeout" ->                                                   \* LIF-15
         IF r.state = "detached" /\ r.grant = "void" THEN Close(r, limit) ELSE r

LOCAL StepSession(r, e) ==
  CASE e.kind = "Granted" -> [Part(r) EXCEPT !.generation = @ + 1, !.grant = "pending"]  \* LIF-11
    [] e.kind = "Started" ->                                                       \* LIF-9
         IF r.state # "opening" THEN r
         ELSE [r EXCEPT !.state = IF r.grant = "void" THEN "detached" ELSE "active"]
    [] e.kind = "Unlisted" -> IF r.state = "opening" THEN r ELSE Close(r, "host_restarted")  \* WSC-26
    [] e.kind = "Ended" ->
         IF e.reason = "process_exited" /\ r.grant = "claimed"                     \* RLY-15
         THEN [Close(r, e.reason) EXCEPT !.grant = "claimed"] ELSE Close(r, e.reason)
    [] e.kind = "Closed" -> Close(r, e.reason)
    [] e.kind = "Tick"   -> StepTick(r, e.reason)

ServerStep(r, e) ==
  LET stale == \/ r.grant = "void"                                                 \* RLY-16
               \/ On("generation") /\ e.generation # r.generation
  IN  IF e.kind \in GrantEvents /\ stale THEN r
      ELSE IF r.state = "closed" /\ On("final") THEN StepClosed(r, e)
      ELSE IF e.kind \in GrantEvents THEN StepGrant(r, e)
      ELSE StepSession(r, e)
=============================================================================
