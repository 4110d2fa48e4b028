--------------------------- MODULE LifecycleTrace ---------------------------
(* Is each recorded trace a behaviour of Lifecycle.tla? Server and host    *)
(* run freely, so a trace has only what can be seen, in the order of time: *)
(*   Host     the host's session changed, by this event, to this phase     *)
(*   Row      the API showed this state and close reason                   *)
(*   May      the test is about to cause this action                       *)
(*   Restart  the host has restarted                                       *)
(* TLC looks for unseen steps that explain it, and prints how far each     *)
(* trace gets. The test writes the module Traces.                          *)
EXTENDS Lifecycle, Traces, TLC

VARIABLES
  trace, done,   \* which trace, and how many of its entries are matched
  may            \* how often each action has been caused and not yet taken

Caused == {"Grant", "Revoke", "LoseControl"}
Entry == Traces[trace][done + 1]
Changes == <<session'.phase, session'.conn>> # <<session.phase, session.conn>>

Seen ==
  /\ CASE Entry.see = "Host" ->
            /\ Next /\ Changes /\ step'.do # "RestartHost" /\ UNCHANGED may
            /\ step'.host = Entry.event /\ session'.phase = Entry.phase /\ session'.reason = Entry.reason
       [] Entry.see = "Row" ->
            row.state = Entry.state /\ row.reason = Entry.reason /\ UNCHANGED <<View, step, may>>
       [] Entry.see = "May" -> may' = [may EXCEPT ![Entry.action] = @ + 1] /\ UNCHANGED <<View, step>>
       [] Entry.see = "Restart" -> RestartHost /\ UNCHANGED may
  /\ done' = done + 1 /\ PrintT(<<trace, done'>>)

\* A host keeps no record of a session that has neither a connection nor a PTY,
\* so nothing shows when it hears that such a session is closed.
Unseen ==
  /\ Next /\ step'.do # "RestartHost" /\ UNCHANGED done
  /\ Changes => session.phase = "waiting" /\ step'.do = "HostReceive"
  /\ IF step'.do \in Caused THEN may[step'.do] > 0 /\ may' = [may EXCEPT ![step'.do] = @ - 1]
     ELSE UNCHANGED may

TraceNext == done < Len(Traces[trace]) /\ (Seen \/ Unseen) /\ UNCHANGED trace

TraceView == <<View, trace, done, may>>
TraceSpec ==
  /\ Init /\ trace \in DOMAIN Traces /\ done = 0 /\ may = [a \in Caused |-> 0]
  /\ [][TraceNext]_<<TraceView, step>>
=============================================================================
