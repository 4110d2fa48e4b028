---------------------------- MODULE ServerEdges ----------------------------
(* The server's step alone, under every event in every state that it can   *)
(* reach. That includes all that Lifecycle.tla does with it. TLC prints    *)
(* every transition, for the Go tests. Lifecycle.tla lets any limit pass   *)
(* and any report come, so when they apply is stated here.                 *)
EXTENDS ServerSession, TLC

VARIABLES state, step

Events ==
  [kind : GrantEvents, generation : 1..3, reason : {""}]
  \cup [kind : {"Granted", "Started", "Unlisted"}, generation : {0}, reason : {""}]
  \cup [kind : {"Ended"}, generation : {0}, reason : {"process_exited", "client_closed", "open_failed"}]
  \cup [kind : {"Closed"}, generation : {0}, reason : {"access_revoked"}]
  \cup [kind : {"Tick"}, generation : {0}, reason : Limits]

Init == state = Opened /\ step = <<>>
Next == \E e \in Events : state' = ServerStep(state, e) /\ state'.generation <= 3 /\ step' = e
View == state
Spec == Init /\ [][Next]_<<state, step>>

Is(kind) == step'.kind = kind /\ (kind \in GrantEvents => step'.generation = state.generation /\ state.grant # "void")
Passes(limit) == Is("Tick") /\ step'.reason = limit
Live == state.state # "closed"

\* LIF-8, LIF-15, LIF-16, LIF-17, RLY-9, WSC-26: a session is closed by these, and by nothing else.
ClosesForCause == [][Live => (state'.state = "closed" <=>
  \/ Is("Closed") \/ Is("Ended") \/ Is("Refused") \/ Is("Idled") \/ Passes("max_duration")
  \/ state.state = "opening" /\ (Passes("deadline") \/ Is("RefusedStale"))
  \/ state.state # "opening" /\ Is("Unlisted")
  \/ state.state = "detached" /\ (Passes("detach_expired") \/ (Passes("idle_timeout") /\ state.grant = "void")))]_<<state, step>>

\* LIF-9: a session becomes active only by its start or by an attach, and only with a stream to come or there.
ActiveForCause == [][state.state # "active" => (state'.state = "active" <=>
  \/ state.state = "opening" /\ Is("Started") /\ state.grant # "void"
  \/ state.state = "detached" /\ Is("Attached") /\ state.grant = "claimed")]_<<state, step>>

\* LIF-9, RLY-8: and it is detached as soon as that stream has gone.
ActiveHasStream == state.state = "active" => state.grant # "void"

\* LIF-8: the opening deadline spares only a stream that has made its session active.
DeadlineVoids == [][Passes("deadline") =>
  (state'.grant # "void" <=> state.state = "active" /\ state.grant = "claimed")]_<<state, step>>

\* RLY-15: only a stream that is there drains, only after an exit, and until a side goes or the server ends it.
OnlyExitDrains == [][state'.state = "closed" => (state'.grant # "void" <=> state.grant = "claimed" /\
  IF Live THEN Is("Ended") /\ step'.reason = "process_exited"
  ELSE ~(Is("Parted") \/ Is("Refused") \/ Is("RefusedStale") \/ Is("Closed") \/ Passes("deadline")))]_<<state, step>>

PrintEdge == PrintT(<<state, step', state'>>)
=============================================================================
