----------------------------- MODULE Lifecycle -----------------------------
(* One session between an honest server and an honest host, over a network *)
(* that loses connections. It begins when the open is granted. Each grant  *)
(* has one data connection, which goes by the grant's generation.          *)
(*                                                                         *)
(* The control connection keeps order, and takes what is in flight with it *)
(* when it breaks. The two ends of a data connection notice its end apart, *)
(* late, and perhaps without its close code.                               *)
EXTENDS ServerSession, HostSession, Sequences

CONSTANTS
  MaxGrants,
  Timers,     \* the limits that may pass, on the server and on the host
  Endings     \* the reasons for which the host may end the session by itself

VARIABLES
  row,        \* the server's record, of ServerSession.tla
  att,        \* for each grant, what its token says: "open" or "attach"
  overdue,    \* max_session_duration has passed
  session,    \* the host's record, of HostSession.tla
  process,    \* the session's processes: "none", "starting" or "alive"
  data,       \* for each grant, its data connection as the host has it:
              \* "none", "dialed", "start" (which is on its way), "attached",
              \* "refused" (with token_invalid, which the relay has yet to see)
  outbox,     \* what the host has yet to write to a control connection
  unacked,    \* the session.ended that it has written, until the server acknowledges it
  control,    \* "down", "up", or a login on its way: "listed" or "unlisted"
  toHost, toServer,
  calm,       \* the control connection has broken for the last time
  ptys,       \* history: PTYs started since the host last restarted
  earlier,    \* history: "nothing", a "restart", or a restart after a "pty"
  step        \* the last step, for people and for the Go tests; no part of View

server == <<row, att, overdue>>
host   == <<session, process, data, outbox, unacked, ptys, earlier>>
View   == <<server, host, control, toHost, toServer, calm>>

\* No action depends on the history, so a config whose properties do not read it can leave it out.
Present == <<server, session, process, data, outbox, unacked, control, toHost, toServer, calm>>
Run     == <<Present, ptys>>

Grants == 1..MaxGrants
NoData == [g \in Grants |-> "none"]
Event(kind, g, reason) == [kind |-> kind, generation |-> g, conn |-> g, reason |-> reason]
Message(op, value) == [op |-> op, value |-> value]
When(condition, message) == IF condition THEN <<message>> ELSE <<>>

Init ==
  /\ row = Opened /\ att = <<"open">> /\ overdue = FALSE
  /\ session = Unheard /\ process = "none" /\ data = NoData /\ outbox = <<>> /\ unacked = <<>>
  /\ ptys = 0 /\ earlier = "nothing"
  /\ control = "up" /\ toHost = <<Message("open", 1)>> /\ toServer = <<>> /\ calm = FALSE
  /\ step = [do |-> "Init"]

-----------------------------------------------------------------------------
(* The server.                                                             *)

\* One step of the row. A host that is connected hears of the end (LIF-19).
\* `answer` makes the server say so again.
Row(action, e, answer) ==
  /\ row' = ServerStep(row, e)
  /\ LET closes == row'.state = "closed" /\ (answer \/ (row.state # "closed" /\ e.kind # "Ended"))
     IN  toHost' = toHost \o When(closes /\ control' = "up", Message("close", 0))
                          \o When(e.kind = "Ended" /\ On("ended_ack"), Message("ack", 0))    \* END-1
  /\ step' = [do |-> action, server |-> e.kind, generation |-> e.generation, reason |-> e.reason]
  /\ UNCHANGED <<att, overdue, session, process, outbox, unacked, ptys, earlier, calm>>

Server(action, e) == UNCHANGED <<data, control, toServer>> /\ Row(action, e, FALSE)

\* An attach is authorized: the session is not closed and its host is connected.
Grant ==
  /\ row.state # "closed" /\ control = "up" /\ row.generation < MaxGrants
  /\ row' = ServerStep(row, Event("Granted", 0, ""))
  /\ att' = Append(att, IF row.state = "opening" THEN "open" ELSE "attach")        \* LIF-11
  /\ toHost' = Append(toHost, Message("open", row'.generation))                    \* WSC-19
  /\ step' = [do |-> "Grant", server |-> "Granted", generation |-> 0, reason |-> ""]
  /\ UNCHANGED <<overdue, host, control, toServer, calm>>

Claim == row.grant = "pending" /\ Server("Relay", Event("Claim", row.generation, ""))

\* What the relay sees of the connections of grant g, which may be long replaced.
Relay(g) ==
  /\ g <= row.generation
  /\ \/ Server("Relay", Event("Parted", g, ""))
     \/ att[g] = "attach" /\ Server("Relay", Event("Attached", g, ""))
     \/ "open_failed" \in Endings /\ \E kind \in {"Refused", "RefusedStale"} : Server("Relay", Event(kind, g, ""))
     \/ "idle_timeout" \in Timers /\ Server("Relay", Event("Idled", g, ""))

\* The host's refusal reaches the relay (RLY-9). An attach that overtakes session.started gets a
\* second open token (LIF-11), whose refusal the server takes for a side that goes (RLY-20).
SeeRefusal(g) ==
  /\ data[g] = "refused" /\ data' = [data EXCEPT ![g] = "none"] /\ UNCHANGED <<control, toServer>>
  /\ Row("SeeRefusal", Event(IF On("second_open") /\ g > 1 /\ att[g] = "open" THEN "Parted" ELSE "Refused", g, ""), FALSE)

Revoke == Server("Revoke", Event("Closed", 0, "access_revoked"))

TimePasses ==
  /\ "max_duration" \in Timers /\ overdue' = TRUE /\ step' = [do |-> "TimePasses"]
  /\ UNCHANGED <<row, att, host, control, toHost, toServer, calm>>

\* LIF-18: any node's sweep does this, so it needs no connection.
Sweep(limit) ==
  /\ limit \in Timers /\ (limit = "max_duration" => overdue)
  /\ Server("Sweep", Event("Tick", 0, limit))

\* WSC-26, WSC-27
AcceptLogin ==
  /\ control \in {"listed", "unlisted"} /\ control' = "up" /\ UNCHANGED <<data, toServer>>
  /\ IF ~On("live_sessions") THEN step' = [do |-> "AcceptLogin"] /\ UNCHANGED <<server, host, toHost, calm>>
     ELSE IF control = "listed" THEN Row("AcceptLogin", Event("Started", 0, ""), TRUE)
     ELSE Row("AcceptLogin", Event("Unlisted", 0, ""), FALSE)

\* A PTY that starts during a login is in no live_sessions. If its session is
\* closed, only the answer to session.started tells the host (WSC-32).
ServerReceive ==
  /\ toServer # <<>> /\ toServer' = Tail(toServer) /\ UNCHANGED <<data, control>>
  /\ LET m == Head(toServer) IN
     IF m.op = "started" THEN Row("ServerReceive", Event("Started", 0, ""), On("late_start"))
     ELSE Row("ServerReceive", Event("Ended", 0, m.value), FALSE)

-----------------------------------------------------------------------------
(* The host.                                                               *)

\* One step of the session, with its effects.
Session(action, e) ==
  LET next == HostStep(session, e)
      Does(effect) == effect \in next.effects
  IN  /\ session' = next.state
      /\ process' = IF Does("EndPTY") THEN "none" ELSE IF Does("StartPTY") THEN "starting"
                    ELSE IF e.kind = "PTYStarted" THEN "alive" ELSE process
      /\ ptys' = ptys + (IF Does("StartPTY") THEN 1 ELSE 0)
      /\ data' = [g \in Grants |->
           IF Does("CloseAll") \/ (Does("Displace") /\ g = session.conn) THEN "none"
           ELSE IF g # e.conn THEN data[g]
           ELSE IF Does("StartPTY") \/ Does("Replay") THEN "attached"
           ELSE IF Does("Refuse") THEN "refused" ELSE "none"]
      /\ outbox' = outbox \o When(Does("ReportStarted"), Message("started", ""))
                          \o When(Does("ReportEnded"), Message("ended", next.state.reason))
      /\ unacked' = IF e.kind = "Reported" THEN <<>> ELSE unacked
      /\ step' = [do |-> action, host |-> e.kind, conn |-> e.conn, reason |-> e.reason]
      /\ UNCHANGED <<server, earlier, control, toServer, calm>>

Host(action, e) == Session(action, e) /\ UNCHANGED toHost

SetData(action, g, value) ==
  /\ data' = [data EXCEPT ![g] = value] /\ step' = [do |-> action, conn |-> g]
  /\ UNCHANGED <<server, session, process, outbox, unacked, ptys, earlier, control, toServer, calm>>

HostReceive ==
  /\ toHost # <<>> /\ toHost' = Tail(toHost)
  /\ LET m == Head(toHost) IN
     IF m.op = "open" THEN SetData("Dial", m.value, "dialed")                      \* WSC-20
     ELSE IF m.op = "ack" THEN Session("HostReceive", Event("Reported", 0, ""))    \* END-2
     ELSE Session("HostReceive", Event("Closed", 0, ""))                           \* WSC-24

\* The host refuses message 1 (ADM-6), or the handshake is over and the relay has passed start on.
Shake(g) ==
  /\ data[g] = "dialed" /\ g = row.generation /\ row.grant = "claimed" /\ UNCHANGED toHost
  /\ IF (att[g] = "attach") = (Running(session) \/ session.phase = "starting")
     THEN SetData("SendStart", g, "start") ELSE SetData("RefuseToken", g, "refused")

ReceiveStart(g) ==
  data[g] = "start" /\ Host("ReceiveStart", Event(IF att[g] = "open" THEN "Open" ELSE "Attach", g, ""))

PtyStarts == process = "starting" /\ Host("PtyStarts", Event("PTYStarted", 0, ""))

LoseData(g) == data[g] # "none" /\ Host("LoseData", Event("Lost", g, ""))

\* RLY-12, WSC-30: a data connection has closed with 4100.
DataSaysClosed == row.state = "closed" /\ Host("DataSaysClosed", Event("Closed", 0, ""))

HostTimer(limit) == limit \in Timers /\ Running(session) /\ Host("HostTimer", Event("Tick", 0, limit))

HostEnds(reason) ==
  CASE reason = "process_exited" -> Running(session) /\ Host("HostEnds", Event("Exited", 0, reason))
    [] reason = "open_failed"    -> data # NoData /\ Host("HostEnds", Event("OpenFailed", 0, reason))
    [] OTHER                     -> session.phase # "waiting" /\ Host("HostEnds", Event("Stop", 0, reason))

\* Without the extension ended-ack, the host takes an end for reported once it has written it (END-2).
Flush ==
  /\ control = "up" /\ outbox # <<>>
  /\ outbox' = Tail(outbox) /\ toServer' = Append(toServer, Head(outbox))
  /\ LET ended == Head(outbox).op = "ended" IN
     /\ unacked' = unacked \o When(ended /\ On("ended_ack"), Head(outbox))
     /\ session' = IF ended /\ ~On("ended_ack") THEN HostStep(session, Event("Reported", 0, "")).state ELSE session
  /\ step' = [do |-> "Flush"]
  /\ UNCHANGED <<server, process, data, ptys, earlier, control, toHost, calm>>

Login ==
  /\ control = "down" /\ control' = IF Listed(session) THEN "listed" ELSE "unlisted"
  /\ outbox' = outbox \o unacked /\ unacked' = <<>>                                \* END-2
  /\ step' = [do |-> "Login"] /\ UNCHANGED <<server, session, process, data, ptys, earlier, toHost, toServer, calm>>

-----------------------------------------------------------------------------
(* Faults. A server that restarts or dies keeps its row, so that is        *)
(* LoseControl and LoseData, with or without "Parted".                     *)

Break(action) ==
  /\ ~calm /\ control' = "down" /\ toHost' = <<>> /\ toServer' = <<>>
  /\ step' = [do |-> action] /\ UNCHANGED <<server, calm>>

LoseControl == Break("LoseControl") /\ UNCHANGED host

RestartHost ==                                                                     \* LIF-20
  /\ Break("RestartHost")
  /\ session' = Unheard /\ process' = "none" /\ data' = NoData /\ outbox' = <<>> /\ unacked' = <<>>
  /\ ptys' = 0 /\ earlier' = IF ptys > 0 \/ earlier = "pty" THEN "pty" ELSE "restart"

Calm == calm' = TRUE /\ step' = [do |-> "Calm"] /\ UNCHANGED <<server, host, control, toHost, toServer>>

-----------------------------------------------------------------------------
Next ==
  \/ Grant \/ Claim \/ Revoke \/ TimePasses \/ AcceptLogin \/ ServerReceive
  \/ \E limit \in Limits : Sweep(limit)
  \/ \E g \in Grants : Relay(g) \/ SeeRefusal(g) \/ Shake(g) \/ ReceiveStart(g) \/ LoseData(g)
  \/ HostReceive \/ PtyStarts \/ DataSaysClosed \/ Flush \/ Login
  \/ \E limit \in {"idle_timeout", "detach_expired"} : HostTimer(limit)
  \/ \E reason \in Endings : HostEnds(reason)
  \/ LoseControl \/ RestartHost

Spec == Init /\ [][Next]_<<View, step>>

(* Two assumptions of fairness. Each is enough alone.                      *)

\* The host comes back and stays, what is sent arrives, and the sweep runs.
\* No timer of the host need ever fire, and no close code need arrive.
HostReturns ==
  /\ Init /\ [][Next \/ Calm]_<<View, step>>
  /\ WF_View(Calm \/ Login \/ AcceptLogin \/ Flush \/ HostReceive \/ ServerReceive \/ PtyStarts)
  /\ WF_View(Calm)
  /\ WF_View(Sweep("max_duration") \/ Sweep("deadline"))

\* The host need never come back. It notices a dead data connection in the end,
\* and its own clock runs.
Dead(g) == g # row.generation \/ row.grant = "void"
HostStaysAway ==
  /\ Spec
  /\ WF_View(PtyStarts \/ HostTimer("detach_expired") \/ \E g \in Grants : Dead(g) /\ LoseData(g))
  /\ WF_View(Sweep("max_duration") \/ Sweep("deadline"))

-----------------------------------------------------------------------------
(* Properties.                                                             *)

\* LIF-10
ClosedIsFinal == [][row.state = "closed" => row'.state = "closed" /\ row'.reason = row.reason]_View

\* LIF-9: the moves of the picture of sessions.
Moves == {<<"opening", "active">>, <<"opening", "detached">>, <<"active", "detached">>, <<"detached", "active">>}
LegalMoves == [][row'.state \in {row.state, "closed"} \/ <<row.state, row'.state>> \in Moves]_View

\* RLY-16
ReplacedChangesNothing == [][step'.do \in {"Relay", "SeeRefusal"} /\ step'.generation < row.generation => row' = row]_View

\* ADM-20: between two restarts of the host.
OnePtyPerRun == ptys <= 1

\* ADM-20, LIF-11: across restarts, a further PTY needs a further open token, and a
\* server that has not heard of the first PTY.
OnePtyOnceHeardOf ==
  [][ptys' > ptys => row.state \notin {"active", "detached"} /\ (earlier = "pty" => step'.conn > 1)]_View

\* FRM-10: an attach displaces the attachment before it.
OneAttachment == \A g \in Grants : data[g] = "attached" <=> g = session.conn

\* LIF-20: the host knows of every process that runs.
NoOrphan == process = "alive" => Running(session)

\* END-2, WSC-25, WSC-26: with ended-ack, a lost connection is never taken for a restart.
RestartIsTrue == row.reason = "host_restarted" => earlier # "nothing"

\* LIF-12, WSC-25, WSC-26: without it, that still happens to no session whose PTY runs.
RestartEndsNoPty == row.reason = "host_restarted" => process # "alive"

\* LIF-19, WSC-21, WSC-23, WSC-27, WSC-32: when all is said, the row tells whether the PTY runs.
Quiet == control = "up" /\ toHost = <<>> /\ toServer = <<>> /\ outbox = <<>> /\ process # "starting"
BothAgree == Quiet => (row.state \in {"active", "detached"} <=> process = "alive") /\ ~session.unreported

\* RLY-20: where nothing fails and no deadline passes, no attach ends the session.
AttachHarmsNothing == row.reason # "open_failed"

\* LIF-14, LIF-17, LIF-19, WSC-27, WSC-32, AUZ-19: a revoked or expired session's PTY ends.
PtyEnds == (row.state = "closed" \/ overdue) ~> [](process # "alive")

\* WSC-23, WSC-26: the server learns that a PTY is gone, without waiting for a limit.
ServerLearns == (row.state \in {"active", "detached"} /\ process = "none") ~> row.state = "closed"

(* Claims that are meant to be false.                                      *)

\* ADM-20: a host that restarts forgets that the session has had a PTY.
OnePtyEver == ptys > 0 => earlier # "pty"

\* RLY-9: an attach that overtakes session.ended is refused, and that ends the session first.
ExitIsTheReason == session.reason = "process_exited" => row.reason # "open_failed"

NoReattach == ~(row.state = "active" /\ row.generation = 2 /\ att[2] = "attach" /\ session.conn = 2)
=============================================================================
