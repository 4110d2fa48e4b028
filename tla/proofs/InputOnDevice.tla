--------------------------- MODULE InputOnDevice ----------------------------
(* The invariant of input outlasts a frame that a device sends or gets.    *)
EXTENDS InputInvariant

USE DEF Only, HostIsStill, NetIsStill, DevicesAreStill, Puts, Base, At, Current, Awaits, Attends, Claims, SameTops, Unkeyed, Input, Counted, Known

LEMMA EmitInput == ASSUME Counted, Known, Known', Answers, Input, NEW d \in D, NEW f, Emits(d, f), Unkeyed PROVE Input'
  <1> DEFINE n == L(DataOf(f))
             b == Base(d) + SentOf(Of(device, d))
  <1>1. Owned' BY DEF Owned, Emits, Sent, Local, SameEnd
  <1>2. /\ Only(d) /\ HostIsStill /\ Of(using', d) = Of(using, d) /\ down' = down /\ n \in Nat
        /\ TurnOf(Of(device', d)) = TurnOf(Of(device, d)) /\ (IsUp(Of(device', d)) <=> IsUp(Of(device, d))) /\ BytesOf(Of(device', d)) = BytesOf(Of(device, d))
        /\ AtOf(Of(device', d)) = AtOf(Of(device, d)) /\ HoldOf(Of(device', d)) = HoldOf(Of(device, d)) /\ SentOf(Of(device', d)) = SentOf(Of(device, d)) + n
        /\ (n # 0 => IsUp(Of(device, d)))
    BY Zenon DEF Emits, Sent, Local, SameEnd, IsFrame
  <1>3. /\ ~Attends(d) => Of(up', attachment) = Of(up, attachment)
        /\ Attends(d) => Of(up', attachment) = Push(Of(up, attachment), f) /\ (NoData(Of(up', attachment)) <=> NoData(Of(up, attachment)) /\ n = 0)
        /\ \A g : ~Awaits(d, g)
    BY DEF Emits, Sent, Pushed, NoData, Answers
  <1>4. b \in Int /\ b + n \in Int /\ b <= b + n /\ Carries(b, f, b + n)
    BY Lengths DEF Emits, Sent, Part, Carries, Buffers, IsFrame
  <1>5. \A a : Chain(Of(up, attachment), a, b) => Chain(Push(Of(up, attachment), f), a, b + n) BY <1>4, ChainPush, Zenon
  <1>6. Attends(d) /\ n # 0 => Current(d) /\ \A o \in D : o # d => ~Claims(o) BY <1>2 DEF Owned
  <1>7. Of(top, 1) \in Int /\ Of(top, 2) \in Int /\ ~(Current(1) /\ Current(2)) /\ (Attends(d) /\ IsUp(Of(device, d)) => Current(d)) BY DEF Buffers, Owned
  <1>8. Below(got, d, b + n)
    <2>1. IsBytes(got) /\ Below(got, d, b) BY Zenon DEF Buffers
    <2> HIDE DEF b, n, Counted, Known, Input
    <2> QED BY <1>4, <2>1, Rising, Zenon
  <1>9. /\ \A o \in D : /\ Base(o)' = Base(o) /\ AtOf(Of(device', o)) = AtOf(Of(device, o)) /\ TurnOf(Of(device', o)) = TurnOf(Of(device, o))
                        /\ BytesOf(Of(device', o)) = BytesOf(Of(device, o)) /\ HoldOf(Of(device', o)) = HoldOf(Of(device, o))
                        /\ Of(using', o) = Of(using, o) /\ (IsUp(Of(device', o)) <=> IsUp(Of(device, o))) /\ Of(top', o) = Of(top, o)
                        /\ Base(o)' + SentOf(Of(device', o)) = IF o = d THEN b + n ELSE Base(o) + SentOf(Of(device, o))
        /\ HostIsStill /\ down' = down /\ (HoldOf(Of(device, d)) # "none" => n = 0) /\ (n # 0 => IsUp(Of(device, d))) /\ (n = 0 => b + n = b)
    BY <1>2, <1>7
  <1>10. \A o \in D : Base(o) + SentOf(Of(device, o)) \in Int /\ Base(o) + SentOf(Of(device, o)) <= Base(o) + SentOf(Of(device, o)) BY <1>7
  <1>11. n = 0 => \A e \in Int : Carries(e, f, e) BY Lengths DEF Carries, Emits, Sent, IsFrame
  <1>12. IsSeq(Of(up, attachment)) /\ 1 \in D /\ 2 \in D /\ (d = 1 \/ d = 2) BY Zenon
  <1> HIDE DEF Base, Counted, Known
  <1>13. Buffers' BY <1>3, <1>6, <1>8, <1>9, <1>12 DEF Buffers
  <1>14. Answered' BY <1>3, <1>6, <1>9 DEF Answered
  <1>15. Exact' BY <1>9, <1>12 DEF Exact
  <1>16. Flowing'
    <2>1. CASE ~Attends(d) BY <2>1, <1>3, <1>9, <1>12 DEF Flowing
    <2>2. CASE Attends(d) /\ n = 0
      <3>1. \A a : \A e \in Int : e <= e /\ Chain(Of(up, attachment), a, e) => Chain(Push(Of(up, attachment), f), a, e)
        BY <2>2, <1>11, <1>12, ChainPush, Zenon
      <3> QED BY <2>2, <3>1, <1>3, <1>9, <1>10, <1>12 DEF Flowing
    <2>3. CASE Attends(d) /\ n # 0 BY <2>3, <1>3, <1>5, <1>6, <1>9, <1>12 DEF Flowing
    <2> QED BY <2>1, <2>2, <2>3, Zenon
  <1> QED BY <1>1, <1>13, <1>14, <1>15, <1>16, Zenon

\* An ack of n keys moves the buffer, and leaves each position with its key.
Slides(base, at, sent, length, first, n) ==
  /\ (base + n) + (sent - n) = base + sent /\ (base + n) - (at + n) = base - at /\ (at + n) + (length - n) = at + length
  /\ (first + at <= base => first + (at + n) <= base + n) /\ \A i \in Nat : (base + n) + i - (at + n) = base + i - at
LEMMA Sliding == ASSUME NEW base \in Int, NEW at \in Nat, NEW sent \in Nat, NEW length \in Nat, NEW first \in Int, NEW n \in Nat
                 PROVE  Slides(base, at, sent, length, first, n)
  BY DEF Slides

\* RES-12
LEMMA GetInput == ASSUME Counted, Known, Known', Ordered, Input, NEW d \in D, NEW f, Gets(d, f), Unkeyed PROVE Input'
  <1> DEFINE n == Dropped(Of(device, d), f, Of(device', d))
  <1>1. /\ Only(d) /\ HostIsStill /\ Of(using', d) = Of(using, d) /\ up' = up /\ In(f, Of(down, Of(using, d)))
        /\ \A o \in D : \A g : Awaits(o, g)' => Awaits(o, g) /\ o # d
    BY DEF Gets, Popped, Ordered, Answers
  <1>2. GotInput(Of(device, d), f, Of(device', d)) BY Zenon DEF Gets, Received
  <1>3. TypeOf(f) = "resumed" => TurnOf(Of(device, d)) <= TurnOf(f) /\ TurnOf(f) <= TurnOf(host) BY <1>1 DEF Ordered, Answers
  <1>4. Owned' BY <1>1, <1>2 DEF Owned, GotInput
  <1>5. CASE TypeOf(f) # "resumed"
    <2>1. Of(top, 1) \in Int /\ Of(top, 2) \in Int BY Zenon DEF Buffers
    <2> DEFINE x == Of(device, d)
               y == Of(device', d)
    <2>2. /\ n \in Nat /\ n <= SentOf(x) /\ n = AtOf(y) - AtOf(x) /\ SentOf(y) = SentOf(x) - n /\ Loses(BytesOf(x), n, BytesOf(y))
          /\ TurnOf(y) = TurnOf(x) /\ (IsUp(y) <=> IsUp(x)) /\ HoldOf(y) = HoldOf(x)
      <3>1. n = AtOf(y) - AtOf(x) BY <1>5, Zenon DEF Dropped
      <3> QED BY <1>2, <1>5, <3>1, Zenon DEF GotInput
    <2> HIDE DEF n
    <2>3. /\ AtOf(x) \in Nat /\ AtOf(y) \in Nat /\ SentOf(x) \in Nat /\ L(BytesOf(x)) \in Nat /\ (HoldOf(x) # "none" => SentOf(x) = 0)
          /\ (d = 1 \/ d = 2) /\ InputOf(host) \in Nat /\ First(1) \in Int /\ First(2) \in Int /\ \A o \in D : o = 1 \/ o = 2
      BY Zenon
    <2>4. 1 \in D /\ 2 \in D /\ \A o \in D : \A g : Awaits(o, g) => InputOf(g) \in Nat OBVIOUS
    <2> HIDE DEF Counted, Known
    <2>5. /\ Base(d)' + SentOf(y) = Base(d) + SentOf(x) /\ Base(d)' - AtOf(y) = Base(d) - AtOf(x) /\ \A i \in Nat : At(d, i)' = At(d, i)
          /\ (First(d) + AtOf(x) <= Base(d) => First(d) + AtOf(y) <= Base(d)') /\ AtOf(y) + L(BytesOf(y)) = AtOf(x) + L(BytesOf(x))
          /\ (HoldOf(x) # "none" => AtOf(y) = AtOf(x)) /\ (Ends(BytesOf(x), Of(top, d)) => Ends(BytesOf(y), Of(top, d)))
          /\ \A m \in Int : m <= AtOf(x) => m <= AtOf(y)
      <3>1. Of(top', d) = Of(top, d) /\ Of(top, d) \in Int /\ First(d) \in Int BY <2>1, <2>3, Zenon
      <3>2. L(BytesOf(y)) = L(BytesOf(x)) - n /\ (Ends(BytesOf(x), Of(top, d)) => Ends(BytesOf(y), Of(top, d))) BY <2>2, <3>1, Zenon DEF Loses
      <3>3. AtOf(y) = AtOf(x) + n BY <2>2, <2>3
      <3>4. Base(d) \in Int /\ Base(d)' = Base(d) + n BY <2>2, <2>3, <3>1, <3>2
      <3> HIDE DEF Base
      <3>5. Slides(Base(d), AtOf(x), SentOf(x), L(BytesOf(x)), First(d), n)
        <4>1. n \in Nat /\ AtOf(x) \in Nat /\ SentOf(x) \in Nat /\ L(BytesOf(x)) \in Nat /\ First(d) \in Int /\ Base(d) \in Int
          BY <2>2, <2>3, <3>1, <3>4, Zenon
        <4> QED BY <4>1, Sliding, Zenon
      <3>6. (HoldOf(x) # "none" => AtOf(y) = AtOf(x)) /\ \A m \in Int : m <= AtOf(x) => m <= AtOf(y) BY <2>2, <2>3, <3>3
      <3>7. SentOf(y) = SentOf(x) - n /\ Base(d)' = Base(d) + n BY <2>2, <3>4, Zenon
      <3> QED BY <3>2, <3>3, <3>5, <3>6, <3>7, Zenon DEF Slides
    <2>6. \A o \in D : o # d => Base(o)' = Base(o) /\ \A i : At(o, i)' = At(o, i) BY <1>1, <2>3
    <2>7. /\ TurnOf(y) = TurnOf(x) /\ (IsUp(y) <=> IsUp(x)) /\ HoldOf(y) = HoldOf(x) /\ InputOf(host) \in Nat /\ \A o \in D : o = 1 \/ o = 2
      BY <2>2, <2>3, Zenon
    <2> HIDE DEF Base, At
    <2>8. Buffers' BY <1>1, <2>5, <2>6, <2>7 DEF Buffers
    <2>9. Answered' BY <1>1, <2>6 DEF Answered
    <2>10. Flowing' BY <1>1, <2>5, <2>4, <2>6, <2>7 DEF Flowing
    <2>11. Exact' BY <1>1, <2>5, <2>4, <2>6 DEF Exact
    <2> QED BY <1>4, <2>8, <2>9, <2>10, <2>11, Zenon
  <1>6. CASE TypeOf(f) = "resumed"
    <2>1. /\ TurnOf(f) \in Nat /\ InputOf(f) \in Nat /\ (TurnOf(f) = TurnOf(Of(device, d)) => Below(got, d, At(d, InputOf(f))))
          /\ (TurnOf(f) = TurnOf(host) => InputOf(f) = InputOf(host) /\ NoData(Of(up, attachment)))
      BY <1>1, <1>6 DEF Answered
    <2> USE <1>1, <1>2, <1>3, <1>6, <2>1 DEF GotInput, Dropped, Loses
    <2>2. Buffers' /\ Answered' BY DEF Buffers, Answered
    <2>3. Of(top, 1) \in Int /\ Of(top, 2) \in Int BY Zenon DEF Buffers
    <2>4. Flowing'
      <3>1. TurnOf(Of(device', d)) = TurnOf(f) /\ (TurnOf(f) # TurnOf(host) => ~Current(d)) OBVIOUS
      <3>2. TurnOf(f) = TurnOf(host) => Base(d)' \in Int /\ At(d, InputOf(host))' = Base(d)' /\ Base(d)' + SentOf(Of(device', d)) = Base(d)' BY <2>3
      <3>3. \A o \in D : o # d => Base(o)' = Base(o) /\ At(o, InputOf(host))' = At(o, InputOf(host)) OBVIOUS
      <3>4. IsSeq(Of(up, attachment)) /\ 1 \in D /\ 2 \in D BY Zenon
      <3> HIDE <1>2, <1>3 DEF Base, At, Counted, Known
      <3>5. TurnOf(f) = TurnOf(host) => Chain(Of(up, attachment), Base(d)', Base(d)') BY <3>2, <3>4, Unflowing
      <3> QED BY <3>1, <3>2, <3>3, <3>4, <3>5 DEF Flowing
    <2>5. Exact' BY <2>3 DEF Exact
    <2> QED BY <1>4, <2>2, <2>4, <2>5, Zenon
  <1> QED BY <1>5, <1>6, Zenon
=============================================================================
