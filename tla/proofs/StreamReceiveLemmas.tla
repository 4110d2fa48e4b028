------------------------ MODULE StreamReceiveLemmas ------------------------
(* What DeviceReceive does with a frame that the device does not refuse.   *)
EXTENDS StreamDeviceLemmas

USE DEF Of, IsUp, StageOf, TurnOf, Unplaced, PositionOf, Replaying, QueueOf, BytesOf, AtOf, SentOf,
        HoldOf, TypeOf, Replays, OutputOf, InputOf, DataOf, PhaseOf, LastOf, FromOf

Dropped(d, f, e) == IF TypeOf(f) = "resumed" /\ TurnOf(f) # TurnOf(d) THEN SentOf(d) ELSE AtOf(e) - AtOf(d)

GotInput(d, f, e) ==
  /\ Dropped(d, f, e) \in Nat /\ Dropped(d, f, e) <= SentOf(d) /\ Loses(BytesOf(d), Dropped(d, f, e), BytesOf(e))
  /\ TypeOf(f) = "resumed" => TurnOf(e) = TurnOf(f) /\ AtOf(e) = InputOf(f) /\ SentOf(e) = 0 /\ (TurnOf(f) # TurnOf(d) => InputOf(f) = 0)
  /\ TypeOf(f) # "resumed" => TurnOf(e) = TurnOf(d) /\ (IsUp(e) <=> IsUp(d)) /\ HoldOf(e) = HoldOf(d) /\ SentOf(e) = SentOf(d) - Dropped(d, f, e)

GotOutput(d, f, e) ==
  /\ TypeOf(f) = "resumed" => /\ QueueOf(e) = QueueOf(d) /\ (Replaying(e) <=> Replaying(d)) /\ PositionOf(e) = OutputOf(f)
                              /\ (Unplaced(e) <=> Replays(f)) /\ (~Replays(f) => OutputOf(f) = IF Unplaced(d) THEN 0 ELSE PositionOf(d))
  /\ TypeOf(f) = "ack" => SameOutput(d, e)
  /\ TypeOf(f) = "exit" => SamePlace(d, e) /\ QueueOf(e) = Push(QueueOf(d), Exit)
  /\ TypeOf(f) = "data" => /\ QueueOf(e) = Join(QueueOf(d), DataOf(f)) /\ (Replaying(e) <=> Replaying(d)) /\ (Unplaced(e) <=> Unplaced(d))
                           /\ PositionOf(e) = IF Replaying(d) THEN PositionOf(d) ELSE PositionOf(d) + L(DataOf(f))
  /\ TypeOf(f) = "replay_begin" => QueueOf(e) = Push(QueueOf(d), ReplayBegin) /\ Replaying(e) /\ (Unplaced(e) <=> Unplaced(d)) /\ PositionOf(e) = PositionOf(d)
  /\ TypeOf(f) = "replay_end" => QueueOf(e) = Push(QueueOf(d), ReplayEnd) /\ ~Replaying(e) /\ ~Unplaced(e) /\ PositionOf(e) = PositionOf(d)

Received(d, f, e) == DeviceOK(e) /\ GotInput(d, f, e) /\ GotOutput(d, f, e)

LEMMA Dropping == \A s : \A n \in Nat : IsBytes(s) /\ n <= L(s) => IsBytes(Drop(s, n)) /\ Loses(s, n, Drop(s, n))
  <1> SUFFICES ASSUME NEW s, NEW n \in Nat, IsBytes(s), n <= L(s) PROVE IsBytes(Drop(s, n)) /\ Loses(s, n, Drop(s, n)) BY Zenon
  <1>1. L(s) \in Nat /\ L(s) - n \in Nat /\ n + (L(s) - n) <= L(s) /\ n + (L(s) - n) = Len(s) BY DEF L
  <1>2. Part(s, n, L(s) - n, Drop(s, n)) BY <1>1, Cutting, Zenon DEF Drop
  <1>3. L(s) \in Nat /\ \A b \in Int : b - L(s) + n + (L(s) - n) = b BY DEF L
  <1> QED BY <1>2, <1>3, Zenon DEF Part, Loses

\* e is d after an ack of n bytes, but for its channel and for what a later step sets.
Acked(d, n, e) ==
  /\ DOMAIN e = DOMAIN d /\ e.c = d.c /\ e.queue = d.queue /\ e.replaying = d.replaying
  /\ IsBytes(e.bytes) /\ Loses(d.bytes, n, e.bytes)

Present(c) == "up" \in DOMAIN c /\ "closeDue" \in DOMAIN c /\ "in" \in DOMAIN c /\ "out" \in DOMAIN c

Whole(d) == /\ "turn" \in DOMAIN d /\ "position" \in DOMAIN d /\ "unplaced" \in DOMAIN d /\ "c" \in DOMAIN d /\ "queue" \in DOMAIN d
            /\ "replaying" \in DOMAIN d /\ "bytes" \in DOMAIN d /\ "at" \in DOMAIN d /\ "sent" \in DOMAIN d /\ "hold" \in DOMAIN d
LEMMA Wholly == \A d : DeviceOK(d) => Whole(d)
  <1>1. \A d : DOMAIN d = DeviceFields => Whole(d) BY DEF DeviceFields, NewDevice, Whole
  <1> QED BY <1>1, Zenon DEF DeviceOK

\* A frame of output leaves input as it is.
Spares(d, e) == /\ DOMAIN e = DOMAIN d /\ Present(e.c) /\ IsCount(e.c.in) /\ e.c.out = d.c.out /\ e.c.up = d.c.up /\ IsBytes(e.queue)
                /\ e.turn = d.turn /\ e.bytes = d.bytes /\ e.at = d.at /\ e.sent = d.sent /\ e.hold = d.hold /\ e.position \in Nat
LEMMA Sparing == ASSUME NEW d, DeviceOK(d), NEW f, f.type # "resumed", NEW e, Spares(d, e), GotOutput(d, f, e) PROVE Received(d, f, e)
  <1>1. DeviceOK(e) BY Zenon DEF DeviceOK, Spares, Present
  <1>2. Dropped(d, f, e) = 0 /\ 0 \in Nat /\ 0 <= d.sent /\ d.sent - 0 = d.sent /\ L(d.bytes) - 0 = L(d.bytes) BY DEF Dropped, DeviceOK, Spares
  <1>3. GotInput(d, f, e) BY <1>2, Zenon DEF GotInput, Loses, Spares
  <1> QED BY <1>1, <1>3, Zenon DEF Received

\* RES-7, RES-12
LEMMA Resuming == ASSUME NEW d, DeviceOK(d), NEW f, IsFrame(f), f.type = "resumed", ~DeviceRefuses(d, f) PROVE Received(d, f, Resumed(d, f))
  <1> DEFINE n == IF f.turn = d.turn THEN f.input - d.at ELSE d.sent
             same == Ready(Acknowledge(d, f.input - d.at))
             other == [Ready([Acknowledge(d, d.sent) EXCEPT !.at = 0]) EXCEPT !.hold = IF d.turn # 0 /\ On("doubt") THEN "in_doubt" ELSE @]
             next == IF f.turn = d.turn THEN same ELSE other
             Last(x) == [x EXCEPT !.turn = f.turn, !.position = f.output, !.unplaced = f.replay /\ On("replay_again"),
                                  !.c.up = TRUE, !.c.from = f.output, !.c.out = Counts(f.room)]
  <1>1. On("resend") /\ On("input_position") /\ On("replay_again") BY Assumptions DEF Assumed, On
  <1>2. Resumed(d, f) = Last(next) BY <1>1, Zenon DEF Resumed
  <1>3. n \in Nat /\ n <= d.sent /\ n <= L(d.bytes) /\ (f.turn # d.turn => f.input = 0) /\ (~f.replay => f.output = Asked(d))
    BY DEF DeviceRefuses, DeviceOK, IsFrame
  <1>4. IsBytes(Drop(d.bytes, n)) /\ Loses(d.bytes, n, Drop(d.bytes, n)) BY <1>3, Dropping, Zenon DEF DeviceOK
  <1>5. f.turn = d.turn => Acked(d, n, same) /\ same.sent = 0 /\ same.at = f.input
    BY <1>4, d.at \in Nat, f.input \in Nat DEF Acked, Ready, Acknowledge, DeviceOK, IsFrame
  <1>6. f.turn # d.turn => Acked(d, n, other) /\ other.sent = 0 /\ other.at = f.input BY <1>3, <1>4 DEF Acked, Ready, Acknowledge
  <1> HIDE DEF same, other
  <1>7. Acked(d, n, next) /\ next.sent = 0 /\ next.at = f.input BY <1>5, <1>6, Zenon
  <1> HIDE DEF next
  <1>8. Received(d, f, Last(next))
    <2> DEFINE e == Last(next)
    <2>1. Present(next.c) BY <1>7, Zenon DEF Acked, DeviceOK, Present
    <2>2. Whole(next) BY <1>7, Wholly, Zenon DEF Acked, Whole
    <2>3. /\ DOMAIN e = DOMAIN next /\ e.turn = f.turn /\ e.position = f.output /\ (e.unplaced <=> f.replay) /\ e.queue = next.queue
          /\ e.replaying = next.replaying /\ e.bytes = next.bytes /\ e.at = next.at /\ e.sent = next.sent
      BY <1>1, <2>2, Zenon DEF Whole
    <2>4. Present(e.c) /\ e.c.in = next.c.in /\ e.c.out = Counts(f.room) BY <2>1, <2>2, Zenon DEF Present, Whole
    <2> HIDE DEF e
    <2>5. DeviceOK(e) BY <1>3, <1>7, <2>3, <2>4, NewCounts DEF DeviceOK, Acked, IsFrame, Loses, Present
    <2>6. GotInput(d, f, e) BY <1>3, <1>7, <2>3, Zenon DEF GotInput, Dropped, Acked
    <2>7. GotOutput(d, f, e) BY <1>3, <1>7, <2>3 DEF GotOutput, Acked, Asked
    <2> QED BY <2>5, <2>6, <2>7, Zenon DEF Received, e
  <1> QED BY <1>2, <1>8, Zenon

LEMMA Receiving == ASSUME NEW d, DeviceOK(d), NEW f, IsFrame(f), FromHost(f), ~DeviceRefuses(d, f) PROVE Received(d, f, DeviceReceive(d, f))
  <1> DEFINE ack == [Acknowledge(d, f.received - d.c.out.acked) EXCEPT !.c.out = AfterAck(@, f)]
             data == [d EXCEPT !.queue = @ \o f.data, !.c.in.count = @ + Len(f.data), !.position = IF d.replaying THEN @ ELSE @ + Len(f.data)]
             begin == [d EXCEPT !.queue = Append(@, ReplayBegin), !.replaying = TRUE]
             end == [d EXCEPT !.queue = Append(@, ReplayEnd), !.replaying = FALSE, !.unplaced = FALSE]
             exit == [d EXCEPT !.queue = Append(@, Exit), !.c.exited = TRUE, !.c.closeDue = TRUE]
             next == CASE f.type = "resumed" -> Resumed(d, f) [] f.type = "ack" -> ack [] f.type = "data" -> data
                       [] f.type = "replay_begin" -> begin [] f.type = "replay_end" -> end [] f.type = "exit" -> exit
  <1>1. \E x : DeviceReceive(d, f) = [next EXCEPT !.stale = x] BY Zenon DEF DeviceReceive
  <1>2. f.type = "ack" => Received(d, f, ack)
    <2> HAVE f.type = "ack"
    <2> DEFINE n == f.received - d.c.out.acked
    <2>1. n \in Nat /\ n <= d.sent /\ n <= L(d.bytes) /\ IsCount(AfterAck(d.c.out, f))
          /\ AfterAck(d.c.out, f).count - AfterAck(d.c.out, f).acked <= d.sent - n
      BY DEF DeviceRefuses, BadAck, DeviceOK, IsFrame, IsCount, AfterAck
    <2> HIDE DEF n
    <2>2. IsBytes(Drop(d.bytes, n)) /\ Loses(d.bytes, n, Drop(d.bytes, n)) BY <2>1, Dropping, Zenon DEF DeviceOK
    <2>3. Received(d, f, [Acknowledge(d, n) EXCEPT !.c.out = AfterAck(@, f)])
      BY <2>1, <2>2 DEF Received, GotInput, GotOutput, Dropped, DeviceOK, Acknowledge, Loses, SameOutput, SamePlace
    <2> QED BY <2>3, Zenon DEF n
  <1>3. f.type = "data" => Received(d, f, data)
    <2>1. IsBytes(d.queue \o f.data) /\ L(f.data) = Len(f.data) /\ Join(d.queue, f.data) = d.queue \o f.data
      BY StillBytes, Zenon DEF Join, L, DeviceOK, IsFrame
    <2>2. Present(d.c) /\ IsCount(d.c.in) /\ d.position \in Nat BY Zenon DEF DeviceOK, Present
    <2>3. Spares(d, data) BY <2>1, <2>2 DEF Spares, Present, IsCount
    <2>4. f.type = "data" => GotOutput(d, f, data)
      <3>1. /\ data.queue = d.queue \o f.data /\ data.replaying = d.replaying /\ data.unplaced = d.unplaced
            /\ data.position = IF d.replaying THEN d.position ELSE d.position + Len(f.data)
        BY Wholly, Zenon DEF Whole
      <3> HIDE DEF data
      <3> QED BY <2>1, <3>1, Zenon DEF GotOutput
    <2> HIDE DEF data
    <2> QED BY <2>3, <2>4, Sparing, Zenon
  <1>4. /\ f.type = "replay_begin" => Received(d, f, begin)
        /\ f.type = "replay_end" => Received(d, f, end)
        /\ f.type = "exit" => Received(d, f, exit)
    <2>1. ReplayBegin \in Int /\ ReplayEnd \in Int /\ Exit \in Int BY DEF ReplayBegin, ReplayEnd, Exit
    <2>2. IsBytes(Push(d.queue, ReplayBegin)) /\ IsBytes(Push(d.queue, ReplayEnd)) /\ IsBytes(Push(d.queue, Exit))
      BY <2>1, Appending, Zenon DEF DeviceOK
    <2>3. Present(d.c) /\ IsCount(d.c.in) /\ d.position \in Nat BY Zenon DEF DeviceOK, Present
    <2>4. Spares(d, begin) /\ Spares(d, end) BY <2>2, <2>3 DEF Spares, Push
    <2>5. Spares(d, exit) BY <2>2, <2>3, Wholly, Zenon DEF Spares, Present, Whole, Push
    <2>6. /\ f.type = "replay_begin" => GotOutput(d, f, begin)
          /\ f.type = "replay_end" => GotOutput(d, f, end)
          /\ f.type = "exit" => GotOutput(d, f, exit)
      BY DEF GotOutput, SamePlace, Push
    <2> HIDE DEF begin, end, exit
    <2> QED BY <2>4, <2>5, <2>6, Sparing, Zenon
  <1> HIDE DEF ack, data, begin, end, exit
  <1>5. Received(d, f, next) BY <1>2, <1>3, <1>4, Resuming DEF FromHost
  <1> HIDE DEF next
  <1>6. \A x : Received(d, f, [next EXCEPT !.stale = x]) BY <1>5 DEF Received, GotInput, GotOutput, Dropped, DeviceOK, SameOutput, SamePlace
  <1> QED BY <1>1, <1>6, Zenon
=============================================================================
