------------------------------ MODULE Survival ------------------------------
(* One session on a host whose service is killed at any moment (spec/28).  *)
(* Lifecycle has the two ends of the control connection, and Stream those  *)
(* of a channel. To both, a session that survives is an outage. This model *)
(* has what lies beneath: the service's memory, which a kill takes, and    *)
(* the kernel, the helper and the service manager, which stay.             *)
EXTENDS Integers, Sequences, TLC

CONSTANTS
  Without,       \* the defences that are switched off
  Prints, Keys,  \* how many bytes the program prints, and the device types
  MaxGap,        \* in ticks: how long the manager waits for a service
  Grace,         \* and how long a session may stay detached
  May            \* what else can happen

ASSUME \A name \in Without : Assert(name \in {"claim", "count", "deadline", "end", "exit", "format",
  "list", "move", "record", "store", "vigil"}, <<"Survival.tla has no defence", name>>)
On(defence) == defence \notin Without

VARIABLES
  service,   \* "down", "up", or "online" once the server has answered its login
  memory,    \* the service's
  parked,    \* what the manager keeps for the service, and the count of the input that the kernel has written
  program,   \* with its PTY
  helper,    \* what it holds of the program's end, and whether the session has stopped it
  acked,     \* the input that the device will not send again
  revoked,
  gap,       \* ticks since a service was in charge
  history,
  step

vars == <<service, memory, parked, program, helper, acked, revoked, gap, history>>

Empty == [has |-> FALSE, owner |-> "nobody", read |-> <<>>, received |-> 0, written |-> 0, code |-> FALSE, away |-> 0]
Nothing == [has |-> FALSE, owner |-> "nobody", format |-> 1, stage |-> <<>>, output |-> <<>>,
            received |-> 0, written |-> 0, code |-> FALSE, away |-> 0]
UpTo(n) == [i \in 1..n |-> i]

Init ==
  /\ service = "online" /\ memory = Empty /\ parked = Nothing
  /\ program = [state |-> "none", printed |-> 0, unread |-> <<>>, got |-> <<>>]
  /\ helper = [code |-> FALSE, stopped |-> FALSE]
  /\ acked = 0 /\ revoked = FALSE /\ gap = 0
  /\ history = [ended |-> FALSE, away |-> 0, misread |-> FALSE]
  /\ step = [do |-> "Init"]

Do(name) == step' = [do |-> name]
Up == service # "down"
Runs == program.state = "running"
Killed == IF Runs THEN [program EXCEPT !.state = "killed"] ELSE program

\* The program starts, and the service may die before it has parked the session.
Start ==
  /\ Do("Start") /\ service = "online" /\ program.state = "none" /\ ~revoked
  /\ program' = [program EXCEPT !.state = "running"]
  /\ memory' = [Empty EXCEPT !.has = TRUE, !.owner = "alice"]
  /\ UNCHANGED <<service, parked, helper, acked, revoked, gap, history>>

Park ==
  /\ Do("Park") /\ memory.has /\ ~parked.has
  /\ parked' = [Nothing EXCEPT !.has = TRUE, !.owner = memory.owner, !.away = memory.away, !.code = memory.code]
  /\ UNCHANGED <<service, memory, program, helper, acked, revoked, gap, history>>

Serves == memory.has /\ parked.has

Output ==
  /\ Do("Output") /\ Runs /\ program.printed < Prints
  /\ program' = [program EXCEPT !.printed = @ + 1, !.unread = Append(@, program.printed + 1)]
  /\ UNCHANGED <<service, memory, parked, helper, acked, revoked, gap, history>>

\* SUR-5: the kernel moves output to a parked pipe, and from there to the parked file.
Read ==
  /\ Do("Read") /\ Serves /\ program.unread # <<>> /\ parked.stage = <<>> /\ memory.read = <<>>
  /\ program' = [program EXCEPT !.unread = <<>>]
  /\ IF On("move") THEN parked' = [parked EXCEPT !.stage = program.unread] /\ UNCHANGED memory
                   ELSE memory' = [memory EXCEPT !.read = program.unread] /\ UNCHANGED parked
  /\ UNCHANGED <<service, helper, acked, revoked, gap, history>>

Keep ==
  /\ Do("Keep") /\ Serves /\ parked.stage \o memory.read # <<>>
  /\ parked' = [parked EXCEPT !.output = @ \o parked.stage \o memory.read, !.stage = <<>>]
  /\ memory' = [memory EXCEPT !.read = <<>>]
  /\ UNCHANGED <<service, program, helper, acked, revoked, gap, history>>

\* RES-12: the device goes on from the host's count, or from what it has been told if that is more.
Receive ==
  /\ Do("Receive") /\ Serves /\ service = "online" /\ acked <= memory.received /\ memory.received < Keys
  /\ memory' = [memory EXCEPT !.received = @ + 1]
  /\ UNCHANGED <<service, parked, program, helper, acked, revoked, gap, history>>

Store ==
  /\ Do("Store") /\ Serves /\ parked.received < memory.received
  /\ parked' = [parked EXCEPT !.received = memory.received]
  /\ UNCHANGED <<service, memory, program, helper, acked, revoked, gap, history>>

\* SUR-5
Acknowledge ==
  /\ Do("Acknowledge") /\ Serves /\ acked < memory.received
  /\ On("store") => parked.received = memory.received
  /\ acked' = memory.received
  /\ UNCHANGED <<service, memory, parked, program, helper, revoked, gap, history>>

\* SUR-5: the call that writes to the PTY also counts.
Write ==
  /\ Do("Write") /\ Serves /\ Runs /\ memory.written < parked.received
  /\ program' = [program EXCEPT !.got = Append(@, memory.written + 1)]
  /\ memory' = [memory EXCEPT !.written = @ + 1]
  /\ parked' = IF On("count") THEN [parked EXCEPT !.written = @ + 1] ELSE parked
  /\ UNCHANGED <<service, helper, acked, revoked, gap, history>>

Exit ==
  /\ Do("Exit") /\ "exit" \in May /\ Runs
  /\ program' = [program EXCEPT !.state = "exited"] /\ helper' = [helper EXCEPT !.code = TRUE]
  /\ UNCHANGED <<service, memory, parked, acked, revoked, gap, history>>

\* SUR-6: the helper tells each service again, until one has parked the code.
Tell ==
  /\ Do("Tell") /\ memory.has /\ helper.code /\ ~memory.code /\ ~helper.stopped
  /\ memory' = [memory EXCEPT !.code = TRUE] /\ helper' = [helper EXCEPT !.code = On("exit")]
  /\ UNCHANGED <<service, parked, program, acked, revoked, gap, history>>

ParkCode ==
  /\ Do("ParkCode") /\ Serves /\ memory.code /\ ~parked.code
  /\ parked' = [parked EXCEPT !.code = TRUE] /\ helper' = [helper EXCEPT !.code = FALSE]
  /\ UNCHANGED <<service, memory, program, acked, revoked, gap, history>>

\* SUR-9: the end is parked in the step that decides it. The processes go in a later one.
Ends ==
  /\ memory' = Empty /\ history' = [history EXCEPT !.ended = TRUE]
  /\ parked' = IF On("end") THEN Nothing ELSE parked

Close ==
  /\ Do("Close") /\ "close" \in May /\ memory.has /\ Ends
  /\ UNCHANGED <<service, program, helper, acked, revoked, gap>>

\* HST-6, HST-7
Clear ==
  /\ Do("Clear") /\ Up /\ history.ended /\ ~memory.has /\ (Runs \/ parked.has)
  /\ program' = Killed /\ parked' = Nothing
  /\ UNCHANGED <<service, memory, helper, acked, revoked, gap, history>>

Revoke ==
  /\ Do("Revoke") /\ "revoke" \in May /\ ~revoked /\ revoked' = TRUE
  /\ IF service = "online" /\ memory.has THEN Ends ELSE UNCHANGED <<memory, parked, history>>
  /\ UNCHANGED <<service, program, helper, acked, gap>>

\* SUR-9, WSC-27: the server orders the end of each listed session that it has closed.
Login ==
  /\ Do("Login") /\ service = "up" /\ service' = "online"
  /\ IF revoked /\ memory.has /\ On("list") THEN Ends ELSE UNCHANGED <<memory, parked, history>>
  /\ UNCHANGED <<program, helper, acked, revoked, gap>>

Stop ==
  /\ Do("Stop") /\ "stop" \in May /\ Runs /\ ~helper.stopped /\ helper' = [helper EXCEPT !.stopped = TRUE]
  /\ UNCHANGED <<service, memory, parked, program, acked, revoked, gap, history>>

Kill ==
  /\ Do("Kill") /\ Up /\ service' = "down" /\ memory' = Empty
  /\ UNCHANGED <<parked, program, helper, acked, revoked, gap, history>>

\* The next service reads another format than the one that is parked.
Upgrade ==
  /\ Do("Upgrade") /\ "upgrade" \in May /\ ~Up /\ parked.has /\ parked' = [parked EXCEPT !.format = 0]
  /\ UNCHANGED <<service, memory, program, helper, acked, revoked, gap, history>>

\* SUR-7, SUR-9, SUR-10. The helper may name anyone as the owner.
Adopt == \E word \in {"alice", "mallory"} :
  LET takes == /\ parked.has /\ ~helper.stopped
               /\ On("format") => parked.format = 1
               /\ On("deadline") => parked.away < Grace IN
  /\ Do("Adopt") /\ ~Up /\ service' = "up" /\ gap' = 0
  /\ memory' = IF ~takes THEN Empty ELSE
       [has |-> TRUE, owner |-> IF On("record") THEN parked.owner ELSE word, read |-> <<>>, received |-> parked.received,
        written |-> parked.written, code |-> parked.code, away |-> IF On("deadline") THEN parked.away ELSE 0]
  /\ parked' = IF takes THEN parked ELSE Nothing
  /\ program' = IF takes \/ ~On("claim") THEN program ELSE Killed
  /\ history' = [history EXCEPT !.misread = takes /\ parked.format # 1]
  /\ UNCHANGED <<helper, acked, revoked>>

\* No device comes back. The parked time of the detach is a point in time, so it ages without a service.
Tick ==
  /\ Do("Tick") /\ "time" \in May /\ Runs /\ gap <= MaxGap /\ history.away <= Grace + MaxGap
  /\ Up => Serves /\ memory.away < Grace
  /\ gap < MaxGap \/ (~On("vigil") /\ helper.stopped)
  /\ gap' = IF Up THEN 0 ELSE gap + 1
  /\ memory' = IF Up THEN [memory EXCEPT !.away = @ + 1] ELSE memory
  /\ parked' = IF parked.has THEN [parked EXCEPT !.away = @ + 1] ELSE parked
  /\ history' = [history EXCEPT !.away = @ + 1]
  /\ UNCHANGED <<service, program, helper, acked, revoked>>

\* LIF-14
Expire ==
  /\ Do("Expire") /\ memory.has /\ memory.away >= Grace /\ Ends
  /\ UNCHANGED <<service, program, helper, acked, revoked, gap>>

\* SUR-8: by the helper, or by the manager if the helper is stopped.
GiveUp ==
  /\ Do("GiveUp") /\ gap = MaxGap /\ Runs /\ (On("vigil") \/ ~helper.stopped)
  /\ program' = Killed /\ parked' = Nothing
  /\ UNCHANGED <<service, memory, helper, acked, revoked, gap, history>>

Next == Start \/ Park \/ Output \/ Read \/ Keep \/ Receive \/ Store \/ Acknowledge \/ Write \/ Exit \/ Tell \/ ParkCode \/ Close
  \/ Clear \/ Revoke \/ Login \/ Stop \/ Kill \/ Upgrade \/ Adopt \/ Tick \/ Expire \/ GiveUp

Spec == Init /\ [][Next]_<<vars, step>>

\* SUR-4, SUR-5: all that the program has printed is somewhere, once and in order.
OutputSurvives == parked.has => parked.output \o parked.stage \o memory.read \o program.unread = UpTo(program.printed)

\* SUR-5: the program reads no key twice.
NoKeyTwice == program.got = UpTo(Len(program.got))

\* SUR-5: the service has each key that the device has let go.
NoKeyLost == memory.has => acked <= memory.received

\* SUR-6: the exit code of a parked session is somewhere.
ExitSurvives == parked.has /\ program.state = "exited" => helper.code \/ memory.code \/ parked.code

\* SUR-7: a session stays its opener's.
OwnerStays == memory.has => memory.owner = "alice"

\* SUR-7: under a service, a program runs only for a session, or is being ended.
NothingUnclaimed == Up /\ Runs => memory.has \/ history.ended

\* SUR-8
GapIsBounded == Runs => gap <= MaxGap

\* SUR-9: a host that has logged in has no revoked session.
RevokedIsGone == service = "online" /\ revoked => ~memory.has

\* SUR-9
EndedStaysEnded == history.ended => ~memory.has

\* SUR-9: however often the service is killed, the detach limit is late by one gap at most.
LimitsHold == Runs => history.away <= Grace + MaxGap

\* SUR-10
OnlyOwnFormat == ~history.misread

\* What a test can see of the journal and the program.
Seen == [has |-> memory.has, output |-> parked.output \o parked.stage, got |-> program.got,
         received |-> memory.received, written |-> memory.written]
PrintEdge == PrintT(<<[opaque |-> vars], step' @@ [after |-> Seen'], [opaque |-> vars']>>)
=============================================================================
