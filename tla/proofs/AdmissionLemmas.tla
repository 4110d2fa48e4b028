-------------------------- MODULE AdmissionLemmas --------------------------
(* What the functions of Admission.tla keep true of one host's record, for *)
(* any token whatever. Nothing is asked of the clock or the leeway.        *)
EXTENDS Admission, Provers

ASSUME Defended == Without = {}

Fields == {"id", "clock", "leeway", "spent", "floor", "bound", "ptys", "ended"}
Shaped(h) == Fields \subseteq DOMAIN h

\* The host knows that t may have been used: by its jti, or else by the floor.
Used(h, t) == (\E s \in h.spent : s.jti = t.jti /\ s.exp = t.exp) \/ t.exp <= h.floor

Binds(h, t) == \E b \in h.bound : b.osu = t.osu /\ b.sub = t.sub

\* This much of finiteness lets Max mean what it says, and needs no induction.
Topped(S) == \A T \in SUBSET S : \A z \in T : \E x \in T : \A y \in T : y <= x

Ledger(h) ==
  \E S \in SUBSET Int : Topped(S) /\ h.floor \in S /\ \A s \in h.spent : s.exp \in S

Accounts(h) ==
  /\ \A a, b \in h.bound : a.osu = b.osu => a.sub = b.sub
  /\ \A p \in h.ptys : Binds(h, p)
  /\ \A p, q \in h.ptys : p.sid = q.sid => p = q

Sound(h) == Shaped(h) /\ Ledger(h) /\ Accounts(h)

\* The record g may follow h: it is sound, and has lost no use and no binding.
Follows(h, g) ==
  /\ Sound(g) /\ g.id = h.id
  /\ \A t : t.exp \in Int /\ Used(h, t) => Used(g, t)
  /\ \A t : Binds(h, t) => Binds(g, t)

LEMMA ToppedGrows == ASSUME NEW S \in SUBSET Int, Topped(S), NEW n \in Int PROVE Topped(S \cup {n})
  <1> SUFFICES ASSUME NEW T \in SUBSET (S \cup {n}), NEW z \in T PROVE \E x \in T : \A y \in T : y <= x
    BY Zenon DEF Topped
  <1>1. CASE \A y \in T : y = n BY <1>1
  <1>2. CASE \E y \in T : y # n
    <2>1. T \ {n} \in SUBSET S /\ \E y \in T \ {n} : TRUE BY <1>2
    <2>2. PICK m \in T \ {n} : \A y \in T \ {n} : y <= m BY <2>1, Zenon DEF Topped
    <2> QED BY <2>2, n \in T /\ m <= n => \A y \in T : y <= n
  <1> QED BY <1>1, <1>2

LEMMA NewHostIsSound == ASSUME NEW id, NEW leeway PROVE Sound(NewHost(id, leeway)) /\ NewHost(id, leeway).id = id
  <1>1. Topped({0}) /\ {0} \in SUBSET Int BY DEF Topped
  <1>2. NewHost(id, leeway).floor \in {0} /\ NewHost(id, leeway).spent = {} BY DEF NewHost
  <1>3. Ledger(NewHost(id, leeway)) BY <1>1, <1>2, Zenon DEF Ledger
  <1> QED BY <1>3 DEF NewHost, Sound, Shaped, Fields, Accounts

LEMMA Unmoved == ASSUME NEW h, NEW g, Sound(h), Shaped(g), Accounts(g), g.id = h.id, g.spent = h.spent, g.floor = h.floor,
                        \A t : Binds(h, t) => Binds(g, t)
                 PROVE  Follows(h, g)
  BY Zenon DEF Follows, Sound, Ledger, Used

\* ADM-15, ADM-17
LEMMA Forgetting == ASSUME NEW h, Sound(h) PROVE Follows(h, AfterForget(h))
  <1> DEFINE old == {s \in h.spent : h.clock >= s.exp + (IF On("leeway") THEN h.leeway ELSE 0)}
             T == {h.floor} \cup {s.exp : s \in old}
             g == AfterForget(h)
  <1>1. PICK S \in SUBSET Int : Topped(S) /\ h.floor \in S /\ \A s \in h.spent : s.exp \in S BY Zenon DEF Sound, Ledger
  <1>2. g.spent = h.spent \ old /\ g.floor = Max(T) /\ g.id = h.id /\ g.bound = h.bound /\ g.ptys = h.ptys /\ DOMAIN g = DOMAIN h
    BY Zenon DEF AfterForget, Sound, Shaped, Fields
  <1>3. old \subseteq h.spent BY Zenon
  <1> HIDE DEF old, g
  <1>4. T \in SUBSET S /\ h.floor \in T /\ \A s \in old : s.exp \in T BY <1>1, <1>3, Zenon
  <1> HIDE DEF T
  <1>5. Max(T) \in T /\ \A y \in T : y <= Max(T) BY <1>1, <1>4, Zenon DEF Topped, Max
  <1>6. Ledger(g) BY <1>1, <1>2, <1>4, <1>5, Zenon DEF Ledger
  <1>7. \A t : t.exp \in Int /\ Used(h, t) => Used(g, t)
    <2>1. h.floor \in Int /\ g.floor \in Int /\ h.floor <= g.floor /\ \A s \in h.spent : s \in g.spent \/ s.exp <= g.floor
      BY <1>1, <1>2, <1>4, <1>5, Zenon
    <2> QED BY <2>1 DEF Used
  <1>8. Shaped(g) /\ Accounts(g) /\ \A t : Binds(h, t) => Binds(g, t) BY <1>2, Zenon DEF Sound, Shaped, Accounts, Binds
  <1> QED BY <1>2, <1>6, <1>7, <1>8, Zenon DEF Follows, Sound, g

\* ADM-4
LEMMA Presenting == ASSUME NEW h, Sound(h), NEW t, t.exp \in Int, NEW check
                    PROVE  Follows(h, AfterPresent(h, t, check)) /\ (check = 0 => Used(AfterPresent(h, t, check), t))
  <1> DEFINE entry == [jti |-> t.jti, exp |-> t.exp]
             g == [h EXCEPT !.spent = @ \cup {entry}]
  <1>1. AfterPresent(h, t, check) = IF check \in 1..4 THEN h ELSE AfterForget(g) BY Zenon DEF AfterPresent
  <1>0. entry.jti = t.jti /\ entry.exp = t.exp OBVIOUS
  <1>2. /\ g.spent = h.spent \cup {entry}
        /\ g.floor = h.floor /\ g.id = h.id /\ g.bound = h.bound /\ g.ptys = h.ptys /\ DOMAIN g = DOMAIN h
    BY Zenon DEF Sound, Shaped, Fields
  <1> HIDE DEF g, entry
  <1>3. PICK S \in SUBSET Int : Topped(S) /\ h.floor \in S /\ \A s \in h.spent : s.exp \in S BY Zenon DEF Sound, Ledger
  <1>4. Topped(S \cup {t.exp}) /\ S \cup {t.exp} \in SUBSET Int BY <1>3, ToppedGrows, Zenon
  <1>5. Ledger(g)
    <2>1. g.floor \in S \cup {t.exp} /\ \A s \in g.spent : s.exp \in S \cup {t.exp} BY <1>0, <1>2, <1>3
    <2> QED BY <1>4, <2>1, Zenon DEF Ledger
  <1>6. Used(g, t) /\ \A u : Used(h, u) => Used(g, u) BY <1>2, <1>0 DEF Used
  <1>7. Sound(g) /\ \A u : Binds(h, u) => Binds(g, u) BY <1>2, <1>5, Zenon DEF Sound, Shaped, Accounts, Binds
  <1>8. Follows(g, AfterForget(g)) /\ g.id = h.id BY <1>2, <1>7, Forgetting, Zenon
  <1> QED BY <1>1, <1>6, <1>7, <1>8 DEF Follows

\* ADM-2, ADM-4, ADM-17
LEMMA UsedIsRefused == ASSUME NEW h, NEW sid, NEW t, NEW e, Failed(h, sid, t, e) = 0 PROVE ~Used(h, t) /\ t.aud = h.id
  <1>1. Genuine(h, sid, t) /\ ~Expired(h, t) /\ ~Spent(h, t) BY DEF Failed
  <1> QED BY <1>1, Defended DEF Genuine, Expired, Spent, Used, On

\* ADM-20
LEMMA Rechecked == ASSUME NEW h, NEW t, FailedAtStart(h, t) = 0 PROVE FitsSession(h, t) /\ FitsBinding(h, t)
  BY Defended DEF FailedAtStart, On

\* ADM-9
LEMMA OnlyItsPerson == ASSUME NEW h, NEW t, FitsBinding(h, t) PROVE \A b \in h.bound : b.osu = t.osu => b.sub = t.sub
  BY Defended DEF FitsBinding, On

\* ADM-6, ADM-21
LEMMA Starting == ASSUME NEW h, Sound(h), NEW t, t.att \in {"open", "attach"}, FailedAtStart(h, t) = 0
                  PROVE  Follows(h, AfterStart(h, t)) /\ Binds(AfterStart(h, t), t)
  <1>1. FitsSession(h, t) /\ \A b \in h.bound : b.osu = t.osu => b.sub = t.sub BY Rechecked, OnlyItsPerson, Zenon
  <1>2. CASE t.att = "attach"
    <2>1. AfterStart(h, t) = h BY <1>2, Zenon DEF AfterStart
    <2>2. Binds(h, t) BY <1>1, <1>2 DEF FitsSession, PtysOf, Sound, Accounts, Binds
    <2> QED BY <2>1, <2>2, Zenon DEF Follows
  <1>3. CASE t.att = "open"
    <2> DEFINE g == AfterStart(h, t)
    <2>1. /\ g.ptys = h.ptys \cup {t} /\ g.bound = h.bound \cup {[osu |-> t.osu, sub |-> t.sub]}
          /\ g.id = h.id /\ g.spent = h.spent /\ g.floor = h.floor /\ DOMAIN g = DOMAIN h
      BY <1>3, Zenon DEF AfterStart, Sound, Shaped, Fields
    <2> HIDE DEF g
    <2>2. Binds(g, t) /\ \A u : Binds(h, u) => Binds(g, u) BY <2>1, Zenon DEF Binds
    <2>3. \A p \in h.ptys : p.sid # t.sid BY <1>1, <1>3, Zenon DEF FitsSession, PtysOf
    <2>4. Accounts(g) BY <1>1, <2>1, <2>2, <2>3 DEF Sound, Accounts
    <2>5. Shaped(g) BY <2>1, Zenon DEF Sound, Shaped
    <2> QED BY <2>1, <2>2, <2>4, <2>5, Unmoved, Zenon DEF g
  <1> QED BY <1>2, <1>3, Zenon

Spares(h, g) == DOMAIN g = DOMAIN h /\ g.id = h.id /\ g.spent = h.spent /\ g.floor = h.floor /\ g.bound = h.bound /\ g.ptys \subseteq h.ptys

LEMMA Sparing == ASSUME NEW h, Sound(h), NEW g, Spares(h, g) PROVE Follows(h, g)
  <1> USE DEF Spares
  <1>1. Shaped(g) /\ Accounts(g) /\ \A t : Binds(h, t) => Binds(g, t) BY Zenon DEF Sound, Shaped, Accounts, Binds
  <1> QED BY <1>1, Unmoved, Zenon

LEMMA Ending == ASSUME NEW h, Sound(h), NEW sid PROVE Follows(h, AfterEnd(h, sid))
  <1>1. Spares(h, AfterEnd(h, sid)) BY Zenon DEF Spares, AfterEnd, Sound, Shaped, Fields
  <1> QED BY <1>1, Sparing, Zenon

\* ADM-16
LEMMA Restarting == ASSUME NEW h, Sound(h) PROVE Follows(h, AfterRestart(h))
  <1>1. On("restart") BY Defended DEF On
  <1>2. Spares(h, AfterRestart(h)) BY <1>1, Zenon DEF Spares, AfterRestart, Sound, Shaped, Fields
  <1> QED BY <1>2, Sparing, Zenon

LEMMA Timing == ASSUME NEW h, Sound(h), NEW n
                PROVE  Follows(h, [h EXCEPT !.clock = n]) /\ Follows(h, [h EXCEPT !.leeway = n])
  <1>1. Spares(h, [h EXCEPT !.clock = n]) /\ Spares(h, [h EXCEPT !.leeway = n]) BY Zenon DEF Spares, Sound, Shaped, Fields
  <1> QED BY <1>1, Sparing, Zenon
=============================================================================
