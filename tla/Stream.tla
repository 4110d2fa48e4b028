------------------------------- MODULE Stream -------------------------------
(* One session under the extension resume. Device 1 has opened it, and     *)
(* device 2 may attach. A channel keeps the order of its frames (CHN-10),  *)
(* but may stop delivering at any point. Its two ends give it up apart,    *)
(* and what a device has sent can arrive after it has begun another.       *)
(* The n-th key of device d is the number First(d) + n.                    *)
EXTENDS StreamHost, StreamDevice, TLC

CONSTANTS Keys,       \* how many keys device 1 types
          OtherKeys,  \* the same for device 2
          Prints,     \* how many bytes the program prints
          Channels,   \* how many channels there are in all
          May         \* which of "second", "wait", "expire" and "exit" can happen

VARIABLES host, attachment, queued, over,   \* the host, its channel or 0, input for the PTY, and whether the end is reported
          device, using,                    \* each device, and its channel or 0
          toHost, toDevice,                 \* the frames on the way, by channel
          refused, history, step

vars == <<host, attachment, queued, over, device, using, toHost, toDevice, refused, history>>

Devices == IF "second" \in May THEN {1, 2} ELSE {1}

First(d) == IF d = 1 THEN 10 ELSE 10 + Max(Keys, 10)
Typist(key) == IF key <= First(2) THEN 1 ELSE 2

\* `history` is for the properties alone. `meant` gives for each key the turn for which the person typed or released it.
Init ==
  /\ host = HostAttach(NewHost, ResumeFrame(NewDevice(TRUE))) /\ attachment = 1 /\ queued = <<>> /\ over = FALSE
  /\ device = <<DeviceConnect(NewDevice(TRUE)), NewDevice(FALSE)>> /\ using = <<1, 0>>
  /\ toHost = << <<>> >> /\ toDevice = << <<>> >>
  /\ refused = FALSE /\ step = <<>>
  /\ history = [meant |-> << <<>>, <<>> >>, kept |-> <<>>, late |-> {}, typed |-> <<>>, strayed |-> FALSE, unasked |-> FALSE,
                shown |-> << <<>>, <<>> >>, replayed |-> {}, expired |-> FALSE, exit |-> FALSE]

Range(s) == {s[i] : i \in 1..Len(s)}
Step(do, who) == step' = [do |-> do, who |-> who]
Sends(do, who, late, f) == step' = [do |-> do, who |-> who, late |-> late, frame |-> f]

(* The person *)

Type(d) ==
  LET key == First(d) + Len(history.meant[d]) + 1 IN
  /\ Len(history.meant[d]) < (IF d = 1 THEN Keys ELSE OtherKeys)
  /\ device' = [device EXCEPT ![d] = Write(@, key)]
  /\ history' = [history EXCEPT !.meant[d] = Append(@, device[d].turn), !.kept = IF d = 1 THEN Append(@, key) ELSE @]
  /\ Step("Type", d) /\ UNCHANGED <<host, attachment, queued, over, using, toHost, toDevice, refused>>

\* More than 10 s pass with input waiting, and no link.
Wait(d) ==
  /\ "wait" \in May /\ using[d] = 0 /\ device[d].bytes # <<>>
  /\ device' = [device EXCEPT ![d].stale = TRUE]
  /\ history' = [history EXCEPT !.late = @ \cup Range(device[d].bytes)]
  /\ Step("Wait", d) /\ UNCHANGED <<host, attachment, queued, over, using, toHost, toDevice, refused>>

Choose(d, send) ==
  LET waiting == Range(device[d].bytes) IN
  /\ device[d].hold # "none"
  /\ device' = [device EXCEPT ![d] = IF send THEN Release(@) ELSE Discard(@)]
  /\ history' = [history EXCEPT !.late = @ \ waiting,
                                !.meant[d] = [n \in DOMAIN @ |-> IF First(d) + n \in waiting THEN device[d].turn ELSE @[n]],
                                !.kept = IF send \/ d # 1 THEN @ ELSE SubSeq(@, 1, Len(@) - Len(device[d].bytes))]
  /\ Step(IF send THEN "Release" ELSE "Discard", d) /\ UNCHANGED <<host, attachment, queued, over, using, toHost, toDevice, refused>>

Take(d) ==
  /\ device[d].queue # <<>>
  /\ LET item == Head(device[d].queue) IN
     /\ history' = [history EXCEPT !.shown[d] = IF item = ReplayBegin THEN <<>> ELSE IF item >= 0 THEN Append(@, item) ELSE @,
                                   !.replayed = IF item = ReplayBegin THEN @ \cup {d} ELSE @]
     /\ step' = [do |-> "Take", who |-> d, item |-> item]
  /\ device' = [device EXCEPT ![d].queue = Tail(@)]
  /\ UNCHANGED <<host, attachment, queued, over, using, toHost, toDevice, refused>>

(* A device *)

Connect(d) ==
  /\ using[d] = 0 /\ Len(toHost) < Channels /\ ~over /\ ~history.exit
  /\ device' = [device EXCEPT ![d] = DeviceConnect(@)] /\ using' = [using EXCEPT ![d] = Len(toHost) + 1]
  /\ toHost' = Append(toHost, <<ResumeFrame(device[d])>>) /\ toDevice' = Append(toDevice, <<>>)
  /\ Sends("Connect", d, FALSE, ResumeFrame(device[d])) /\ UNCHANGED <<host, attachment, queued, over, refused, history>>

DeviceSends(d, late) ==
  LET next == DeviceNext(device[d], late) IN
  /\ next.frame.type # "none" /\ late = (next.frame.type = "ack")
  /\ device' = [device EXCEPT ![d] = next.state] /\ toHost' = [toHost EXCEPT ![using[d]] = Append(@, next.frame)]
  /\ history' = [history EXCEPT !.unasked = @ \/ Range(next.frame.data) \cap history.late # {}]
  /\ Sends("DeviceSends", d, late, next.frame) /\ UNCHANGED <<host, attachment, queued, over, using, toDevice, refused>>

DeviceReceives(d) ==
  /\ using[d] # 0 /\ toDevice[using[d]] # <<>>
  /\ LET f == Head(toDevice[using[d]]) IN
     /\ refused' = DeviceRefuses(device[d], f)
     /\ device' = IF refused' THEN device ELSE [device EXCEPT ![d] = DeviceReceive(@, f)]
     /\ history' = [history EXCEPT !.exit = @ \/ f.type = "exit"]
  /\ toDevice' = [toDevice EXCEPT ![using[d]] = Tail(@)]
  /\ Step("DeviceReceives", d) /\ UNCHANGED <<host, attachment, queued, over, using, toHost>>

\* The last channel is kept, since nothing could follow its loss.
DeviceLoses(d) ==
  /\ using[d] # 0 /\ Len(toHost) < Channels
  /\ device' = [device EXCEPT ![d] = DeviceLost(@)] /\ using' = [using EXCEPT ![d] = 0]
  /\ toDevice' = [toDevice EXCEPT ![using[d]] = <<>>]
  /\ Step("DeviceLoses", d) /\ UNCHANGED <<host, attachment, queued, over, toHost, refused, history>>

(* The host *)

HostReceives(c) ==
  /\ toHost[c] # <<>> /\ ~over
  /\ LET f == Head(toHost[c]) IN
     /\ f.type = "resume" \/ c = attachment \/ (~On("displace") /\ f.type = "data")         \* RES-9
     /\ refused' = HostRefuses(host, f) /\ over' = (f.type = "close")                       \* RES-25
     /\ IF f.type = "resume"
        THEN /\ host' = HostAttach(host, f) /\ attachment' = c
             /\ queued' = IF Continues(host, f) \/ ~On("discard") THEN queued ELSE <<>>     \* RES-8
        ELSE host' = HostReceive(host, f) /\ queued' = queued \o f.data /\ UNCHANGED attachment
  /\ toHost' = [toHost EXCEPT ![c] = Tail(@)]
  /\ Step("HostReceives", c) /\ UNCHANGED <<device, using, toDevice, history>>

HostSends(late) ==
  LET next == HostNext(host, Len(queued), late) IN
  /\ next.frame.type # "none" /\ late = (next.frame.type = "ack") /\ ~over
  /\ host' = next.state
  /\ toDevice' = IF attachment \in Range(using) THEN [toDevice EXCEPT ![attachment] = Append(@, next.frame)] ELSE toDevice
  /\ Sends("HostSends", attachment, late, next.frame) /\ UNCHANGED <<attachment, queued, over, device, using, toHost, refused, history>>

HostLoses ==
  /\ attachment # 0 /\ attachment < Channels /\ ~over
  /\ host' = HostLost(host) /\ attachment' = 0
  /\ Step("HostLoses", attachment) /\ UNCHANGED <<queued, over, device, using, toHost, toDevice, refused, history>>

\* The 30 s of RES-11 pass.
Expire ==
  /\ "expire" \in May /\ host.holding
  /\ host' = [host EXCEPT !.holding = FALSE] /\ history' = [history EXCEPT !.expired = TRUE]
  /\ Step("Expire", 0) /\ UNCHANGED <<attachment, queued, over, device, using, toHost, toDevice, refused>>

(* The program *)

Reads ==
  /\ queued # <<>> /\ ~host.exited
  /\ LET key == Head(queued) IN
     /\ history' = [history EXCEPT !.typed = Append(@, key), !.strayed = @ \/ history.meant[Typist(key)][key - First(Typist(key))] \notin {0, host.turn}]
     /\ step' = [do |-> "Reads", who |-> 0, item |-> key]
  /\ queued' = Tail(queued) /\ UNCHANGED <<host, attachment, over, device, using, toHost, toDevice, refused>>

PrintsByte ==
  /\ host.output < Prints /\ Room(host) > 0
  /\ host' = [host EXCEPT !.output = @ + 1]
  /\ Step("Prints", 0) /\ UNCHANGED <<attachment, queued, over, device, using, toHost, toDevice, refused, history>>

Exits ==
  /\ "exit" \in May /\ host.output = Prints /\ ~host.exited
  /\ host' = [host EXCEPT !.exited = TRUE] /\ over' = (~On("exit_waits") /\ attachment = 0)   \* RES-24
  /\ Step("Exits", 0) /\ UNCHANGED <<attachment, queued, device, using, toHost, toDevice, refused, history>>

\* All that happens by itself on a link that works.
Progress ==
  \/ \E d \in Devices : Take(d) \/ DeviceReceives(d) \/ \E b \in BOOLEAN : DeviceSends(d, b) \/ Choose(d, b)
  \/ \E c \in DOMAIN toHost : HostReceives(c)
  \/ \E late \in BOOLEAN : HostSends(late)
  \/ Reads \/ PrintsByte \/ Exits

Next == ~refused /\ (Progress \/ HostLoses \/ Expire \/ \E d \in Devices : Type(d) \/ Wait(d) \/ Connect(d) \/ DeviceLoses(d))

Spec == Init /\ [][Next]_<<vars, step>>

(* Properties *)

IsPrefix(s, t) == Len(s) <= Len(t) /\ s = SubSeq(t, 1, Len(s))

\* RES-9, RES-12: until another device comes, the program reads exactly what was typed and not discarded, in order.
\* After that, no key comes twice or before an earlier one of its device.
InputOnce ==
  LET typed == history.typed IN
  /\ host.turn = 1 => IsPrefix(typed, history.kept)
  /\ \A i, j \in 1..Len(typed) : i < j /\ Typist(typed[i]) = Typist(typed[j]) => typed[i] < typed[j]

\* RES-7, RES-10, RES-14: from the beginning, or from its latest replay, a terminal shows each byte once and in order.
OutputOnce ==
  \A d \in Devices : LET shown == history.shown[d] IN
    \A i \in 1..Len(shown) : shown[i] > 0 /\ shown[i] = i + (IF d \in history.replayed THEN shown[1] - 1 ELSE 0)

\* RES-11: a terminal is repainted only after the host has stopped waiting for it, or another device has come.
NoRepaint == history.replayed # {} => history.expired \/ host.turn > 1

\* RES-8, RES-17: a key reaches the program only in the turn for which the person typed it or released it.
OwnTurn == ~history.strayed

\* RES-16: a key that has waited too long is sent only after asking.
AsksFirst == ~history.unasked

\* RES-3, RES-6: neither side holds more than its window for its reader.
Bounded == Len(queued) <= Window /\ \A d \in Devices : Size(device[d]) <= Window

\* RES-4, RES-13: no frame of an honest peer is refused, which would end the session.
NothingRefused == ~refused

\* RES-24, RES-25, RES-26: the end is reported only when a device has the exit code.
ExitArrives == over => history.exit

\* RES-5: when nothing more can happen on a link that works, everything has arrived. Every step
\* of Progress uses something up, so this also says that everything arrives in the end.
NoDeadlock ==
  \A d \in Devices : attachment # 0 /\ using[d] = attachment /\ ~refused /\ ~ENABLED Progress =>
    /\ host.output = Prints /\ (Prints > 0 => history.shown[d] # <<>> /\ history.shown[d][Len(history.shown[d])] = Prints)
    /\ IF "exit" \in May THEN over ELSE device[d].bytes = <<>> /\ (host.turn = 1 => history.typed = history.kept)

\* Not a property: its counterexample shows that a session does resume, with input and output cut in the middle.
NoResumption == ~(attachment > 1 /\ history.typed = <<11, 12>> /\ history.shown[1] = <<1, 2>> /\ host.c.from = 1 /\ host.c.in.count = 1)

(* For the Go tests: each transition, with what can be seen of both sides after it. *)

Seen == [room |-> Room(host), hostSends |-> HostNext(host, Len(queued), FALSE).frame.type,
         devices |-> [d \in 1..2 |-> [hold |-> device[d].hold, waiting |-> Len(device[d].bytes),
                                      sends |-> DeviceNext(device[d], TRUE).frame.type]]]

PrintEdge == PrintT(<<[opaque |-> vars], step' @@ [seen |-> Seen'], [opaque |-> vars']>>)
=============================================================================
