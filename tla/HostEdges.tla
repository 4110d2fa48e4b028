----------------------------- MODULE HostEdges -----------------------------
(* The host's step alone, under every event in every state that it can     *)
(* reach. That includes all that Lifecycle.tla does with it. TLC prints    *)
(* every transition, for the Go tests. Lifecycle.tla lets any limit pass   *)
(* and any ending come, so when they apply is stated here.                 *)
EXTENDS HostSession, Integers, TLC

VARIABLES state, step

Events ==
  [kind : {"Open", "Attach", "Lost"}, conn : 1..3, reason : {""}]
  \cup [kind : {"PTYStarted", "Input", "Closed", "Reported"}, conn : {0}, reason : {""}]
  \cup [kind : {"Tick"}, conn : {0}, reason : {"idle_timeout", "detach_expired"}]
  \cup [kind : {"OpenFailed", "Stop"}, conn : {0}, reason : {"open_failed"}]
  \cup [kind : {"Stop"}, conn : {0}, reason : {"client_closed"}]
  \cup [kind : {"Exited"}, conn : {0}, reason : {"process_exited"}]

Init == state = Unheard /\ step = <<>>
Next == \E e \in Events : LET next == HostStep(state, e) IN
  state' = next.state /\ step' = e @@ [effects |-> next.effects, listed |-> Listed(next.state)]
View == state
Spec == Init /\ [][Next]_<<state, step>>

Is(kind) == step'.kind = kind
Does(effect) == effect \in step'.effects
HasPty(s) == s.started /\ s.phase # "ended"

\* ADM-19, LIF-13, LIF-14, WSC-24: a session ends by these, and by nothing else.
EndsForCause == [][state.phase # "ended" => (state'.phase = "ended" <=>
  \/ Is("Closed") \/ Is("Stop")
  \/ Is("OpenFailed") /\ state.phase = "waiting"
  \/ HasPty(state) /\ (Is("Exited") \/ (Is("Tick") /\ (step'.reason = "idle_timeout" \/ state.conn = 0))))]_<<state, step>>

\* FRM-9, FRM-10, LIF-20, WSC-21, WSC-23: an effect comes exactly when there is something for it to act on.
EffectsAreDue == [][
  /\ Does("Replay") <=> Is("Attach") /\ HasPty(state)
  /\ Does("Displace") => state.conn # 0
  /\ Does("SendExit") <=> Is("Exited") /\ HasPty(state) /\ state.conn # 0
  /\ Does("EndPTY") => HasPty(state) \/ Is("PTYStarted")
  /\ Does("ReportStarted") <=> Is("PTYStarted") /\ state.phase = "starting"
  /\ Does("ReportEnded") => ~Is("Closed")]_<<state, step>>

\* WSC-25, WSC-26: the server takes a listing for a start, and the list must not grow for ever.
ListsNoMore == [][step'.listed => state'.started /\ ~(state.phase = "ended" /\ (Is("Reported") \/ Is("Closed")))]_<<state, step>>

PrintEdge == PrintT(<<state, step', state'>>)
=============================================================================
