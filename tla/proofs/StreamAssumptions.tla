------------------------- MODULE StreamAssumptions -------------------------
(* All that the proofs about streams assume, and their words for frames.   *)
EXTENDS StreamRuns

USE DEF Of, IsUp, StageOf, TurnOf, Unplaced, PositionOf, Replaying, QueueOf, BytesOf, AtOf, SentOf,
        HoldOf, TypeOf, Replays, OutputOf, InputOf, DataOf, PhaseOf, LastOf, FromOf

Assumed(without, window, capacity, keys) == without = {} /\ window \in Nat /\ capacity \in Nat /\ capacity > 0 /\ keys \in Nat
THEOREM Satisfiable == Assumed({}, 2, 2, 3) BY DEF Assumed
ASSUME Assumptions == Assumed(Without, Window, Capacity, Keys)

\* Indices.tla proves this. To extend the library that it takes would make every proof here five times as slow.
AXIOM Countable == \A n \in Int : \A S \in SUBSET (1..n) : Cardinality(S) \in Nat

LEMMA Numbers == Window \in Nat /\ Capacity \in Nat /\ Capacity > 0 /\ Keys \in Nat BY Assumptions, Zenon DEF Assumed

LEMMA Sized == ASSUME NEW d, IsBytes(d.queue) PROVE Size(d) \in Nat
  <1>1. Len(d.queue) \in Int BY DEF IsBytes
  <1>2. {i \in 1..Len(d.queue) : d.queue[i] >= 0} \in SUBSET (1..Len(d.queue)) BY Zenon
  <1> QED BY <1>1, <1>2, Countable, Zenon DEF Size

IsFrame(f) ==
  /\ TurnOf(f) \in Nat /\ OutputOf(f) \in Nat /\ InputOf(f) \in Nat /\ f.received \in Int /\ f.room \in Int
  /\ IsBytes(DataOf(f)) /\ L(DataOf(f)) \in Nat /\ (TypeOf(f) # "data" => L(DataOf(f)) = 0)
FromHost(f) == TypeOf(f) \in {"resumed", "data", "ack", "replay_begin", "replay_end", "exit"}

\* A record must have a field for EXCEPT to change it.
IsCount(k) == /\ "count" \in DOMAIN k /\ "acked" \in DOMAIN k /\ "limit" \in DOMAIN k
              /\ k.count \in Nat /\ k.acked \in Int /\ k.limit \in Int

LEMMA NewCounts == \A n \in Int : IsCount(Counts(n)) /\ Counts(n).count = 0 /\ Counts(n).acked = 0
  BY DEF IsCount, Counts

LEMMA NoBytes == IsBytes(<<>>) /\ L(<<>>) = 0 BY Empty, Zenon DEF Nil

LEMMA Acking == \A k, free : IsCount(k) /\ free \in Int =>
                  /\ IsCount(Told(k, free)) /\ IsFrame(AckFor(k, free)) /\ AckFor(k, free).type = "ack" /\ L(AckFor(k, free).data) = 0
  BY NoBytes DEF IsCount, Told, AckFor, Frame, IsFrame, Max

LEMMA Plain == \A type : IsFrame(Frame(type)) /\ Frame(type).type = type /\ L(Frame(type).data) = 0 BY NoBytes DEF IsFrame, Frame

DataFrame(s) == [Frame("data") EXCEPT !.data = s]
LEMMA Filled == \A s : IsBytes(s) /\ L(s) \in Nat => IsFrame(DataFrame(s)) /\ DataFrame(s).type = "data" /\ DataFrame(s).data = s
  BY DEF IsFrame, Frame, DataFrame

LEMMA Credited == \A k : IsCount(k) => Credit(k) \in Int BY DEF IsCount, Credit
=============================================================================
