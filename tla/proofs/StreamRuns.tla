----------------------------- MODULE StreamRuns -----------------------------
(* All that the proofs about streams need to know of sequences. They use   *)
(* these names unexpanded, which leaves them only integers and logic.      *)
EXTENDS Stream, Provers, StreamFields

IsSeq(s) == \E S : s \in Seq(S)
IsBytes(s) == s \in Seq(Int)
L(s) == Len(s)

(* Queues *)

Nil == <<>>
Push(q, f) == Append(q, f)
Pop(q) == Tail(q)
Front(q) == Head(q)
In(f, q) == \E i \in 1..Len(q) : q[i] = f
Later(f, q) == \E i \in 2..Len(q) : q[i] = f

LEMMA Empty == IsSeq(Nil) /\ IsBytes(Nil) /\ L(Nil) = 0 /\ \A f : ~In(f, Nil) /\ ~Later(f, Nil)
  <1>1. <<>> \in Seq(Int) OBVIOUS
  <1>2. IsSeq(Nil) BY <1>1, Zenon DEF IsSeq, Nil
  <1> QED BY <1>2 DEF IsBytes, L, Nil, In, Later

LEMMA Pushing == ASSUME NEW q, IsSeq(q), NEW f
                 PROVE  /\ IsSeq(Push(q, f)) /\ Push(q, f) # Nil /\ Front(Push(q, f)) = IF q = Nil THEN f ELSE Front(q)
                        /\ \A g : In(g, Push(q, f)) <=> In(g, q) \/ g = f
                        /\ \A g : Later(g, Push(q, f)) => Later(g, q) \/ (g = f /\ q # Nil)
  <1>1. PICK S : q \in Seq(S) BY Zenon DEF IsSeq
  <1>2. Append(q, f) \in Seq(S \cup {f}) BY <1>1
  <1>3. IsSeq(Push(q, f)) BY <1>2, Zenon DEF IsSeq, Push
  <1>4. Push(q, f) # Nil /\ Front(Push(q, f)) = IF q = Nil THEN f ELSE Front(q)
    <2>1. q = <<>> <=> Len(q) = 0 BY <1>1
    <2>2. Len(Push(q, f)) > 0 /\ Front(Push(q, f)) = IF Len(q) = 0 THEN f ELSE Front(q) BY DEF Push, Front
    <2> QED BY <2>1, <2>2 DEF Nil
  <1>5. \A g : In(g, Push(q, f)) => In(g, q) \/ g = f BY <1>1 DEF Push, In
  <1>6. In(f, Push(q, f)) /\ \A g : In(g, q) => In(g, Push(q, f)) BY <1>1, Len(q) + 1 \in 1..(Len(q) + 1) DEF Push, In
  <1>7. \A g : Later(g, Push(q, f)) => Later(g, q) \/ (g = f /\ q # Nil) BY <1>1 DEF Push, Later, Nil
  <1> QED BY <1>3, <1>4, <1>5, <1>6, <1>7, Zenon

LEMMA Popping == ASSUME NEW q, IsSeq(q), q # Nil
                 PROVE  IsSeq(Pop(q)) /\ In(Front(q), q) /\ \A g : In(g, Pop(q)) => In(g, q) /\ Later(g, q)
  <1>1. PICK S : q \in Seq(S) BY Zenon DEF IsSeq
  <1>2. Tail(q) \in Seq(S) BY <1>1 DEF Nil
  <1>3. In(Front(q), q) BY <1>1, 1 \in 1..Len(q) DEF Nil, In, Front
  <1>4. \A i \in 1..Len(Tail(q)) : i + 1 \in 1..Len(q) /\ i + 1 \in 2..Len(q) /\ Tail(q)[i] = q[i + 1] BY <1>1 DEF Nil
  <1> QED BY <1>2, <1>3, <1>4, Zenon DEF IsSeq, Pop, In, Later

LEMMA Queues == /\ \A q, f : IsSeq(q) /\ Later(f, q) => In(f, q)
                /\ \A f : Pop(Push(Nil, f)) = Nil /\ Push(Nil, f) = <<f>>
  BY DEF Later, In, Pop, Push, Nil

(* Bytes are numbers, and those in a frame or a buffer are consecutive.    *)

\* The bytes of s count up to b.
Ends(s, b) == \A i \in 1..Len(s) : s[i] = b - Len(s) + i

LEMMA Lengths == \A s : IsBytes(s) => L(s) \in Nat /\ IsSeq(s) /\ (L(s) = 0 => \A b : Ends(s, b))
  <1>1. \A s : IsBytes(s) => IsSeq(s) BY Zenon DEF IsBytes, IsSeq
  <1> QED BY <1>1 DEF IsBytes, L, Ends

LEMMA Appending == ASSUME NEW s, IsBytes(s), NEW b \in Int
                   PROVE  IsBytes(Push(s, b)) /\ L(Push(s, b)) = L(s) + 1 /\ (Ends(s, b - 1) => Ends(Push(s, b), b))
  BY DEF IsBytes, Push, L, Ends

\* t holds the n bytes of s that follow the first m.
Part(s, m, n, t) == IsBytes(t) /\ L(t) = n /\ \A b \in Int : Ends(s, b) => Ends(t, b - L(s) + m + n)

LEMMA Cutting == ASSUME NEW s, IsBytes(s), NEW m \in Nat, NEW n \in Nat, m + n <= L(s) PROVE Part(s, m, n, SubSeq(s, m + 1, m + n))
  <1> DEFINE t == SubSeq(s, m + 1, m + n)
  <1>1. IsBytes(t) BY DEF IsBytes, L
  <1>2. Len(t) = n /\ \A i \in 1..n : m + i \in 1..Len(s) /\ t[i] = s[m + i] BY DEF IsBytes, L
  <1> HIDE DEF t
  <1>3. Part(s, m, n, t) BY <1>1, <1>2 DEF Part, L, Ends
  <1> QED BY <1>3, Zenon DEF t

(* A path gives the state before and after each item of a queue.           *)

LEMMA Shifted == ASSUME NEW s PROVE \E t : \A i \in Nat : t[i] = s[i + 1]
  <1> DEFINE t == [i \in Nat |-> s[i + 1]]
  <1>1. \A i \in Nat : t[i] = s[i + 1] BY Zenon
  <1> HIDE DEF t
  <1> QED BY <1>1, Zenon

Extends(s, n, v, t) == \A i \in Nat : t[i] = IF i < n THEN s[i] ELSE v

LEMMA Continued == ASSUME NEW s, NEW n, NEW v PROVE \E t : Extends(s, n, v, t)
  <1> DEFINE t == [i \in Nat |-> IF i < n THEN s[i] ELSE v]
  <1>1. Extends(s, n, v, t) BY Zenon DEF Extends
  <1> HIDE DEF t
  <1> QED BY <1>1, Zenon

\* The frames of q carry the bytes after a, up to b.
Carries(x, f, y) == y = x + L(DataOf(f)) /\ Ends(DataOf(f), y)
ChainBy(s, q, a, b) ==
  /\ s[0] = a /\ s[Len(q)] = b /\ \A i \in 0..Len(q) : s[i] \in Int /\ s[i] <= b
  /\ \A i \in 1..Len(q) : Carries(s[i - 1], q[i], s[i])
Chain(q, a, b) == \E s : ChainBy(s, q, a, b)
NoData(q) == \A f : In(f, q) => L(DataOf(f)) = 0

LEMMA ChainOfNothing == ASSUME NEW q, IsSeq(q), NoData(q), NEW a \in Int PROVE Chain(q, a, a)
  <1>1. PICK s : Extends(q, 0, a, s) BY Continued, Zenon
  <1>2. \A i \in 1..Len(q) : L(q[i].data) = 0 BY Zenon DEF NoData, In, DataOf
  <1>3. \A i \in 1..Len(q) : Carries(a, q[i], a)
    <2>1. \A f : L(f.data) = 0 => Carries(a, f, a) BY DEF Carries, Ends, L, DataOf
    <2> QED BY <1>2, <2>1, Zenon
  <1>4. ChainBy(s, q, a, a) BY <1>1, <1>3 DEF ChainBy, Extends
  <1> QED BY <1>4, Zenon DEF Chain

LEMMA ChainPush == ASSUME NEW q, IsSeq(q), NEW a, NEW b \in Int, Chain(q, a, b), NEW f, NEW c \in Int, b <= c, Carries(b, f, c)
                   PROVE  Chain(Push(q, f), a, c)
  <1>1. PICK s : ChainBy(s, q, a, b) BY Zenon DEF Chain
  <1>2. PICK t : Extends(s, Len(q) + 1, c, t) BY Continued, Zenon
  <1>3. ChainBy(t, Push(q, f), a, c) BY <1>1, <1>2 DEF ChainBy, Push, Extends
  <1> QED BY <1>3, Zenon DEF Chain

LEMMA ChainPop == ASSUME NEW q, IsSeq(q), q # Nil, NEW a, NEW b, Chain(q, a, b)
                  PROVE  \E m \in Int : m <= b /\ Carries(a, Front(q), m) /\ Chain(Pop(q), m, b)
  <1>1. PICK s : ChainBy(s, q, a, b) BY Zenon DEF Chain
  <1>2. PICK t : \A i \in Nat : t[i] = s[i + 1] BY Shifted, Zenon
  <1>3. Len(q) > 0 BY DEF IsSeq, Nil
  <1>4. s[1] \in Int /\ s[1] <= b /\ Carries(a, Front(q), s[1]) BY <1>1, <1>3, 1 \in 1..Len(q), 1 \in 0..Len(q) DEF ChainBy, Front
  <1>5. \A i \in 1..(Len(q) - 1) : Carries(t[i - 1], q[i + 1], t[i])
    <2> TAKE i \in 1..(Len(q) - 1)
    <2>1. i + 1 \in 1..Len(q) /\ t[i] = s[i + 1] /\ t[i - 1] = s[(i + 1) - 1] BY <1>2
    <2> QED BY <1>1, <2>1, Zenon DEF ChainBy
  <1>6. s[Len(q)] = b /\ \A i \in 0..Len(q) : s[i] \in Int /\ s[i] <= b BY <1>1, Zenon DEF ChainBy
  <1>7. ChainBy(t, Pop(q), s[1], b) BY <1>2, <1>3, <1>5, <1>6 DEF ChainBy, Pop
  <1> QED BY <1>4, <1>7, Zenon DEF Chain

(* Where a channel's output stands: in which phase, after which byte, and  *)
(* where live output begins.                                               *)

Edge(x, f, y) ==
  /\ FromOf(y) = FromOf(x) /\ LastOf(y) \in Nat /\ LastOf(x) \in Nat
  /\ TypeOf(f) = "data" => Carries(LastOf(x), f, LastOf(y))
  /\ TypeOf(f) # "data" => LastOf(y) = LastOf(x)
  /\ TypeOf(f) = "resumed" => /\ OutputOf(f) = FromOf(x)
                              /\ \/ PhaseOf(x) = "to_replay" /\ PhaseOf(y) = "replay_begin" /\ Replays(f)
                                 \/ PhaseOf(x) = "to_live" /\ PhaseOf(y) = "live" /\ ~Replays(f) /\ LastOf(x) = FromOf(x)
  /\ TypeOf(f) = "replay_begin" => PhaseOf(x) = "replay_begin" /\ PhaseOf(y) = "replaying"
  /\ TypeOf(f) = "replay_end" => PhaseOf(x) = "replaying" /\ PhaseOf(y) = "live" /\ LastOf(x) = FromOf(x)
  /\ TypeOf(f) \notin {"resumed", "replay_begin", "replay_end"} => PhaseOf(x) \in {"replaying", "live"} /\ PhaseOf(y) = PhaseOf(x)
PathBy(s, q, x, y) == s[0] = x /\ s[Len(q)] = y /\ \A i \in 1..Len(q) : Edge(s[i - 1], q[i], s[i])
Path(q, x, y) == \E s : PathBy(s, q, x, y)

LEMMA PathOfNothing == ASSUME NEW x PROVE Path(Nil, x, x)
  <1>1. PathBy([i \in Nat |-> x], Nil, x, x) BY DEF PathBy, Nil
  <1> QED BY <1>1, Zenon DEF Path

LEMMA PathPush == ASSUME NEW q, IsSeq(q), NEW x, NEW y, Path(q, x, y), NEW f, NEW z, Edge(y, f, z) PROVE Path(Push(q, f), x, z)
  <1>1. PICK s : PathBy(s, q, x, y) BY Zenon DEF Path
  <1>2. PICK t : Extends(s, Len(q) + 1, z, t) BY Continued, Zenon
  <1>3. PathBy(t, Push(q, f), x, z) BY <1>1, <1>2 DEF PathBy, Push, Extends
  <1> QED BY <1>3, Zenon DEF Path

LEMMA PathPop == ASSUME NEW q, IsSeq(q), q # Nil, NEW x, NEW y, Path(q, x, y) PROVE \E m : Edge(x, Front(q), m) /\ Path(Pop(q), m, y)
  <1>1. PICK s : PathBy(s, q, x, y) BY Zenon DEF Path
  <1>2. PICK t : \A i \in Nat : t[i] = s[i + 1] BY Shifted, Zenon
  <1>3. Len(q) > 0 BY DEF IsSeq, Nil
  <1>4. Edge(x, Front(q), s[1]) /\ s[Len(q)] = y BY <1>1, <1>3, 1 \in 1..Len(q) DEF PathBy, Front
  <1>5. \A i \in 1..(Len(q) - 1) : Edge(t[i - 1], q[i + 1], t[i])
    <2> TAKE i \in 1..(Len(q) - 1)
    <2>1. i + 1 \in 1..Len(q) /\ t[i] = s[i + 1] /\ t[i - 1] = s[(i + 1) - 1] BY <1>2
    <2> QED BY <1>1, <2>1, Zenon DEF PathBy
  <1>6. PathBy(t, Pop(q), s[1], y) BY <1>2, <1>3, <1>4, <1>5 DEF PathBy, Pop
  <1> QED BY <1>4, <1>6, Zenon DEF Path

(* A reader who has seen byte a has seen byte b after the items of q.      *)

Item(x, item, y) == x \in Nat /\ y \in Nat /\ (item >= 0 => item = x + 1 /\ y = item) /\ (item < 0 /\ item # ReplayBegin => y = x)
LeadsBy(s, q, a, b) == s[0] = a /\ s[Len(q)] = b /\ \A i \in 1..Len(q) : Item(s[i - 1], q[i], s[i])
Leads(q, a, b) == \E s : LeadsBy(s, q, a, b)
Join(q, r) == q \o r
Chop(q) == SubSeq(q, 1, Len(q) - 1)

LEMMA LeadsNowhere == ASSUME NEW a PROVE Leads(Nil, a, a)
  <1>1. LeadsBy([i \in Nat |-> a], Nil, a, a) BY DEF LeadsBy, Nil
  <1> QED BY <1>1, Zenon DEF Leads

LEMMA LeadsPush == ASSUME NEW q, IsBytes(q), NEW a, NEW b, Leads(q, a, b), NEW item, NEW c, Item(b, item, c) PROVE Leads(Push(q, item), a, c)
  <1>1. PICK s : LeadsBy(s, q, a, b) BY Zenon DEF Leads
  <1>2. PICK t : Extends(s, Len(q) + 1, c, t) BY Continued, Zenon
  <1>3. LeadsBy(t, Push(q, item), a, c) BY <1>1, <1>2 DEF LeadsBy, Push, Extends
  <1> QED BY <1>3, Zenon DEF Leads

LEMMA LeadsPop == ASSUME NEW q, IsBytes(q), q # Nil, NEW a, NEW b, Leads(q, a, b) PROVE \E m : Item(a, Front(q), m) /\ Leads(Pop(q), m, b)
  <1>1. PICK s : LeadsBy(s, q, a, b) BY Zenon DEF Leads
  <1>2. PICK t : \A i \in Nat : t[i] = s[i + 1] BY Shifted, Zenon
  <1>3. Len(q) > 0 BY DEF IsBytes, Nil
  <1>4. Item(a, Front(q), s[1]) /\ s[Len(q)] = b BY <1>1, <1>3, 1 \in 1..Len(q) DEF LeadsBy, Front
  <1>5. \A i \in 1..(Len(q) - 1) : Item(t[i - 1], q[i + 1], t[i])
    <2> TAKE i \in 1..(Len(q) - 1)
    <2>1. i + 1 \in 1..Len(q) /\ t[i] = s[i + 1] /\ t[i - 1] = s[(i + 1) - 1] BY <1>2
    <2> QED BY <1>1, <2>1, Zenon DEF LeadsBy
  <1>6. LeadsBy(t, Pop(q), s[1], b) BY <1>2, <1>3, <1>4, <1>5 DEF LeadsBy, Pop
  <1> QED BY <1>4, <1>6, Zenon DEF Leads

LEMMA LeadsJoin == ASSUME NEW q, IsBytes(q), NEW a, NEW b \in Nat, Leads(q, a, b), NEW r, IsBytes(r), Ends(r, b + L(r))
                   PROVE  Leads(Join(q, r), a, b + L(r))
  <1>1. PICK s : LeadsBy(s, q, a, b) BY Zenon DEF Leads
  <1> DEFINE t == [i \in Nat |-> IF i < Len(q) THEN s[i] ELSE b + i - Len(q)]
  <1>2. \A i \in Nat : t[i] = IF i < Len(q) THEN s[i] ELSE b + i - Len(q) OBVIOUS
  <1> HIDE DEF t
  <1>3. \A i \in 1..Len(q) : Item(t[i - 1], q[i], t[i]) BY <1>1, <1>2 DEF LeadsBy
  <1>4. \A i \in (Len(q) + 1)..(Len(q) + Len(r)) : Item(t[i - 1], r[i - Len(q)], t[i])
    <2> TAKE i \in (Len(q) + 1)..(Len(q) + Len(r))
    <2>1. r[i - Len(q)] = b + i - Len(q) BY i - Len(q) \in 1..Len(r) DEF Ends, L
    <2> QED BY <1>2, <2>1 DEF Item
  <1>5. s[0] = a /\ s[Len(q)] = b BY <1>1, Zenon DEF LeadsBy
  <1>6. LeadsBy(t, Join(q, r), a, b + L(r)) BY <1>2, <1>3, <1>4, <1>5 DEF LeadsBy, Join, L
  <1> QED BY <1>6, Zenon DEF Leads

LEMMA LeadsChop == ASSUME NEW q, IsBytes(q), q # Nil, NEW a, NEW b, Leads(q, a, b) PROVE \E c \in Nat : Leads(Chop(q), a, c)
  <1>1. PICK s : LeadsBy(s, q, a, b) BY Zenon DEF Leads
  <1>2. Len(q) > 0 /\ Len(q) \in 1..Len(q) BY DEF IsBytes, Nil
  <1>3. s[Len(q) - 1] \in Nat BY <1>1, <1>2, Zenon DEF LeadsBy, Item
  <1>4. LeadsBy(s, Chop(q), a, s[Len(q) - 1]) BY <1>1, <1>2 DEF LeadsBy, Chop
  <1> QED BY <1>3, <1>4, Zenon DEF Leads

LEMMA StillBytes == /\ \A q, r : IsBytes(q) /\ IsBytes(r) => IsBytes(Join(q, r)) /\ L(Join(q, r)) = L(q) + L(r)
                    /\ \A q : IsBytes(q) /\ q # Nil => IsBytes(Pop(q)) /\ IsBytes(Chop(q)) /\ Front(q) \in Int
  BY DEF IsBytes, Join, L, Nil, Pop, Chop, Front
=============================================================================
