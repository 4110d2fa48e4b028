---------------------------- MODULE InputOnHost -----------------------------
(* The invariant of input outlasts a frame that the host gets.             *)
EXTENDS InputInvariant

USE DEF Only, HostIsStill, NetIsStill, DevicesAreStill, Puts, Base, At, Current, Awaits, Attends, Claims, SameTops, Unkeyed, Input, Counted, Known

\* RES-8, RES-9
LEMMA AttachInput == ASSUME Counted, Ordered, Input, NEW c \in Nat, NEW f, Attaches(c, f), SameTops, kept' = kept,
                            IsBytes(got'), Prefix(got', got), TurnOf(f) = TurnOf(host) => got' = got
                     PROVE  Input'
  <1>1. /\ DevicesAreStill /\ down' = down /\ attachment' = c /\ c # 0 /\ NoData(Of(up', c)) /\ StageOf(host') = "resumed"
        /\ TurnOf(host') = (IF TurnOf(f) = TurnOf(host) THEN TurnOf(host) ELSE TurnOf(host) + 1) /\ (TurnOf(f) = TurnOf(host) => InputOf(host') = InputOf(host))
        /\ \A d \in D : /\ Of(using, d) = c => ~IsUp(Of(device, d)) /\ Of(down, c) = Nil /\ TurnOf(f) = TurnOf(Of(device, d))
                        /\ TurnOf(Of(device, d)) <= TurnOf(host) /\ \A g : Awaits(d, g) => TurnOf(g) <= TurnOf(host)
    BY DEF Attaches, Arrives, Attached, Popped, NoData, Ordered, Resumes, Answers, Turns, Idle
  <1>2. Owned' BY <1>1 DEF Owned
  <1>3. Sorted(got') /\ \A d, k : Below(got, d, k) => Below(got', d, k) BY Shorter, Zenon DEF Buffers
  <1> QED BY <1>1, <1>2, <1>3 DEF Buffers, Answered, Flowing, Exact

LEMMA HearInput == ASSUME Counted, Known, Input, NEW f, IsFrame(f), Hears(f), SameTops, kept' = kept, got' = Join(got, DataOf(f)) PROVE Input'
  <1> DEFINE q == Of(up, attachment)
             r == Of(up', attachment)
             n == L(DataOf(f))
  <1>1. /\ DevicesAreStill /\ down' = down /\ UNCHANGED attachment /\ TurnOf(host') = TurnOf(host) /\ InputOf(host') = InputOf(host) + n
        /\ StageOf(host') = StageOf(host) /\ n \in Nat /\ (NoData(q) => NoData(r) /\ n = 0)
    BY Zenon DEF Hears, Arrives, Heard, Goes, SameChannel, Popped, NoData, IsFrame
  <1>2. Owned' BY <1>1 DEF Owned
  <1>3. \A a, b : Chain(q, a, b) => \E m \in Int : m <= b /\ m = a + n /\ Ends(DataOf(f), m) /\ Chain(r, m, b)
    <2>1. IsSeq(q) /\ q # Nil /\ f = Front(q) /\ r = Pop(q) BY Zenon DEF Hears, Arrives, Popped
    <2> HIDE DEF q, r, Counted, Known, Input
    <2> SUFFICES ASSUME NEW a, NEW b, Chain(q, a, b) PROVE \E m \in Int : m <= b /\ Carries(a, f, m) /\ Chain(r, m, b) BY Zenon DEF Carries
    <2> QED BY <2>1, ChainPop, Zenon
  <1>4. Of(top, 1) \in Int /\ Of(top, 2) \in Int /\ IsBytes(got) /\ IsBytes(DataOf(f)) /\ Sorted(got) BY Zenon DEF Buffers, IsFrame
  <1>5. Flowing' BY <1>1, <1>3, <1>4 DEF Flowing
  <1>6. CASE n = 0
    <2>1. DataOf(f) = Nil BY <1>4, <1>6 DEF IsBytes, L, Nil
    <2>2. got' = got BY <1>4, <2>1, Regrouping, Zenon
    <2> QED BY <1>1, <1>2, <1>5, <1>6, <2>2 DEF Buffers, Answered, Exact
  <1>7. CASE n # 0
    <2>1. PICK d \in D : Current(d) /\ Chain(q, At(d, InputOf(host)), Base(d) + SentOf(Of(device, d))) BY <1>1, <1>7, Zenon DEF Flowing
    <2> DEFINE a == At(d, InputOf(host))
    <2>2. PICK m \in Int : m <= Base(d) + SentOf(Of(device, d)) /\ m = a + n /\ Ends(DataOf(f), m) BY <1>3, <2>1, Zenon
    <2>3. a \in Int /\ Below(got, d, a) /\ \A k \in Int : a < k /\ k <= m => Typist(k) = d BY <2>1, <2>2 DEF Buffers, Typist
    <2>4. /\ Sorted(got') /\ Below(got', d, m) /\ \A o, k : o # d /\ Below(got, o, k) => Below(got', o, k)
          /\ \A u : \A j, by \in Int : Prefix(got, u) /\ Maps(u, j, by) /\ j <= L(got) /\ a = L(got) + by /\ L(got') <= L(u) => Prefix(got', u)
      <3> HIDE DEF a, Counted, Known
      <3> QED BY <1>4, <2>2, <2>3, Extending
    <2>5. IsBytes(got') /\ L(got') = L(got) + n BY <1>4, StillBytes, Zenon
    <2>6. ~(Current(1) /\ Current(2)) /\ ~NoData(q) BY <1>1, <1>7, Zenon DEF Owned
    <2>7. Buffers' /\ Answered' BY <1>1, <2>1, <2>2, <2>4, <2>5, <2>6, Rising DEF Buffers, Answered
    <2>8. Exact'
      <3>1. CASE TurnOf(host) # 1 BY <1>1, <3>1 DEF Exact
      <3>2. CASE TurnOf(host) = 1
        <4> DEFINE by == Base(1) - AtOf(Of(device, 1))
        <4>1. PICK j \in Int : j <= AtOf(Of(device, 1)) /\ j <= InputOf(host) /\ Maps(kept, j, by) BY <3>2, Zenon DEF Exact
        <4>2. by \in Int /\ Prefix(got, kept) /\ j <= L(got) /\ a = L(got) + by /\ L(got') <= L(kept)
          BY <1>1, <1>4, <2>1, <2>2, <2>5, <2>6, <3>2, <4>1 DEF Exact
        <4>3. Prefix(got', kept) BY <2>4, <4>1, <4>2, Zenon
        <4> QED BY <1>1, <2>5, <3>2, <4>1, <4>3 DEF Exact
      <3> QED BY <3>1, <3>2, Zenon
    <2> QED BY <1>2, <1>5, <2>7, <2>8, Zenon
  <1> QED BY <1>6, <1>7, Zenon
=============================================================================
