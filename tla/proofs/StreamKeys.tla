----------------------------- MODULE StreamKeys -----------------------------
(* Sequences of keys: in order, below a key, a prefix of another.          *)
EXTENDS StreamRuns

Sorted(s) == \A i, j \in 1..Len(s) : i < j /\ Typist(s[i]) = Typist(s[j]) => s[i] < s[j]
Below(s, d, k) == \A i \in 1..Len(s) : Typist(s[i]) = d => s[i] <= k
Prefix(s, t) == Len(s) <= Len(t) /\ \A i \in 1..Len(s) : s[i] = t[i]
\* After its first m keys, s counts up from m + by.
Maps(s, m, by) == \A i \in 1..Len(s) : i > m => s[i] = i + by

LEMMA NoKeys == Sorted(Nil) /\ Prefix(Nil, Nil) /\ \A d, k : Below(Nil, d, k) /\ Maps(Nil, d, k) BY DEF Sorted, Prefix, Below, Maps, Nil

LEMMA Rising == \A s, d : \A j, k \in Int : IsBytes(s) /\ Below(s, d, j) /\ j <= k => Below(s, d, k) BY DEF IsBytes, Below

LEMMA Shorter == \A s, t : Prefix(s, t) => /\ Sorted(t) => Sorted(s)
                                           /\ \A d, k : Below(t, d, k) => Below(s, d, k)
                                           /\ \A u : Prefix(t, u) => Prefix(s, u)
  BY DEF Prefix, Sorted, Below

LEMMA Joined == ASSUME NEW s, IsBytes(s), NEW r, IsBytes(r)
                PROVE  /\ Len(Join(s, r)) = Len(s) + Len(r) /\ Prefix(s, Join(s, r))
                       /\ \A i \in 1..(Len(s) + Len(r)) : Join(s, r)[i] = IF i <= Len(s) THEN s[i] ELSE r[i - Len(s)]
  BY DEF Join, Prefix

LEMMA Same == \A s, t : IsBytes(s) /\ IsBytes(t) /\ Len(s) = Len(t) /\ (\A i \in 1..Len(s) : s[i] = t[i]) => s = t BY DEF IsBytes

LEMMA Regrouping == ASSUME NEW s, IsBytes(s), NEW q, IsBytes(q)
                    PROVE  /\ Join(s, Nil) = s
                           /\ \A r : IsBytes(r) => Join(s, Join(q, r)) = Join(Join(s, q), r)
                           /\ q # Nil => Join(Push(s, Front(q)), Pop(q)) = Join(s, q)
  <1>1. Join(s, Nil) = s
    <2>1. Len(Join(s, Nil)) = Len(s) /\ \A i \in 1..Len(Join(s, Nil)) : Join(s, Nil)[i] = s[i] BY DEF Join, Nil
    <2> QED BY <2>1, Same, StillBytes, Empty, Zenon
  <1>2. ASSUME NEW r, IsBytes(r) PROVE Join(s, Join(q, r)) = Join(Join(s, q), r)
    <2> DEFINE x == Join(s, Join(q, r))  y == Join(Join(s, q), r)
    <2>1. Len(x) = Len(y) /\ \A i \in 1..Len(x) : x[i] = y[i] BY DEF Join
    <2>2. IsBytes(x) /\ IsBytes(y) BY <1>2, StillBytes, Zenon
    <2> QED BY <2>1, <2>2, Same, Zenon
  <1>3. ASSUME q # Nil PROVE Join(Push(s, Front(q)), Pop(q)) = Join(s, q)
    <2> DEFINE x == Join(Push(s, Front(q)), Pop(q))  y == Join(s, q)
    <2>1. Len(q) > 0 /\ q # <<>> BY <1>3 DEF IsBytes, Nil
    <2>2. Len(x) = Len(y) /\ \A i \in 1..Len(x) : x[i] = y[i] BY <2>1 DEF Join, Push, Front, Pop
    <2>3. IsBytes(x) /\ IsBytes(y) BY <1>3, StillBytes, Appending, Zenon
    <2> QED BY <2>2, <2>3, Same, Zenon
  <1> QED BY <1>1, <1>2, <1>3, Zenon

\* t is s, and then the keys of device d after a, up to b.
LEMMA Extending == ASSUME NEW s, IsBytes(s), NEW r, IsBytes(r), NEW a \in Int, NEW b \in Int, b = a + L(r), Ends(r, b), NEW d,
                          \A k \in Int : a < k /\ k <= b => Typist(k) = d, Sorted(s), Below(s, d, a)
                   PROVE  LET t == Join(s, r) IN
                          /\ Sorted(t) /\ Below(t, d, b) /\ \A o, k : o # d /\ Below(s, o, k) => Below(t, o, k)
                          /\ \A u : \A m, by \in Int : Prefix(s, u) /\ Maps(u, m, by) /\ m <= L(s) /\ a = L(s) + by /\ L(t) <= L(u) => Prefix(t, u)
  <1> DEFINE t == Join(s, r)
  <1>1. Len(t) = Len(s) + Len(r) /\ \A i \in 1..Len(t) : t[i] = IF i <= Len(s) THEN s[i] ELSE a + i - Len(s) BY DEF Join, Ends, L
  <1>2. b = a + Len(r) /\ \A i \in 1..Len(s) : s[i] \in Int BY DEF IsBytes, L
  <1> HIDE DEF t
  <1>3. \A i \in 1..Len(t) : \/ i \in 1..Len(s) /\ t[i] = s[i] /\ t[i] \in Int
                             \/ i > Len(s) /\ t[i] = a + i - Len(s) /\ Typist(t[i]) = d /\ t[i] <= b
    BY <1>1, <1>2
  <1>4. Sorted(t) BY <1>3 DEF Sorted, Below
  <1>5. Below(t, d, b) /\ \A o, k : o # d /\ Below(s, o, k) => Below(t, o, k) BY <1>2, <1>3 DEF Below
  <1>6. \A u : \A m, by \in Int : Prefix(s, u) /\ Maps(u, m, by) /\ m <= L(s) /\ a = L(s) + by /\ L(t) <= L(u) => Prefix(t, u)
    BY <1>1 DEF Prefix, Maps, L
  <1> QED BY <1>4, <1>5, <1>6, Zenon DEF t

LEMMA Keeping == ASSUME NEW u, IsBytes(u), NEW k \in Int
                 PROVE  /\ \A s : Prefix(s, u) => Prefix(s, Push(u, k))
                        /\ \A m, by \in Int : Maps(u, m, by) /\ k = L(u) + 1 + by => Maps(Push(u, k), m, by)
  BY DEF Prefix, Maps, Push, L

LEMMA Trimming == ASSUME NEW u, IsBytes(u), NEW n \in Nat, n <= L(u)
                  PROVE  LET v == SubSeq(u, 1, n) IN
                         IsBytes(v) /\ L(v) = n /\ (\A by : Maps(v, n, by)) /\ \A s : Prefix(s, u) /\ L(s) <= n => Prefix(s, v)
  BY DEF IsBytes, Prefix, Maps, L

LEMMA Prefixing == ASSUME NEW s, IsBytes(s), NEW u, IsBytes(u), Prefix(s, u) PROVE IsPrefix(s, u)
  <1> DEFINE v == SubSeq(u, 1, Len(s))
  <1>1. Len(s) <= Len(u) /\ IsBytes(v) /\ Len(s) = Len(v) /\ \A i \in 1..Len(s) : s[i] = v[i] BY DEF Prefix, IsBytes
  <1> QED BY <1>1, Same, Zenon DEF IsPrefix
=============================================================================
