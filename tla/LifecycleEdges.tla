--------------------------- MODULE LifecycleEdges ---------------------------
(* The server's step and the host's step, each alone and under every event *)
(* in every state that it can reach. That includes all that Lifecycle.tla  *)
(* does with them. TLC prints every transition, for the Go tests.          *)
EXTENDS ServerSession, HostSession, TLC

VARIABLES state, step

Reasons == {"process_exited", "client_closed", "open_failed"}

ServerEvents ==
  [kind : GrantEvents, generation : 1..3, reason : {""}]
  \cup [kind : {"Granted", "Started", "Unlisted"}, generation : {0}, reason : {""}]
  \cup [kind : {"Ended"}, generation : {0}, reason : Reasons]
  \cup [kind : {"Closed"}, generation : {0}, reason : {"access_revoked"}]
  \cup [kind : {"Tick"}, generation : {0}, reason : Limits]

HostEvents ==
  [kind : {"Open", "Attach", "Lost"}, conn : 1..3, reason : {""}]
  \cup [kind : {"PTYStarted", "Input", "Closed", "Reported"}, conn : {0}, reason : {""}]
  \cup [kind : {"Tick"}, conn : {0}, reason : {"idle_timeout", "detach_expired"}]
  \cup [kind : {"OpenFailed", "Stop"}, conn : {0}, reason : {"open_failed"}]
  \cup [kind : {"Stop"}, conn : {0}, reason : {"client_closed"}]
  \cup [kind : {"Exited"}, conn : {0}, reason : {"process_exited"}]

ServerNext == \E e \in ServerEvents : state' = ServerStep(state, e) /\ state'.generation <= 3 /\ step' = e

HostNext == \E e \in HostEvents : LET next == HostStep(state, e) IN
  state' = next.state /\ step' = e @@ [effects |-> next.effects, listed |-> Listed(next.state)]

ServerSpec == state = Opened /\ step = <<>> /\ [][ServerNext]_<<state, step>>
HostSpec == state = Unheard /\ step = <<>> /\ [][HostNext]_<<state, step>>

View == state
PrintEdge == PrintT(<<state, step', state'>>)
=============================================================================
