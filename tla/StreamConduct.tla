--------------------------- MODULE StreamConduct ---------------------------
(* Stream.tla says that every byte arrives. These properties say that the  *)
(* two sides do nothing needless on the way, and would refuse a lie.       *)
EXTENDS Stream

\* For a config that begins later: device 1 has gone for good, and there is output for device 2 to be shown.
OnlySecond == {2}
Abandoned ==
  /\ host = [NewHost EXCEPT !.output = Prints] /\ attachment = 0 /\ queued = <<>> /\ over = FALSE
  /\ device = <<NewDevice(TRUE), NewDevice(FALSE)>> /\ using = <<0, 0>> /\ toHost = <<>> /\ toDevice = <<>>
  /\ refused = FALSE /\ step = <<>>
  /\ history = [meant |-> << <<>>, <<>> >>, kept |-> <<>>, late |-> {}, typed |-> <<>>, strayed |-> FALSE, unasked |-> FALSE,
                shown |-> << <<>>, <<>> >>, replayed |-> {}, expired |-> FALSE, exit |-> FALSE]

Sent == step'.frame
Me == device[step'.who]
Then == device'[step'.who]

\* RES-5, RES-24, RES-26: every frame says something new, and none follows the end. NoDeadlock relies on this.
NoIdleFrame == [][step'.do \in {"HostSends", "DeviceSends"} =>
  /\ Sent.type = "data" => Sent.data # <<>>
  /\ IF step'.do = "HostSends"
     THEN host.c.phase \notin {"detached", "exit"} /\ (Sent.type = "ack" => host'.c.in # host.c.in)
     ELSE (Me.c.exited => Sent.type = "close") /\ (Sent.type = "ack" => Then.c.in # Me.c.in)]_vars

\* RES-5: what has come is acknowledged when the time for that has come, and not before.
AcksInTime ==
  /\ host.c.phase = "live" /\ host.c.in.count > host.c.in.acked =>
       HostNext(host, Len(queued), TRUE).frame.type = "ack" /\ HostNext(host, Len(queued), FALSE).frame.type # "ack"
  /\ \A d \in Devices : device[d].c.in.count > device[d].c.in.acked => DeviceNext(device[d], FALSE).frame.type # "ack"

\* RES-7, RES-14: a replay ends when it is whole or its channel is lost, and the reader gets no empty part of one.
ReplaysEnd == [][
  /\ step'.do = "HostSends" /\ Sent.type = "replay_end" => host.c.phase = "replaying" /\ host.c.out.count = host.c.replay
  /\ step'.do = "HostSends" /\ Sent.type = "exit" => host.c.phase = "live"
  /\ step'.do = "DeviceLoses" =>
       IF ~Me.replaying THEN Then.queue = Me.queue
       ELSE Append(Then.queue, ReplayBegin) = Me.queue \/ (Then.queue = Append(Me.queue, ReplayEnd) /\ Me.queue # <<ReplayBegin>>)]_vars

\* RES-7: a device never counts more output than there is, and has no position until a replay has ended.
PositionIsTrue == \A d \in Devices :
  device[d].position <= host.output /\ (device[d].replaying \/ device[d].turn = 0 => ResumeFrame(device[d]).replay /\ Asked(device[d]) = 0)

\* RES-11: the program waits only for a device that is there or expected, and while a channel catches up.
RoomIsFair == IF host.c.phase = "detached" THEN host.holding \/ Room(host) > 0 ELSE host.c.phase = "live" \/ Room(host) = 0

\* RES-16, RES-17: the person is asked only about keys that have waited, or that another device has overtaken.
AsksForCause == [][\A d \in Devices : LET now == device[d] next == device'[d] IN
  /\ next.hold = "waited" /\ now.hold # "waited" => now.hold = "none" /\ now.stale /\ next.bytes # <<>>
  /\ next.hold = "in_doubt" => now.turn # 0
  /\ next.stale /\ ~now.stale => step'.do = "Wait"
  /\ next.stale /\ step'.do = "Type" /\ step'.who = d => now.bytes # <<>>
  /\ next.c.up /\ ~now.c.up => next.stale = now.stale]_vars

\* RES-3, RES-4, RES-10, RES-13: the peers of the model are honest, so each state is asked about the nearest lies.
Ack(received, room) == [Frame("ack") EXCEPT !.received = received, !.room = room]
LiesAreRefused ==
  LET out == host.c.out
      d == device[1]
      Answer(turn, output, input) == [Frame("resumed") EXCEPT !.turn = turn, !.output = output, !.input = input]
  IN /\ \A f \in {Ack(out.count + 1, 9), Ack(out.acked - 1, 9), Ack(out.acked, out.limit - out.acked - 1)} : HostRefuses(host, f)
     /\ host.c.phase = "resumed" => HostRefuses(host, Ack(0, 9))
     /\ HostRefuses(host, [Frame("data") EXCEPT !.data = [i \in 1..host.c.in.limit - host.c.in.count + 1 |-> 0]])
     /\ HostRefuses(host, [Frame("resume") EXCEPT !.output = host.output + 1])
     /\ DeviceRefuses(d, Answer(d.turn, Asked(d) + 1, d.at))
     /\ DeviceRefuses(d, Answer(d.turn, Asked(d), d.at + d.sent + 1))
     /\ DeviceRefuses(d, Answer(d.turn + 1, Asked(d), 1))
=============================================================================
