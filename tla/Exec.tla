-------------------------------- MODULE Exec --------------------------------
(* One command under the extension exec, over channels that break as they  *)
(* do in Stream. Nothing acknowledges eof, signal and shut: the device     *)
(* repeats these wishes on each channel. Records are left out, since they  *)
(* are only a way to read the output. The twin of internal/stream/exec.go. *)
EXTENDS StreamHost, StreamDevice, TLC

CONSTANTS Keys,      \* how many bytes of input there are
          Prints,    \* how many bytes the program prints
          Signals,   \* how often the device may ask for one signal
          Channels,  \* how many channels there are in all
          May,       \* which of "eof", "shut" and "exit" can happen
          Lacks      \* the rules of exec that are switched off

ASSUME Lacks \subseteq {"count", "eof_behind", "eof_waits", "keep_all", "repeat"}
Has(rule) == rule \notin Lacks

VARIABLES host, attachment, queued, granted, over,   \* as in Stream, and the wishes that the host has had
          device, using, wishes, told,               \* as in Stream, and the wishes in all and on this channel
          toHost, toDevice, refused, history, step

onHost == <<host, attachment, queued, granted, over>>
onDevice == <<device, using, wishes, told>>
vars == <<onHost, onDevice, toHost, toDevice, refused, history>>

NoWishes == [eof |-> FALSE, count |-> 0, shut |-> FALSE]

Init ==
  /\ host = HostAttach(NewHost, ResumeFrame(NewDevice(TRUE))) /\ attachment = 1 /\ queued = <<>> /\ granted = NoWishes /\ over = FALSE
  /\ device = DeviceConnect(NewDevice(TRUE)) /\ using = 1 /\ wishes = NoWishes /\ told = NoWishes
  /\ toHost = << <<>> >> /\ toDevice = <<>> /\ refused = FALSE /\ step = <<>>
  /\ history = [written |-> <<>>, read |-> <<>>, ended |-> FALSE, signalled |-> 0, shown |-> <<>>, exit |-> FALSE]

Step(do, who) == step' = [do |-> do, who |-> who]
Sends(do, late, f) == step' = [do |-> do, who |-> 1, late |-> late, frame |-> f]

(* The caller of the device *)

Type ==
  LET key == 11 + Len(history.written) IN
  /\ Len(history.written) < Keys /\ ~wishes.eof
  /\ device' = Write(device, key) /\ history' = [history EXCEPT !.written = Append(@, key)]
  /\ Step("Type", 1) /\ UNCHANGED <<onHost, using, wishes, told, toHost, toDevice, refused>>

Wish(do, next) == wishes' = next /\ next # wishes /\ Step(do, 1) /\ UNCHANGED <<onHost, device, using, told, toHost, toDevice, refused, history>>
Wishes ==
  \/ "eof" \in May /\ Wish("EndInput", [wishes EXCEPT !.eof = TRUE])
  \/ "shut" \in May /\ Wish("Shut", [wishes EXCEPT !.shut = TRUE])
  \/ wishes.count < Signals /\ Wish("Signal", [wishes EXCEPT !.count = @ + 1])

Take ==
  /\ device.queue # <<>> /\ device' = [device EXCEPT !.queue = Tail(@)]
  /\ history' = [history EXCEPT !.shown = Append(@, Head(device.queue))]
  /\ step' = [do |-> "Take", who |-> 1, item |-> Head(device.queue)]
  /\ UNCHANGED <<onHost, using, wishes, told, toHost, toDevice, refused>>

(* The device *)

NextWish ==
  IF ~device.c.up \/ device.c.exited THEN "none"
  ELSE IF told.count # wishes.count THEN "signal"                                             \* EXE-14
  ELSE IF told.shut # wishes.shut THEN "shut"                                                 \* EXE-15
  ELSE IF told.eof # wishes.eof /\ (device.sent = Len(device.bytes) \/ ~Has("eof_behind")) THEN "eof"   \* EXE-13
  ELSE "none"

DeviceSends(late) ==
  LET next == IF NextWish = "none" THEN DeviceNext(device, late) ELSE [frame |-> Frame(NextWish), state |-> device]
      f == next.frame @@ [count |-> IF NextWish = "signal" THEN wishes.count ELSE 0] IN
  /\ f.type # "none" /\ late = (f.type = "ack")
  /\ device' = next.state /\ toHost' = [toHost EXCEPT ![using] = Append(@, f)]
  /\ told' = [eof |-> told.eof \/ f.type = "eof", count |-> Max(told.count, f.count), shut |-> told.shut \/ f.type = "shut"]
  /\ Sends("DeviceSends", late, f) /\ UNCHANGED <<onHost, using, wishes, toDevice, refused, history>>

DeviceReceives ==
  /\ toDevice # <<>> /\ toDevice' = Tail(toDevice)
  /\ LET f == Head(toDevice) IN
     /\ refused' = (DeviceRefuses(device, f) \/ f.replay)                                     \* EXE-12
     /\ device' = IF refused' THEN device ELSE DeviceReceive(device, f)
     /\ history' = [history EXCEPT !.exit = @ \/ f.type = "exit"]
  /\ Step("DeviceReceives", 1) /\ UNCHANGED <<onHost, using, wishes, told, toHost>>

DeviceLoses ==
  /\ using # 0 /\ Len(toHost) < Channels
  /\ device' = DeviceLost(device) /\ using' = 0 /\ toDevice' = <<>> /\ told' = IF Has("repeat") THEN NoWishes ELSE told
  /\ Step("DeviceLoses", 1) /\ UNCHANGED <<onHost, wishes, toHost, refused, history>>

Connect ==
  /\ using = 0 /\ ~over /\ ~history.exit
  /\ device' = DeviceConnect(device) /\ using' = Len(toHost) + 1 /\ toHost' = Append(toHost, <<ResumeFrame(device)>>)
  /\ Sends("Connect", FALSE, ResumeFrame(device)) /\ UNCHANGED <<onHost, wishes, told, toDevice, refused, history>>

(* The host *)

HostReceives(c) ==
  /\ toHost[c] # <<>> /\ ~over /\ toHost' = [toHost EXCEPT ![c] = Tail(@)]
  /\ LET f == Head(toHost[c])
         count == IF f.type = "signal" THEN f.count ELSE 0
         signals == IF Has("count") THEN count > granted.count ELSE count > 0 IN              \* EXE-14
     /\ f.type = "resume" \/ c = attachment
     /\ refused' = (HostRefuses(host, f) \/ (f.type = "data" /\ granted.eof))                 \* EXE-13
     /\ IF f.type = "resume" THEN host' = HostAttach(host, f) /\ attachment' = c ELSE host' = HostReceive(host, f) /\ UNCHANGED attachment
     /\ queued' = queued \o f.data /\ over' = (f.type = "close")
     /\ granted' = [eof |-> granted.eof \/ f.type = "eof", count |-> Max(granted.count, count), shut |-> granted.shut \/ f.type = "shut"]
     /\ history' = [history EXCEPT !.signalled = IF signals THEN @ + 1 ELSE @]
  /\ Step("HostReceives", c) /\ UNCHANGED <<onDevice, toDevice>>

HostSends(late) ==
  LET next == HostNext(host, Len(queued), late) IN
  /\ next.frame.type # "none" /\ late = (next.frame.type = "ack") /\ ~over
  /\ host' = next.state /\ toDevice' = IF attachment = using THEN Append(toDevice, next.frame) ELSE toDevice
  /\ Sends("HostSends", late, next.frame) /\ UNCHANGED <<attachment, queued, granted, over, onDevice, toHost, refused, history>>

HostLoses ==
  /\ attachment # 0 /\ attachment < Channels /\ ~over /\ host' = HostLost(host) /\ attachment' = 0
  /\ Step("HostLoses", attachment) /\ UNCHANGED <<queued, granted, over, onDevice, toHost, toDevice, refused, history>>

\* The 30 s of RES-11 pass.
Expire ==
  /\ Prints > 0 /\ host.holding /\ host' = [host EXCEPT !.holding = FALSE]
  /\ Step("Expire", 0) /\ UNCHANGED <<attachment, queued, granted, over, onDevice, toHost, toDevice, refused, history>>

CommandRoom == IF Has("keep_all") THEN Capacity - (host.output - host.confirmed) ELSE Room(host)   \* EXE-11

(* The program *)

Reads ==
  /\ queued # <<>> /\ ~history.ended /\ queued' = Tail(queued) /\ history' = [history EXCEPT !.read = Append(@, Head(queued))]
  /\ step' = [do |-> "Reads", who |-> 0, item |-> Head(queued)]
  /\ UNCHANGED <<host, attachment, granted, over, onDevice, toHost, toDevice, refused>>

ReadsEnd ==
  /\ granted.eof /\ ~history.ended /\ (queued = <<>> \/ ~Has("eof_waits")) /\ history' = [history EXCEPT !.ended = TRUE]   \* EXE-13
  /\ Step("ReadsEnd", 0) /\ UNCHANGED <<onHost, onDevice, toHost, toDevice, refused>>

Program(do, next) == host' = next /\ Step(do, 0) /\ UNCHANGED <<attachment, queued, granted, over, onDevice, toHost, toDevice, refused, history>>
PrintsByte == host.output < Prints /\ CommandRoom > 0 /\ Program("Prints", [host EXCEPT !.output = @ + 1])
Exits == "exit" \in May /\ host.output = Prints /\ ~host.exited /\ Program("Exits", [host EXCEPT !.exited = TRUE])

Progress ==
  \/ Take \/ DeviceReceives \/ Reads \/ ReadsEnd \/ PrintsByte \/ Exits
  \/ \E late \in BOOLEAN : DeviceSends(late) \/ HostSends(late)
  \/ \E c \in DOMAIN toHost : HostReceives(c)

Next == ~refused /\ (Progress \/ Type \/ Wishes \/ Connect \/ DeviceLoses \/ HostLoses \/ Expire)

Spec == Init /\ [][Next]_<<vars, step>>

(* Properties *)

IsPrefix(s, t) == Len(s) <= Len(t) /\ s = SubSeq(t, 1, Len(s))

\* EXE-13: the program reads the input once and in order, and its end only when the caller has ended it, and after all of it.
InputWhole == IsPrefix(history.read, history.written) /\ (history.ended => wishes.eof /\ history.read = history.written)

\* EXE-11, EXE-17: however long the device is away, it gets each byte once and in order, and the exit code after the last.
OutputWhole == ~refused /\ IsPrefix(history.shown, Append([n \in 1..Prints |-> n], Exit)) /\ (over => history.exit)

\* EXE-14: the program never gets a signal more often than the caller has asked.
SignalOnce == history.signalled <= wishes.count

\* EXE-13, EXE-14, EXE-15: when nothing more can happen on a link that works, each wish has had its effect.
WishesArrive ==
  attachment # 0 /\ using = attachment /\ ~refused /\ ~host.exited /\ ~ENABLED Progress =>
    granted = wishes /\ history.ended = wishes.eof /\ (history.signalled > 0) = (wishes.count > 0)

(* For the Go tests: each transition, with what can be seen of the host after it. *)

Seen == [room |-> CommandRoom, signalled |-> history.signalled, eof |-> granted.eof, shut |-> granted.shut]

\* The comparison has TLC sort the records' members, which PrintT does wrongly.
PrintEdge == vars' = vars' /\ PrintT(<<[opaque |-> vars], step' @@ [after |-> Seen'], [opaque |-> vars']>>)
=============================================================================
