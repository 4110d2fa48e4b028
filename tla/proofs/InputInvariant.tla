--------------------------- MODULE InputInvariant ---------------------------
(* Why a key arrives once. A device's buffer holds consecutive keys, up to *)
(* the last one typed. Those that the host has got are below those that    *)
(* the device will yet send, whatever answer it gets to its resume.        *)
EXTENDS StreamLinks, StreamKeys

got == Join(history.typed, queued)                            \* what the host has got and not dropped
kept == history.kept
top == [d \in D |-> First(d) + L(history.meant[d])]           \* the last key typed
Base(d) == Of(top, d) - L(BytesOf(Of(device, d)))                        \* the last key that has left the buffer
At(d, input) == Base(d) + input - AtOf(Of(device, d))                \* the key at this position of the device's turn
Current(d) == TurnOf(Of(device, d)) = TurnOf(host)
Awaits(d, f) == In(f, Of(down, Of(using, d))) /\ TypeOf(f) = "resumed"
Attends(d) == Of(using, d) = attachment /\ attachment # 0

Buffers ==
  /\ IsBytes(got) /\ Sorted(got) /\ Of(top, 1) <= First(2)
  /\ \A d \in D : /\ Of(top, d) \in Int /\ Ends(BytesOf(Of(device, d)), Of(top, d)) /\ First(d) + AtOf(Of(device, d)) <= Base(d)
                  /\ Below(got, d, Base(d) + SentOf(Of(device, d)))
                  /\ Current(d) => Below(got, d, At(d, InputOf(host)))
                  /\ Current(d) /\ HoldOf(Of(device, d)) # "none" => AtOf(Of(device, d)) = InputOf(host) /\ NoData(Of(up, attachment))

\* RES-8: the host's turn is that of one device at most.
Claims(d) == Current(d) \/ (\E f : Awaits(d, f) /\ TurnOf(f) = TurnOf(host)) \/ (Attends(d) /\ StageOf(host) = "resumed")
Owned == /\ ~(Claims(1) /\ Claims(2))
         /\ \A d \in D : Attends(d) => (IsUp(Of(device, d)) => Current(d)) /\ \A f : Awaits(d, f) => TurnOf(f) = TurnOf(host)

\* RES-9: the position in resumed is still true when it arrives.
Answered == \A d \in D : \A f : Awaits(d, f) =>
  /\ TurnOf(f) = TurnOf(Of(device, d)) => Below(got, d, At(d, InputOf(f)))
  /\ TurnOf(f) = TurnOf(host) => InputOf(f) = InputOf(host) /\ NoData(Of(up, attachment))

\* The data on the way to the host is what the device whose turn it is has sent, from the host's position on.
Flowing ==
  /\ NoData(Of(up, attachment)) \/ Current(1) \/ Current(2)
  /\ \A d \in D : Current(d) /\ (~NoData(Of(up, attachment)) \/ (Attends(d) /\ IsUp(Of(device, d)))) =>
                    /\ Chain(Of(up, attachment), At(d, InputOf(host)), Base(d) + SentOf(Of(device, d)))
                    /\ IsUp(Of(device, d)) => Attends(d)

\* In the first turn, positions count the keys that were typed and not discarded.
Exact ==
  /\ IsBytes(kept)
  /\ TurnOf(host) = 1 => /\ Prefix(got, kept) /\ L(got) = InputOf(host) /\ L(kept) = AtOf(Of(device, 1)) + L(BytesOf(Of(device, 1)))
                         /\ \E m \in Int : m <= AtOf(Of(device, 1)) /\ m <= InputOf(host) /\ Maps(kept, m, Base(1) - AtOf(Of(device, 1)))

Input == Buffers /\ Owned /\ Answered /\ Flowing /\ Exact

Known == /\ First(1) \in Int /\ First(2) \in Int /\ IsSeq(Of(up, attachment)) /\ TurnOf(Of(device, 1)) > 0 /\ TurnOf(Of(device, 1)) <= TurnOf(host)
         /\ \A d \in D : /\ AtOf(Of(device, d)) \in Nat /\ SentOf(Of(device, d)) \in Nat /\ L(BytesOf(Of(device, d))) \in Nat
                         /\ SentOf(Of(device, d)) <= L(BytesOf(Of(device, d))) /\ (HoldOf(Of(device, d)) # "none" => SentOf(Of(device, d)) = 0)
LEMMA Knowing == Links => Known /\ Counted
  <1>1. First(1) \in Int /\ First(2) \in Int BY Numbers DEF First, Max
  <1>2. Typed /\ Turns => Known BY <1>1 DEF Typed, DeviceOK, Turns, Known, D
  <1> QED BY <1>2, Counting, Zenon DEF Links, Ground

SameTops == Of(top', 1) = Of(top, 1) /\ Of(top', 2) = Of(top, 2)
Unkeyed == SameTops /\ got' = got /\ kept' = kept

LEMMA Unflowing == \A q : IsSeq(q) /\ NoData(q) => \A a \in Int : Chain(q, a, a) BY ChainOfNothing, Zenon

USE DEF Only, HostIsStill, NetIsStill, DevicesAreStill, Puts, Base, At, Current, Awaits, Attends, Claims, SameTops, Unkeyed, Input, Counted, Known

LEMMA AloneOwned == ASSUME Counted, Owned, NEW d \in D, Alone(d) PROVE Owned' BY DEF Owned, Alone, Local, SameEnd

LEMMA StayInput == ASSUME Counted, Input, NEW d \in D, Alone(d), SameInput(Of(device, d), Of(device', d)), Unkeyed PROVE Input'
  BY AloneOwned DEF Buffers, Answered, Flowing, Exact, Alone, Local, SameEnd, SameInput

LEMMA TypeInput == ASSUME Counted, Known, Input, NEW d \in D, Alone(d), Wrote(Of(device, d), Of(top, d) + 1, Of(device', d)), got' = got,
                          \A o \in D : Of(top', o) = Of(top, o) + (IF o = d THEN 1 ELSE 0), Of(top', 1) <= First(2),
                          kept' = IF d = 1 THEN Push(kept, Of(top, d) + 1) ELSE kept
                   PROVE  Input'
  <1>1. Owned' BY AloneOwned, Zenon
  <1> USE DEF Alone, Local, SameEnd, Wrote
  <1>2. Buffers' /\ Answered' /\ Flowing' BY DEF Buffers, Answered, Flowing
  <1>3. Of(top, d) \in Int /\ Of(top, 1) \in Int /\ Of(top, d) + 1 \in Int /\ IsBytes(kept) BY DEF Buffers, Exact
  <1>4. CASE d # 1 BY <1>1, <1>2, <1>3, <1>4 DEF Exact
  <1>5. CASE d = 1
    <2> DEFINE k == Of(top, 1) + 1
               by == Base(1) - AtOf(Of(device, 1))
    <2>1. /\ k \in Int /\ kept' = Push(kept, k) /\ by \in Int /\ by' = by /\ (TurnOf(host) = 1 => k = L(kept) + 1 + by)
          /\ AtOf(Of(device', 1)) = AtOf(Of(device, 1)) /\ L(BytesOf(Of(device', 1))) = L(BytesOf(Of(device, 1))) + 1 /\ UNCHANGED host
      BY <1>3, <1>5 DEF Exact
    <2> HIDE DEF k, Alone, Wrote, Counted, Known, Base
    <2>2. IsBytes(kept') /\ L(kept') = L(kept) + 1 BY <1>3, <2>1, Appending
    <2>3. (Prefix(got, kept) => Prefix(got, kept')) /\ \A m \in Int : TurnOf(host) = 1 /\ Maps(kept, m, by) => Maps(kept', m, by)
      BY <1>3, <2>1, Keeping
    <2>4. Exact' BY <2>1, <2>2, <2>3 DEF Exact, Known, Counted
    <2> QED BY <1>1, <1>2, <2>4, Zenon
  <1> QED BY <1>4, <1>5, Zenon

LEMMA Trimmed == \A u : \A n \in Int : IsBytes(u) /\ n <= L(u) => IsBytes(SubSeq(u, 1, n)) BY DEF IsBytes, L

LEMMA DiscardInput == ASSUME Counted, Known, Input, NEW d \in D, Alone(d), Discarded(Of(device, d), Of(device', d)), HoldOf(Of(device, d)) # "none",
                             SameTops, got' = got, d # 1 => kept' = kept,
                             d = 1 => kept' = SubSeq(kept, 1, L(kept) - L(BytesOf(Of(device, 1))))
                      PROVE  Input'
  <1>1. Owned' BY AloneOwned, Zenon
  <1>2. d = 1 => IsBytes(kept') /\ (TurnOf(host) = 1 => /\ L(kept') = AtOf(Of(device, 1)) /\ Prefix(got, kept') /\ AtOf(Of(device, 1)) = InputOf(host)
                                                         /\ \A by : Maps(kept', AtOf(Of(device, 1)), by))
    <2> HAVE d = 1
    <2> DEFINE n == L(kept) - L(BytesOf(Of(device, 1)))
    <2>1. IsBytes(kept) /\ L(kept) \in Nat BY Lengths, Zenon DEF Exact
    <2>2. n \in Int /\ n <= L(kept) /\ (TurnOf(host) = 1 => n \in Nat /\ n = AtOf(Of(device, 1)) /\ n = InputOf(host) /\ L(got) <= n /\ Prefix(got, kept))
      BY <2>1 DEF Exact, Buffers
    <2>3. kept' = SubSeq(kept, 1, n) BY Zenon
    <2> HIDE DEF n, Counted, Known, Input
    <2>4. IsBytes(kept') BY <2>1, <2>2, <2>3, Trimmed, Zenon
    <2>5. ASSUME TurnOf(host) = 1 PROVE L(kept') = n /\ Prefix(got, kept') /\ \A by : Maps(kept', n, by)
      <3>1. n \in Nat /\ n <= L(kept) /\ L(got) <= n /\ Prefix(got, kept) BY <2>2, <2>5, Zenon
      <3> QED BY <2>1, <2>3, <3>1, Trimming, Zenon
    <2> QED BY <2>2, <2>4, <2>5, Zenon
  <1> USE DEF Alone, Local, SameEnd, Discarded
  <1>3. Of(top, 1) \in Int /\ Of(top, 2) \in Int /\ IsBytes(got) BY DEF Buffers
  <1>4. \A j, k \in Int : Below(got, d, j) /\ j <= k => Below(got, d, k) BY <1>3, Rising, Zenon
  <1>5. Below(got, d, Of(top, d)) /\ \A i \in Int : Below(got, d, At(d, i)) => Below(got, d, Of(top, d) + i - AtOf(Of(device, d)))
    <2>1. /\ Of(top, d) \in Int /\ Base(d) + SentOf(Of(device, d)) \in Int /\ Base(d) + SentOf(Of(device, d)) <= Of(top, d)
          /\ Below(got, d, Base(d) + SentOf(Of(device, d)))
      BY DEF Buffers
    <2>2. \A i \in Int : At(d, i) \in Int /\ Of(top, d) + i - AtOf(Of(device, d)) \in Int /\ At(d, i) <= Of(top, d) + i - AtOf(Of(device, d)) BY <1>3
    <2> HIDE DEF Alone, Discarded, Counted, Known, Input
    <2> HIDE DEF Base, At
    <2> QED BY <1>4, <2>1, <2>2
  <1>6. Buffers' BY <1>3, <1>5 DEF Buffers
  <1>7. Answered' BY <1>3, <1>5 DEF Answered
  <1>8. Current(d) => AtOf(Of(device, d)) = InputOf(host) /\ Chain(Of(up, attachment), Of(top, d), Of(top, d)) BY Unflowing DEF Buffers
  <1>9. Flowing' BY <1>3, <1>8 DEF Flowing
  <1>10. Exact' BY <1>2, <1>3 DEF Exact
  <1> QED BY <1>1, <1>6, <1>7, <1>9, <1>10, Zenon

LEMMA DialInput == ASSUME Counted, Input, NEW d \in D, NEW f, Dials(d, f), Unkeyed PROVE Input'
  <1> USE DEF Dials, Stays, Local, SameEnd, SameInput
  <1>1. Owned' BY DEF Owned
  <1> QED BY <1>1 DEF Buffers, Answered, Flowing, Exact

LEMMA QuitInput == ASSUME Counted, Input, NEW d \in D, Quits(d), Unkeyed PROVE Input'
  <1> USE DEF Quits, Lost, SameInput
  <1>1. Owned' BY DEF Owned
  <1>2. ~IsUp(Of(device', d)) BY Zenon DEF Idle
  <1> QED BY <1>1, <1>2 DEF Buffers, Answered, Flowing, Exact

LEMMA RestInput == ASSUME Counted, Input, Leaves \/ Idles, Unkeyed PROVE Input'
  <1> USE DEF Leaves, Idles, Left, Rests, Goes, SameChannel
  <1>1. Owned' /\ NoData(Nil) BY DEF Owned, NoData
  <1> QED BY <1>1 DEF Buffers, Answered, Flowing, Exact

LEMMA SayInput == ASSUME Counted, Turns, Input, NEW f, Says(f), Unkeyed PROVE Input'
  <1>1. StageOf(host) = "resumed" => NoData(Of(up, attachment)) BY Zenon DEF Turns, NoData
  <1>2. \A d \in D : \A g : Awaits(d, g)' => Awaits(d, g) \/ (Attends(d) /\ StageOf(host) = "resumed" /\ TurnOf(g) = TurnOf(host) /\ InputOf(g) = InputOf(host))
    BY DEF Says, Said, Pushed
  <1>3. DevicesAreStill /\ up' = up /\ UNCHANGED attachment /\ TurnOf(host') = TurnOf(host) /\ InputOf(host') = InputOf(host) /\ StageOf(host') # "resumed"
    BY Zenon DEF Says, Said, Goes
  <1>4. Owned' BY <1>2, <1>3 DEF Owned
  <1> QED BY <1>1, <1>2, <1>3, <1>4 DEF Buffers, Answered, Flowing, Exact
=============================================================================
