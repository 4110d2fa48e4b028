---------------------------- MODULE StreamDevice ----------------------------
(* A device's side of a session's streams. The twin of stream.Device.      *)
EXTENDS StreamWindow, FiniteSets

\* In the queue for the reader, a byte is a number from 0 on, and these are the other frames.
ReplayBegin == -1
ReplayEnd == -2
Exit == -3

Closed == [up |-> FALSE, exited |-> FALSE, closeDue |-> FALSE, out |-> Counts(0), in |-> Counts(0), from |-> 0]

NewDevice(opens) ==
  [turn |-> IF opens THEN 1 ELSE 0, position |-> 0, unplaced |-> ~opens,                    \* RES-7
   bytes |-> <<>>, at |-> 0, sent |-> 0, stale |-> FALSE, hold |-> "none",
   queue |-> <<>>, replaying |-> FALSE, c |-> Closed]

Size(d) == Cardinality({i \in 1..Len(d.queue) : d.queue[i] >= 0})
Asked(d) == IF d.unplaced THEN 0 ELSE d.position

ResumeFrame(d) == [Frame("resume") EXCEPT !.turn = d.turn, !.output = Asked(d), !.replay = d.unplaced, !.room = Max(Window - Size(d), 0)]
DeviceConnect(d) == [d EXCEPT !.c = [Closed EXCEPT !.in = Counts(ResumeFrame(d).room)]]

Write(d, byte) == [d EXCEPT !.bytes = Append(@, byte), !.stale = @ /\ d.bytes # <<>>]       \* RES-15
Release(d) == [d EXCEPT !.hold = "none", !.stale = FALSE]
Discard(d) == [d EXCEPT !.hold = "none", !.bytes = SubSeq(@, 1, d.sent)]

Acknowledge(d, n) == [d EXCEPT !.bytes = Drop(@, n), !.at = @ + n, !.sent = @ - n]

Ready(d) == [d EXCEPT !.sent = 0, !.hold = IF @ = "none" /\ d.stale /\ d.bytes # <<>> /\ On("ask") THEN "waited" ELSE @]   \* RES-16

Resumed(d, f) ==
  LET next ==
        IF f.turn = d.turn THEN                                                             \* RES-12
          Ready(IF ~On("resend") THEN Acknowledge(d, d.sent)
                ELSE IF On("input_position") THEN Acknowledge(d, f.input - d.at) ELSE d)
        ELSE [Ready([Acknowledge(d, d.sent) EXCEPT !.at = 0])
                EXCEPT !.hold = IF d.turn # 0 /\ On("doubt") THEN "in_doubt" ELSE @]        \* RES-17
  IN [next EXCEPT !.turn = f.turn, !.position = f.output, !.unplaced = f.replay /\ On("replay_again"),   \* RES-7
                  !.c.up = TRUE, !.c.from = f.output, !.c.out = Counts(f.room)]

DeviceRefuses(d, f) ==
  CASE f.type = "resumed" -> \/ ~f.replay /\ f.output # Asked(d)                            \* RES-13
                             \/ IF f.turn = d.turn THEN f.input \notin d.at..(d.at + d.sent) ELSE f.input # 0
    [] f.type = "data" -> PastLimit(d.c.in, f)
    [] f.type = "ack" -> BadAck(d.c.out, f)
    [] OTHER -> FALSE

DeviceReceive(d, f) ==
  LET next ==
        CASE f.type = "resumed" -> Resumed(d, f)
          [] f.type = "ack" -> [Acknowledge(d, f.received - d.c.out.acked) EXCEPT !.c.out = AfterAck(@, f)]
          [] f.type = "data" -> [d EXCEPT !.queue = @ \o f.data, !.c.in.count = @ + Len(f.data),
                                          !.position = IF d.replaying THEN @ ELSE @ + Len(f.data)]
          [] f.type = "replay_begin" -> [d EXCEPT !.queue = Append(@, ReplayBegin), !.replaying = TRUE]
          [] f.type = "replay_end" -> [d EXCEPT !.queue = Append(@, ReplayEnd), !.replaying = FALSE, !.unplaced = FALSE]
          [] f.type = "exit" -> [d EXCEPT !.queue = Append(@, Exit), !.c.exited = TRUE, !.c.closeDue = TRUE]
      \* Input that moves, or that lacks only room, is not waiting for a link (RES-16).
      moving == f.type # "resumed" /\ (next.at > d.at \/ next.c.out.count = next.c.out.acked)
  IN [next EXCEPT !.stale = @ /\ ~moving]

\* The next frame, and the state after it. With `late`, the time for an ack has come.
DeviceNext(d, late) ==
  LET c == d.c
      free == Window - Size(d)
      n == IF d.hold = "none" THEN Min(Len(d.bytes) - d.sent, Credit(c.out)) ELSE 0
      Send(f, next) == [frame |-> f, state |-> next]
  IN IF c.closeDue THEN Send(Frame("close"), [d EXCEPT !.c.closeDue = FALSE])               \* RES-26
     ELSE IF ~c.up \/ c.exited THEN Send(Frame("none"), d)
     ELSE IF late /\ AckDue(c.in, free) THEN Send(AckFor(c.in, free), [d EXCEPT !.c.in = Told(@, free)])
     ELSE IF n > 0 THEN
       Send([Frame("data") EXCEPT !.data = SubSeq(d.bytes, d.sent + 1, d.sent + n)], [d EXCEPT !.sent = @ + n, !.c.out.count = @ + n])
     ELSE Send(Frame("none"), d)

\* What the reader has yet to take stays (RES-14), and an open replay is closed.
DeviceLost(d) ==
  [d EXCEPT !.c = Closed, !.replaying = FALSE,
            !.queue = IF ~d.replaying THEN @
                      ELSE IF @ # <<>> /\ @[Len(@)] = ReplayBegin THEN SubSeq(@, 1, Len(@) - 1)
                      ELSE Append(@, ReplayEnd)]
=============================================================================
