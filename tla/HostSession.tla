---------------------------- MODULE HostSession ----------------------------
(* A session on its host, and its one step (spec/07, spec/11). A step      *)
(* gives the next state and the effects that the host must carry out.      *)
(* There is no clock: an event "Tick" says which limit has passed.         *)
EXTENDS Defences

\* conn: the data connection that is attached, or 0. started: there has been a PTY.
Unheard == [phase |-> "waiting", conn |-> 0, started |-> FALSE, reason |-> "", unreported |-> FALSE]

Running(s) == s.phase \in {"active", "detached"}

\* WSC-25
Listed(s) == Running(s) \/ (s.started /\ s.unreported)

LOCAL To(s, effects) == [state |-> s, effects |-> effects]
LOCAL If(condition, effect) == IF condition THEN {effect} ELSE {}
LOCAL Alone(s) == IF s.phase = "active" /\ s.conn = 0 THEN [s EXCEPT !.phase = "detached"] ELSE s

\* LIF-20, WSC-23. The server's own word comes with no reason, and is not reported.
LOCAL End(s, reason, more) ==
  To([Unheard EXCEPT !.phase = "ended", !.started = s.started, !.reason = reason, !.unreported = (reason # "")],
     {"CloseAll"} \cup If(Running(s), "EndPTY") \cup If(reason # "", "ReportEnded") \cup more)

LOCAL StepEnded(s, e) ==
  CASE e.kind \in {"Open", "Attach"} -> To(s, {"Refuse"})                          \* ADM-20
    [] e.kind = "PTYStarted" -> To(s, If(On("late_pty"), "EndPTY"))
    [] e.kind = "Closed"     -> To([s EXCEPT !.unreported = FALSE], {"CloseAll"})
    [] e.kind = "Reported"   -> To([s EXCEPT !.unreported = FALSE], {})
    [] OTHER -> To(s, {})

LOCAL StepLive(s, e) ==
  CASE e.kind = "Open" ->                                                          \* ADM-20
         IF s.phase = "waiting" THEN To([s EXCEPT !.phase = "starting", !.conn = e.conn], {"StartPTY"})
         ELSE To(s, {"Refuse"})
    [] e.kind = "Attach" ->                                                        \* FRM-10
         IF Running(s) THEN To([s EXCEPT !.phase = "active", !.conn = e.conn], {"Replay"} \cup If(s.conn # 0, "Displace"))
         ELSE To(s, {"Refuse"})
    [] e.kind = "PTYStarted" /\ s.phase = "starting" ->                            \* WSC-21
         To(Alone([s EXCEPT !.phase = "active", !.started = TRUE]), {"ReportStarted"})
    [] e.kind = "Lost" /\ e.conn = s.conn -> To(Alone([s EXCEPT !.conn = 0]), {})  \* LIF-12
    [] e.kind = "Tick" /\ e.reason = "idle_timeout" /\ Running(s) -> End(s, e.reason, {})              \* LIF-13
    [] e.kind = "Tick" /\ e.reason = "detach_expired" /\ s.phase = "detached" -> End(s, e.reason, {})  \* LIF-14
    [] e.kind = "OpenFailed" /\ s.phase = "waiting" -> End(s, e.reason, {})        \* ADM-19
    [] e.kind = "Exited" /\ Running(s) -> End(s, e.reason, If(s.conn # 0, "SendExit"))   \* FRM-9
    [] e.kind = "Stop"   -> End(s, e.reason, {})
    [] e.kind = "Closed" -> End(s, "", {})                                         \* WSC-24
    [] OTHER -> To(s, {})

HostStep(s, e) == IF s.phase = "ended" THEN StepEnded(s, e) ELSE StepLive(s, e)
=============================================================================
