------------------------- MODULE StreamDeviceLemmas -------------------------
(* What each function of StreamDevice.tla does to the fields that          *)
(* exactly-once rests on. The device is d before, and e after.             *)
EXTENDS StreamAssumptions

USE DEF Of, IsUp, StageOf, TurnOf, Unplaced, PositionOf, Replaying, QueueOf, BytesOf, AtOf, SentOf,
        HoldOf, TypeOf, Replays, OutputOf, InputOf, DataOf, PhaseOf, LastOf, FromOf

DeviceFields == DOMAIN NewDevice(TRUE)

DeviceOK(d) ==
  /\ "up" \in DOMAIN d.c /\ "closeDue" \in DOMAIN d.c /\ "in" \in DOMAIN d.c /\ "out" \in DOMAIN d.c
  /\ DOMAIN d = DeviceFields /\ IsCount(d.c.in) /\ IsCount(d.c.out) /\ IsBytes(BytesOf(d)) /\ IsBytes(QueueOf(d))
  /\ TurnOf(d) \in Nat /\ PositionOf(d) \in Nat /\ AtOf(d) \in Nat /\ SentOf(d) \in Nat /\ L(BytesOf(d)) \in Nat
  /\ SentOf(d) <= L(BytesOf(d)) /\ d.c.out.count - d.c.out.acked <= SentOf(d) /\ (HoldOf(d) # "none" => SentOf(d) = 0)

Idle(d) == ~IsUp(d) /\ ~d.c.closeDue /\ ~Replaying(d)
SameEnd(d, e) == TurnOf(e) = TurnOf(d) /\ (IsUp(e) <=> IsUp(d)) /\ (Idle(d) => Idle(e)) /\ (Unplaced(e) <=> Unplaced(d))
SameInput(d, e) == BytesOf(e) = BytesOf(d) /\ AtOf(e) = AtOf(d) /\ SentOf(e) = SentOf(d) /\ (HoldOf(e) # "none" => HoldOf(d) # "none")
SamePlace(d, e) == (Unplaced(e) <=> Unplaced(d)) /\ PositionOf(e) = PositionOf(d) /\ (Replaying(e) <=> Replaying(d))
SameOutput(d, e) == SamePlace(d, e) /\ QueueOf(e) = QueueOf(d)
Local(d, e) == DeviceOK(e) /\ SameEnd(d, e)
Stays(d, e) == Local(d, e) /\ SameInput(d, e) /\ SameOutput(d, e)
Loses(s, n, t) == L(t) = L(s) - n /\ \A b \in Int : Ends(s, b) => Ends(t, b)

LEMMA Shut == /\ "up" \in DOMAIN Closed /\ "closeDue" \in DOMAIN Closed /\ "in" \in DOMAIN Closed /\ "out" \in DOMAIN Closed
              /\ IsCount(Closed.in) /\ IsCount(Closed.out) /\ ~Closed.up /\ ~Closed.closeDue
              /\ Closed.out.count = 0 /\ Closed.out.acked = 0
  BY NewCounts DEF Closed

LEMMA NewDevices == DeviceOK(NewDevice(TRUE)) /\ DeviceOK(NewDevice(FALSE)) /\ Idle(NewDevice(TRUE)) /\ Idle(NewDevice(FALSE))
  <1> DEFINE New(d) == /\ DOMAIN d = DeviceFields /\ d.c = Closed /\ d.bytes = Nil /\ d.queue = Nil /\ d.turn \in Nat
                       /\ d.position = 0 /\ d.at = 0 /\ d.sent = 0 /\ ~d.replaying
  <1>1. \A d : New(d) => DeviceOK(d) /\ Idle(d) BY Shut, Empty DEF DeviceOK, Idle
  <1>2. New(NewDevice(TRUE)) /\ New(NewDevice(FALSE)) BY DEF NewDevice, DeviceFields, Nil
  <1> QED BY <1>1, <1>2, Zenon

Wrote(d, b, e) == /\ Local(d, e) /\ SameOutput(d, e) /\ AtOf(e) = AtOf(d) /\ SentOf(e) = SentOf(d) /\ HoldOf(e) = HoldOf(d)
                  /\ L(BytesOf(e)) = L(BytesOf(d)) + 1 /\ (Ends(BytesOf(d), b - 1) => Ends(BytesOf(e), b))
Discarded(d, e) == Local(d, e) /\ SameOutput(d, e) /\ AtOf(e) = AtOf(d) /\ SentOf(e) = 0 /\ HoldOf(e) = "none" /\ L(BytesOf(e)) = 0 /\ \A b : Ends(BytesOf(e), b)
Took(d, e) == Local(d, e) /\ SameInput(d, e) /\ SamePlace(d, e) /\ QueueOf(e) = Pop(QueueOf(d))
Lost(d, e) == /\ DeviceOK(e) /\ Idle(e) /\ SameInput(d, e) /\ TurnOf(e) = TurnOf(d) /\ (Unplaced(e) <=> Unplaced(d)) /\ PositionOf(e) = PositionOf(d)
              /\ \/ QueueOf(e) = QueueOf(d)
                 \/ Replaying(d) /\ (QueueOf(e) = Push(QueueOf(d), ReplayEnd) \/ (QueueOf(d) # Nil /\ QueueOf(e) = Chop(QueueOf(d))))
Asks(d, f) == IsFrame(f) /\ TypeOf(f) = "resume" /\ TurnOf(f) = TurnOf(d) /\ (Replays(f) <=> Unplaced(d))
Sent(d, f, e) == /\ Local(d, e) /\ SameOutput(d, e) /\ ~Idle(d) /\ IsFrame(f) /\ TypeOf(f) # "resume"
                 /\ BytesOf(e) = BytesOf(d) /\ AtOf(e) = AtOf(d) /\ HoldOf(e) = HoldOf(d) /\ SentOf(e) = SentOf(d) + L(DataOf(f))
                 /\ L(DataOf(f)) # 0 => IsUp(d) /\ Part(BytesOf(d), SentOf(d), L(DataOf(f)), DataOf(f))

LEMMA Writing == ASSUME NEW d, DeviceOK(d), NEW b \in Int PROVE Wrote(d, b, Write(d, b))
  <1> DEFINE s == Push(d.bytes, b)
  <1>1. IsBytes(s) /\ L(s) = L(d.bytes) + 1 /\ (Ends(d.bytes, b - 1) => Ends(s, b)) BY Appending, Zenon DEF DeviceOK
  <1>2. \E x : Write(d, b) = [d EXCEPT !.bytes = s, !.stale = x] BY Zenon DEF Write, Push
  <1>3. \A x : Wrote(d, b, [d EXCEPT !.bytes = s, !.stale = x]) BY <1>1 DEF Wrote, Local, DeviceOK, SameEnd, SameOutput, SamePlace, Idle
  <1> QED BY <1>2, <1>3, Zenon

LEMMA Waiting == ASSUME NEW d, DeviceOK(d) PROVE Stays(d, [d EXCEPT !.stale = TRUE]) /\ Stays(d, Release(d))
  BY DEF Stays, Local, DeviceOK, SameEnd, SameInput, SameOutput, SamePlace, Idle, Release

LEMMA Discarding == ASSUME NEW d, DeviceOK(d), d.hold # "none" PROVE Discarded(d, Discard(d))
  <1> DEFINE s == SubSeq(d.bytes, 1, d.sent)
  <1>1. d.sent = 0 BY Zenon DEF DeviceOK
  <1>2. IsBytes(s) /\ L(s) = 0 /\ \A b : Ends(s, b) BY <1>1 DEF IsBytes, L, Ends
  <1>3. Discard(d) = [d EXCEPT !.hold = "none", !.bytes = s] BY Zenon DEF Discard, DeviceOK, DeviceFields, NewDevice
  <1> HIDE DEF s
  <1>4. Discarded(d, [d EXCEPT !.hold = "none", !.bytes = s]) BY <1>2 DEF Discarded, Local, DeviceOK, SameEnd, SameOutput, SamePlace, Idle
  <1> QED BY <1>3, <1>4, Zenon

LEMMA Taking == ASSUME NEW d, DeviceOK(d), d.queue # Nil PROVE Took(d, [d EXCEPT !.queue = Pop(d.queue)])
  BY StillBytes DEF Took, Local, DeviceOK, SameEnd, SameInput, SamePlace, Idle

LEMMA Connecting == ASSUME NEW d, DeviceOK(d), Idle(d) PROVE Stays(d, DeviceConnect(d)) /\ Asks(d, ResumeFrame(d))
  <1>1. Size(d) \in Nat BY Sized, Zenon DEF DeviceOK
  <1>2. Asks(d, ResumeFrame(d)) BY <1>1, Numbers, NoBytes DEF Asks, ResumeFrame, Frame, IsFrame, Asked, Max, DeviceOK
  <1> QED BY <1>2, Shut, NewCounts DEF Stays, Local, DeviceOK, SameEnd, SameInput, SameOutput, SamePlace, Idle, DeviceConnect, Asks, IsFrame

LEMMA Losing == ASSUME NEW d, DeviceOK(d) PROVE Lost(d, DeviceLost(d))
  <1> DEFINE e == DeviceLost(d)
  <1>1. \/ e.queue = d.queue
        \/ d.replaying /\ (e.queue = Push(d.queue, ReplayEnd) \/ (d.queue # Nil /\ e.queue = Chop(d.queue)))
    BY Zenon DEF DeviceLost, Push, Chop, Nil, DeviceOK, DeviceFields, NewDevice
  <1>2. ReplayEnd \in Int BY DEF ReplayEnd
  <1>3. IsBytes(e.queue) BY <1>1, <1>2, StillBytes, Appending, Zenon DEF DeviceOK
  <1>4. /\ DOMAIN e = DOMAIN d /\ e.c = Closed /\ ~e.replaying /\ e.bytes = d.bytes /\ e.at = d.at /\ e.sent = d.sent
        /\ e.hold = d.hold /\ e.turn = d.turn /\ e.unplaced = d.unplaced /\ e.position = d.position
    BY DEF DeviceLost
  <1> HIDE DEF e
  <1>5. Lost(d, e) BY <1>1, <1>3, <1>4, Shut DEF Lost, DeviceOK, Idle, SameInput
  <1> QED BY <1>5, Zenon DEF e

LEMMA Sending == ASSUME NEW d, DeviceOK(d), NEW late, DeviceNext(d, late).frame.type # "none"
                 PROVE  Sent(d, DeviceNext(d, late).frame, DeviceNext(d, late).state)
  <1> DEFINE free == Window - Size(d)
             n == IF d.hold = "none" THEN Min(Len(d.bytes) - d.sent, Credit(d.c.out)) ELSE 0
             s == SubSeq(d.bytes, d.sent + 1, d.sent + n)
             Gives(f, e) == DeviceNext(d, late).frame = f /\ DeviceNext(d, late).state = e
             Closing == [d EXCEPT !.c.closeDue = FALSE]
             Acked == [d EXCEPT !.c.in = Told(@, free)]
             Moved == [d EXCEPT !.sent = @ + n, !.c.out.count = @ + n]
  <1>1. \/ d.c.closeDue /\ Gives(Frame("close"), Closing)
        \/ d.c.up /\ Gives(AckFor(d.c.in, free), Acked)
        \/ d.c.up /\ n > 0 /\ Gives(DataFrame(s), Moved)
    BY Plain, Zenon DEF DeviceNext, DataFrame
  <1>2. free \in Int /\ (n > 0 => n \in Nat /\ d.hold = "none" /\ d.sent + n <= L(d.bytes))
    BY Sized, Numbers, Credited DEF DeviceOK, Min, L
  <1> HIDE DEF free, n
  <1>3. n > 0 => Part(d.bytes, d.sent, n, s) BY <1>2, Cutting, Zenon DEF DeviceOK
  <1> HIDE DEF s
  <1>4. d.c.closeDue => Sent(d, Frame("close"), Closing) BY Plain DEF Sent, Local, DeviceOK, SameEnd, SameOutput, SamePlace, Idle
  <1>5. d.c.up => Sent(d, AckFor(d.c.in, free), Acked) BY <1>2, Acking DEF Sent, Local, DeviceOK, SameEnd, SameOutput, SamePlace, Idle
  <1>6. ASSUME d.c.up, n > 0 PROVE Sent(d, DataFrame(s), Moved)
    <2>1. IsFrame(DataFrame(s)) /\ DataFrame(s).type = "data" /\ DataFrame(s).data = s /\ L(s) = n
      BY <1>2, <1>3, <1>6, Filled, Zenon DEF Part
    <2> QED BY <2>1, <1>2, <1>3, <1>6 DEF Sent, Local, DeviceOK, SameEnd, SameOutput, SamePlace, Idle, IsCount
  <1> HIDE DEF Closing, Acked, Moved
  <1> QED BY <1>1, <1>4, <1>5, <1>6, Zenon
=============================================================================
