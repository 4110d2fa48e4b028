-------------------------- MODULE StreamHostLemmas --------------------------
(* What each function of StreamHost.tla does to the fields that            *)
(* exactly-once rests on. The host is h before, and g after.               *)
EXTENDS StreamAssumptions

USE DEF Of, IsUp, StageOf, TurnOf, Unplaced, PositionOf, Replaying, QueueOf, BytesOf, AtOf, SentOf,
        HoldOf, TypeOf, Replays, OutputOf, InputOf, DataOf, PhaseOf, LastOf, FromOf

HostFields == DOMAIN NewHost
HasFields(c) == "phase" \in DOMAIN c /\ "from" \in DOMAIN c /\ "replay" \in DOMAIN c /\ "in" \in DOMAIN c /\ "out" \in DOMAIN c

\* The last byte that the channel has carried.
Carried(h) == h.c.from - h.c.replay + h.c.out.count

HostNumbers(h) ==
  /\ TurnOf(h) \in Nat /\ TurnOf(h) > 0 /\ InputOf(h) \in Nat /\ OutputOf(h) \in Nat
  /\ h.c.from \in Nat /\ h.c.replay \in Nat /\ h.c.out.count \in Nat /\ h.c.from <= OutputOf(h)

\* RES-10, RES-11: what the channel has yet to carry is in the scrollback.
Holds(h) ==
  /\ StageOf(h) \in {"detached", "resumed", "replay_begin", "replaying", "live", "exit"}
  /\ StageOf(h) # "detached" => /\ h.c.replay <= h.c.from /\ Carried(h) <= OutputOf(h) /\ OutputOf(h) - Carried(h) <= Capacity
                                /\ (h.confirmed <= h.c.from \/ h.confirmed <= Carried(h))
  /\ StageOf(h) \in {"resumed", "replay_begin"} => h.c.out.count = 0
  /\ StageOf(h) \in {"resumed", "replay_begin", "replaying"} /\ h.c.replay > 0 => OutputOf(h) = h.c.from
  /\ StageOf(h) \in {"replay_begin", "replaying"} => h.c.replay > 0
  /\ StageOf(h) \in {"live", "exit"} => h.c.out.count >= h.c.replay

HostOK(h) == /\ DOMAIN h = HostFields /\ HasFields(h.c) /\ IsCount(h.c.in) /\ IsCount(h.c.out) /\ h.confirmed \in Int
             /\ HostNumbers(h) /\ Holds(h)

Phase(h) == IF StageOf(h) = "resumed" THEN (IF h.c.replay > 0 THEN "to_replay" ELSE "to_live")
            ELSE IF StageOf(h) = "exit" THEN "live" ELSE StageOf(h)
Sees(h, y) == PhaseOf(y) = Phase(h) /\ LastOf(y) = Carried(h) /\ FromOf(y) = h.c.from
SameChannel(h, g) == StageOf(g) = StageOf(h) /\ \A y : Sees(h, y) => Sees(g, y)
Goes(h, g) == HostOK(g) /\ TurnOf(g) = TurnOf(h) /\ OutputOf(g) >= OutputOf(h)

Rests(h, g) == Goes(h, g) /\ InputOf(g) = InputOf(h) /\ SameChannel(h, g)
Heard(h, f, g) == Goes(h, g) /\ InputOf(g) = InputOf(h) + L(DataOf(f)) /\ SameChannel(h, g)
Left(h, g) == Goes(h, g) /\ InputOf(g) = InputOf(h) /\ StageOf(g) = "detached"
Attached(h, f, g) ==
  /\ HostOK(g) /\ OutputOf(g) = OutputOf(h) /\ StageOf(g) = "resumed"
  /\ TurnOf(g) = (IF TurnOf(f) = TurnOf(h) THEN TurnOf(h) ELSE TurnOf(h) + 1) /\ InputOf(g) = (IF TurnOf(f) = TurnOf(h) THEN InputOf(h) ELSE 0)
  /\ (Replays(f) /\ OutputOf(h) > 0 => g.c.replay > 0) /\ (g.c.replay > 0 => g.c.from > 0)
Said(h, f, g) ==
  /\ Goes(h, g) /\ InputOf(g) = InputOf(h) /\ IsFrame(f) /\ FromHost(f) /\ StageOf(h) # "detached" /\ StageOf(g) # "resumed"
  /\ TypeOf(f) = "resumed" => StageOf(h) = "resumed" /\ TurnOf(f) = TurnOf(h) /\ InputOf(f) = InputOf(h) /\ OutputOf(f) <= OutputOf(h)
  /\ \A y, z : Sees(h, y) /\ Sees(g, z) => Edge(y, f, z)

LEMMA Seeing == \A h : \E y : Sees(h, y)
  <1>1. \A h : Sees(h, [phase |-> Phase(h), last |-> Carried(h), from |-> h.c.from]) BY DEF Sees
  <1> QED BY <1>1, Zenon

LEMMA Unattached == /\ HasFields(NoChannel) /\ IsCount(NoChannel.in) /\ IsCount(NoChannel.out) /\ NoChannel.phase = "detached"
                    /\ NoChannel.from = 0 /\ NoChannel.replay = 0 /\ NoChannel.out.count = 0
  BY NewCounts DEF NoChannel, HasFields

LEMMA NewHostIsOK == HostOK(NewHost) /\ NewHost.turn = 1 /\ NewHost.input = 0 /\ NewHost.output = 0
  BY Unattached DEF HostOK, HostNumbers, Holds, NewHost, HostFields

LEMMA Leaving == ASSUME NEW h, HostOK(h) PROVE Left(h, HostLost(h))
  BY Unattached DEF Left, Goes, HostOK, HostNumbers, Holds, HostLost

LEMMA Resting == ASSUME NEW h, HostOK(h) PROVE Rests(h, h) /\ Rests(h, [h EXCEPT !.holding = FALSE]) /\ Rests(h, [h EXCEPT !.exited = TRUE])
  <1> DEFINE Like(g) == /\ DOMAIN g = DOMAIN h /\ g.c = h.c /\ g.turn = h.turn /\ g.input = h.input /\ g.output = h.output
                        /\ g.confirmed = h.confirmed
  <1>1. h.output >= h.output BY DEF HostOK, HostNumbers
  <1>2. \A g : Like(g) => Rests(h, g) BY <1>1 DEF Rests, Goes, SameChannel, Sees, Phase, HostOK, HostNumbers, Holds, Carried
  <1>3. Like(h) /\ Like([h EXCEPT !.holding = FALSE]) /\ Like([h EXCEPT !.exited = TRUE]) OBVIOUS
  <1> HIDE DEF Like
  <1> QED BY <1>2, <1>3, Zenon

\* RES-11
LEMMA Printing == ASSUME NEW h, HostOK(h), Room(h) > 0 PROVE Rests(h, [h EXCEPT !.output = @ + 1])
  <1>1. On("keep") BY Assumptions DEF Assumed, On
  <1>2. Credit(h.c.out) \in Int BY Credited, Zenon DEF HostOK
  <1>3. h.c.phase = "detached" \/ (h.c.phase = "live" /\ h.output - h.confirmed < Capacity)
    BY <1>1, <1>2, Numbers DEF Room, Min, Max, Position, HostOK, HostNumbers
  <1> QED BY <1>3, Numbers DEF Rests, Goes, SameChannel, Sees, Phase, HostOK, HostNumbers, Holds, Carried

\* RES-8
LEMMA Turning == \A h, f : Continues(h, f) <=> f.turn = h.turn BY Assumptions DEF Assumed, On, Continues

\* RES-10
LEMMA Attaching == ASSUME NEW h, HostOK(h), NEW f, IsFrame(f), f.type = "resume", ~HostRefuses(h, f) PROVE Attached(h, f, HostAttach(h, f))
  <1> DEFINE goesOn == Continues(h, f) /\ ~f.replay /\ (h.output - f.output <= Capacity \/ ~On("output_kept"))
             from == IF goesOn THEN f.output ELSE h.output
             replay == IF goesOn THEN 0 ELSE Min(h.output, Capacity)
             g == HostAttach(h, f)
  <1>1. On("output_kept") BY Assumptions DEF Assumed, On
  <1>2. /\ from \in Nat /\ replay \in Nat /\ replay <= from /\ from <= h.output /\ h.output - from + replay <= Capacity
        /\ (replay > 0 => from = h.output) /\ (f.replay /\ h.output > 0 => replay > 0)
    BY <1>1, Numbers DEF HostRefuses, Min, HostOK, HostNumbers, IsFrame
  <1>3. /\ DOMAIN g = DOMAIN h /\ HasFields(g.c) /\ g.c.in = NoChannel.in /\ g.c.out = Counts(f.room)
        /\ g.confirmed = from /\ g.c.from = from /\ g.c.replay = replay /\ g.c.phase = "resumed" /\ g.output = h.output
        /\ g.turn = (IF Continues(h, f) THEN h.turn ELSE h.turn + 1) /\ g.input = (IF Continues(h, f) THEN h.input ELSE 0)
    <2> DEFINE c == [NoChannel EXCEPT !.phase = "resumed", !.out = Counts(f.room), !.from = from, !.replay = replay]
    <2>1. /\ DOMAIN g = DOMAIN h /\ g.c = c /\ g.confirmed = from /\ g.output = h.output
          /\ g.turn = (IF Continues(h, f) THEN h.turn ELSE h.turn + 1) /\ g.input = (IF Continues(h, f) THEN h.input ELSE 0)
      <3>1. \A x \in {"c", "confirmed", "output", "turn", "input"} : x \in DOMAIN h BY DEF HostOK, HostFields, NewHost
      <3> QED BY <3>1, Zenon DEF HostAttach
    <2>2. HasFields(c) /\ c.in = NoChannel.in /\ c.out = Counts(f.room) /\ c.from = from /\ c.replay = replay /\ c.phase = "resumed"
      BY Unattached, Zenon DEF HasFields
    <2> HIDE DEF c, g
    <2> QED BY <2>1, <2>2, Zenon
  <1> HIDE DEF from, replay, g
  <1>4. Attached(h, f, g) BY <1>2, <1>3, Turning, Unattached, NewCounts, Numbers DEF Attached, HostOK, HostNumbers, Holds, Carried, IsFrame
  <1> QED BY <1>4, Zenon DEF g

LEMMA Hearing == ASSUME NEW h, HostOK(h), NEW f, IsFrame(f), ~HostRefuses(h, f) PROVE Heard(h, f, HostReceive(h, f))
  <1> DEFINE data == [h EXCEPT !.input = @ + L(f.data), !.c.in.count = @ + L(f.data)]
             ack == [h EXCEPT !.c.out = AfterAck(@, f), !.confirmed = Position(h.c, f.received)]
  <1>1. Heard(h, f, data) BY DEF Heard, Goes, SameChannel, Sees, Phase, HostOK, HostNumbers, Holds, Carried, IsFrame, IsCount, HasFields
  <1>2. ASSUME f.type = "ack" PROVE Heard(h, f, ack)
    <2>1. /\ IsCount(AfterAck(h.c.out, f)) /\ AfterAck(h.c.out, f).count = h.c.out.count /\ L(f.data) = 0
          /\ Position(h.c, f.received) \in Int /\ (Position(h.c, f.received) <= h.c.from \/ Position(h.c, f.received) <= Carried(h))
      BY <1>2 DEF HostRefuses, BadAck, AfterAck, Position, Max, HostOK, HostNumbers, Carried, IsFrame, IsCount
    <2> QED BY <2>1 DEF Heard, Goes, SameChannel, Sees, Phase, HostOK, HostNumbers, Holds, Carried, HasFields
  <1>3. f.type # "data" => Heard(h, f, h) BY DEF Heard, Goes, SameChannel, HostOK, HostNumbers, IsFrame
  <1> QED BY <1>1, <1>2, <1>3, Zenon DEF HostReceive, L

\* RES-9, RES-14
LEMMA Saying == ASSUME NEW h, HostOK(h), NEW queued0 \in Nat, NEW late, HostNext(h, queued0, late).frame.type # "none"
                PROVE  Said(h, HostNext(h, queued0, late).frame, HostNext(h, queued0, late).state)
  <1> DEFINE c == h.c
             free == Window - queued0
             behind == IF c.phase = "replaying" THEN c.replay - c.out.count ELSE h.output - Position(c, c.out.count)
             n == Min(behind, Credit(c.out))
             s == [i \in 1..n |-> Kept(h, h.output - behind + i)]
             Fine(f, next) == Said(h, f, [h EXCEPT !.c = next])
             Flows == c.phase \notin {"detached", "exit"} /\ c.phase # "resumed" /\ c.phase # "replay_begin"
  <1>1. free \in Int /\ (Flows => behind = h.output - Carried(h) /\ n \in Int /\ n <= h.output - Carried(h))
    <2>1. /\ Credit(c.out) \in Int /\ c.from \in Nat /\ c.replay \in Nat /\ c.out.count \in Nat /\ h.output \in Nat
          /\ Flows => (c.phase = "replaying" /\ h.output = c.from) \/ (c.phase # "replaying" /\ c.out.count >= c.replay)
      BY Credited, Zenon DEF HostOK, HostNumbers, Holds
    <2> DEFINE Sums(from, replay, count, output) == /\ output = from => replay - count = output - (from - replay + count)
                                                    /\ count >= replay => from + Max(count, replay) - replay = from - replay + count
                                                    /\ output - (from - replay + count) \in Int
    <2>2. Sums(c.from, c.replay, c.out.count, h.output)
      <3>1. \A from, replay, count, output \in Nat : Sums(from, replay, count, output) BY DEF Max
      <3> HIDE DEF Sums
      <3> QED BY <2>1, <3>1
    <2>3. Flows => behind = h.output - Carried(h) /\ h.output - Carried(h) \in Int BY <2>1, <2>2, Zenon DEF Carried, Position
    <2>4. free \in Int /\ \A a, b \in Int : Min(a, b) \in Int /\ Min(a, b) <= a BY Numbers DEF Min
    <2> HIDE DEF behind, Flows
    <2> QED BY <2>1, <2>3, <2>4, Zenon
  <1>2. Flows /\ n > 0 => IsBytes(s) /\ L(s) = n /\ Ends(s, Carried(h) + n)
    <2> HAVE Flows /\ n > 0
    <2>1. Carried(h) \in Int /\ h.output \in Int /\ h.output - Carried(h) <= Capacity BY DEF HostOK, HostNumbers, Holds, Carried
    <2>2. behind = h.output - Carried(h) /\ n \in Int BY <1>1, Zenon
    <2> HIDE DEF behind, n, Flows
    <2>3. \A i \in 1..n : Kept(h, h.output - behind + i) = Carried(h) + i BY <2>1, <2>2, Numbers DEF Kept
    <2> QED BY <2>1, <2>2, <2>3 DEF IsBytes, L, Ends
  <1> HIDE DEF free, behind, n, s
  <1> USE DEF Said, Goes, Sees, Phase, HostOK, HostNumbers, Holds, Carried, Edge, FromHost, HasFields
  <1>3. c.phase = "resumed" =>
          Fine([Frame("resumed") EXCEPT !.turn = h.turn, !.output = c.from, !.input = h.input, !.replay = c.replay > 0, !.room = Max(free, 0)],
               [c EXCEPT !.in = Told(@, free), !.phase = IF c.replay > 0 THEN "replay_begin" ELSE "live"])
    <2> HAVE c.phase = "resumed"
    <2> DEFINE f == [Frame("resumed") EXCEPT !.turn = h.turn, !.output = c.from, !.input = h.input, !.replay = c.replay > 0, !.room = Max(free, 0)]
               k == Told(c.in, free)
    <2>1. /\ IsFrame(f) /\ f.type = "resumed" /\ f.turn = h.turn /\ f.output = c.from /\ f.input = h.input /\ (f.replay <=> c.replay > 0)
      <3>1. h.turn \in Nat /\ c.from \in Nat /\ h.input \in Nat /\ free \in Int BY <1>1, Zenon
      <3> HIDE DEF HostOK
      <3>2. /\ f.type = "resumed" /\ f.turn = h.turn /\ f.output = c.from /\ f.input = h.input /\ (f.replay <=> c.replay > 0)
            /\ f.room = Max(free, 0) /\ f.received = 0 /\ f.data = <<>>
        BY Zenon DEF Frame
      <3>3. Max(free, 0) \in Int /\ 0 \in Int /\ 0 \in Nat BY <3>1 DEF Max
      <3> HIDE DEF f
      <3> QED BY <3>1, <3>2, <3>3, NoBytes, Zenon DEF IsFrame
    <2>2. IsCount(k) BY <1>1, Acking, Zenon
    <2> HIDE DEF f, k
    <2> DEFINE next == [c EXCEPT !.in = k, !.phase = IF c.replay > 0 THEN "replay_begin" ELSE "live"]
    <2>3. /\ HasFields(next) /\ next.in = k /\ next.out = c.out /\ next.from = c.from /\ next.replay = c.replay
          /\ next.phase = IF c.replay > 0 THEN "replay_begin" ELSE "live"
      BY Zenon
    <2> HIDE DEF next
    <2>4. Fine(f, next) BY <2>1, <2>2, <2>3
    <2> HIDE DEF Said, HostOK
    <2> QED BY <2>4, Zenon DEF f, k, next
  <1>4. c.phase = "replay_begin" => Fine(Frame("replay_begin"), [c EXCEPT !.phase = "replaying"]) BY Plain
  <1>5. Flows => Fine(AckFor(c.in, free), [c EXCEPT !.in = Told(@, free)]) BY <1>1, Acking
  <1>6. Flows /\ n > 0 => Fine(DataFrame(s), [c EXCEPT !.out.count = @ + n]) BY <1>1, <1>2, Filled, Numbers DEF IsCount, Carries
  <1>7. Flows /\ behind = 0 /\ c.phase = "replaying" => Fine(Frame("replay_end"), [c EXCEPT !.phase = "live"]) BY <1>1, Plain
  <1>8. Flows /\ c.phase # "replaying" => Fine(Frame("exit"), [c EXCEPT !.phase = "exit"]) BY Plain
  <1> HIDE DEF Said, HostOK
  <1> QED BY <1>3, <1>4, <1>5, <1>6, <1>7, <1>8, Plain, Zenon DEF HostNext, DataFrame, free, behind, n, s
=============================================================================
