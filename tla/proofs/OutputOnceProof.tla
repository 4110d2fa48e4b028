-------------------------- MODULE OutputOnceProof --------------------------
(* OutputOnce holds in Stream.tla for any number of keys, bytes and cuts,  *)
(* any window and scrollback, and with or without the second device.       *)
EXTENDS OutputInvariant, StreamHistory

HIDE DEF Follows, Viewer, Placed, Lined, Pending, Counted

LEMMA Markers == ReplayBegin = -1 /\ ReplayEnd = -2 /\ Exit = -3 BY Zenon DEF ReplayBegin, ReplayEnd, Exit

LEMMA Queueing == ASSUME NEW s, NEW r, NEW q, IsBytes(q), NEW n \in Nat, Reaches(s, r, q, n)
                  PROVE  /\ Reaches(s, r, Push(q, ReplayEnd), n) /\ Reaches(s, r, Push(q, Exit), n)
                         /\ \A m \in Nat : Reaches(s, r, Push(q, ReplayBegin), m)
                         /\ \A b : IsBytes(b) /\ Ends(b, n + L(b)) => Reaches(s, r, Join(q, b), n + L(b))
                         /\ q # Nil => \E m \in Nat : Reaches(s, r, Chop(q), m)
  <1>1. PICK a \in Nat : Shows(s, r, a) /\ Leads(q, a, n) BY Zenon DEF Reaches
  <1>2. Item(n, ReplayEnd, n) /\ Item(n, Exit, n) /\ \A m \in Nat : Item(n, ReplayBegin, m) BY Markers DEF Item
  <1>3. Leads(Push(q, ReplayEnd), a, n) /\ Leads(Push(q, Exit), a, n) /\ \A m \in Nat : Leads(Push(q, ReplayBegin), a, m) BY <1>1, <1>2, LeadsPush
  <1>4. \A b : IsBytes(b) /\ Ends(b, n + L(b)) => Leads(Join(q, b), a, n + L(b)) BY <1>1, LeadsJoin, Zenon
  <1>5. q # Nil => \E m \in Nat : Leads(Chop(q), a, m) BY <1>1, LeadsChop, Zenon
  <1> QED BY <1>1, <1>3, <1>4, <1>5, Zenon DEF Reaches

LEMMA Queued == ASSUME NEW s, NEW r, NEW q, IsBytes(q), NEW n \in Nat, Reaches(s, r, q, n), NEW next, NEW m \in Nat, NEW b,
                       \/ m = n /\ (next = q \/ next = Push(q, ReplayEnd) \/ next = Push(q, Exit))
                       \/ next = Push(q, ReplayBegin)
                       \/ m = n + L(b) /\ next = Join(q, b) /\ IsBytes(b) /\ Ends(b, n + L(b))
                PROVE  Reaches(s, r, next, m)
  <1>1. /\ Reaches(s, r, Push(q, ReplayEnd), n) /\ Reaches(s, r, Push(q, Exit), n) /\ Reaches(s, r, Push(q, ReplayBegin), m)
        /\ IsBytes(b) /\ Ends(b, n + L(b)) => Reaches(s, r, Join(q, b), n + L(b))
    BY Queueing, Zenon
  <1> QED BY <1>1, Zenon

\* A step of device d alone need only find a new n for d.
LEMMA Singly == ASSUME Counted, Output, NEW d \in D, Only(d), HostIsStill, up' = up, Puts(down, Of(using, d), down'), Of(using, d) # 0, Unshown,
                       \A n \in Nat : Follows(d, n) => \E m \in Nat : Follows(d, m)'
                PROVE  Output'
  <1>1. \A o \in D : \A n \in Nat : o # d /\ Follows(o, n) => Follows(o, n)'
    BY DEF Follows, Viewer, Placed, Lined, Pending, Counted, Only, HostIsStill, Puts, Unshown
  <1> QED BY <1>1, Zenon DEF Output

LEMMA QuitOutput == ASSUME Counted, Output, NEW d \in D, IsBytes(QueueOf(Of(device, d))), Quits(d), Unshown PROVE Output'
  <1>1. ASSUME NEW n \in Nat, Follows(d, n) PROVE \E m \in Nat : Follows(d, m)'
    <2>1. PICK m \in Nat : Viewer(d, m)' /\ (m = n \/ Replaying(Of(device, d))) BY <1>1, Queueing DEF Follows, Viewer, Quits, Lost, Unshown
    <2>2. Follows(d, m)' BY <1>1, <2>1 DEF Follows, Placed, Lined, Adrift, Quits, Lost, Idle, HostIsStill
    <2> QED BY <2>2, Zenon
  <1> QED BY <1>1, Singly, Zenon DEF Quits

\* RES-7, RES-13
LEMMA GetOutput == ASSUME Links, Output, NEW d \in D, NEW f, Gets(d, f), Unshown PROVE Output'
  <1> DEFINE c == Of(using, d)
             e == Of(device, d)
  <1>1. Counted /\ c \in Nat /\ IsSeq(Of(down, c)) /\ IsBytes(QueueOf(e)) /\ PositionOf(e) \in Nat BY Counting, Zenon DEF Links, Ground, Typed, DeviceOK
  <1>2. /\ ~Pending(c) /\ FromHost(f) /\ IsBytes(DataOf(f)) /\ L(DataOf(f)) \in Nat /\ OutputOf(f) \in Nat /\ OutputOf(host) \in Nat
        /\ (TypeOf(f) = "resumed" => OutputOf(f) <= OutputOf(host))
    BY <1>1 DEF Links, Ground, Framed, IsFrame, Resumes, Answers, Pending, Gets, Popped, Counted
  <1>3. ASSUME NEW n \in Nat, Follows(d, n) PROVE \E m \in Nat : Follows(d, m)'
    <2>1. PICK x, y : Path(Of(down, c), x, y) /\ Fits(e, n, x) /\ (attachment = c => Sees(host, y)) BY <1>2, <1>3, Zenon DEF Follows, Lined, Gets
    <2>2. PICK z : Edge(x, f, z) /\ Path(Of(down', c), z, y) BY <1>1, <2>1, PathPop, Zenon DEF Gets, Popped
    <2> DEFINE m == IF TypeOf(f) = "replay_begin" THEN LastOf(z) ELSE IF TypeOf(f) = "data" THEN n + L(DataOf(f)) ELSE n
    <2>3. Placed(e, n) /\ Viewer(d, n) /\ GotOutput(e, f, Of(device', d)) /\ UNCHANGED host BY <1>3, Zenon DEF Follows, Gets, Received, HostIsStill
    <2>4. m \in Nat /\ Fits(Of(device', d), m, z) /\ Placed(Of(device, d), m)' /\ (TypeOf(f) = "data" => Ends(DataOf(f), n + L(DataOf(f))))
      BY <1>1, <1>2, <2>1, <2>2, <2>3 DEF Placed, GotOutput, Fits, Edge, Carries, Adrift, FromHost, SameOutput, SamePlace
    <2>5. Viewer(d, m)'
      <3> DEFINE q == QueueOf(e)
                 next == QueueOf(Of(device', d))
      <3>1. \/ m = n /\ (next = q \/ next = Push(q, ReplayEnd) \/ next = Push(q, Exit))
            \/ next = Push(q, ReplayBegin)
            \/ m = n + L(DataOf(f)) /\ next = Join(q, DataOf(f)) /\ TypeOf(f) = "data"
        BY <1>2, <2>3 DEF GotOutput, FromHost, SameOutput
      <3> HIDE DEF m
      <3>2. Reaches(history.shown[d], d \in history.replayed, q, n) /\ IsBytes(q) BY <1>1, <2>3, Zenon DEF Viewer
      <3>3. IsBytes(DataOf(f)) /\ m \in Nat /\ (TypeOf(f) = "data" => Ends(DataOf(f), n + L(DataOf(f)))) BY <1>2, <2>4, Zenon
      <3>4. Reaches(history.shown[d], d \in history.replayed, next, m)
        <4> DEFINE s == history.shown[d]
                   r == d \in history.replayed
                   b == DataOf(f)
        <4>1. /\ Reaches(s, r, q, n) /\ IsBytes(q) /\ m \in Nat
              /\ \/ m = n /\ (next = q \/ next = Push(q, ReplayEnd) \/ next = Push(q, Exit))
                 \/ next = Push(q, ReplayBegin)
                 \/ m = n + L(b) /\ next = Join(q, b) /\ IsBytes(b) /\ Ends(b, n + L(b))
          BY <3>1, <3>2, <3>3, Zenon
        <4> HIDE DEF s, r, b, q, next
        <4>2. Reaches(s, r, next, m) BY <4>1, Queued, Zenon
        <4> QED BY <4>2, Zenon DEF s, r
      <3>5. Reaches(history'.shown[d], d \in history'.replayed, next, m) BY <3>4 DEF Unshown
      <3> QED BY <3>5, Zenon DEF Viewer, m
    <2> HIDE DEF m
    <2>6. Lined(d, m)' BY <2>1, <2>2, <2>4, Zenon DEF Lined, Gets, HostIsStill
    <2> QED BY <2>4, <2>5, <2>6, Zenon DEF Follows
  <1> QED BY <1>1, <1>3, Singly, Zenon DEF Gets

LEMMA Showing == ASSUME NEW s, NEW r, NEW q, IsBytes(q), q # Nil, NEW n, Reaches(s, r, q, n), NEW s2, NEW r2,
                        s2 = IF Front(q) = ReplayBegin THEN Nil ELSE IF Front(q) >= 0 THEN Push(s, Front(q)) ELSE s,
                        r2 <=> r \/ Front(q) = ReplayBegin
                 PROVE  Reaches(s2, r2, Pop(q), n)
  <1>1. PICK a \in Nat : Shows(s, r, a) /\ Leads(q, a, n) BY Zenon DEF Reaches
  <1>2. PICK m : Item(a, Front(q), m) /\ Leads(Pop(q), m, n) BY <1>1, LeadsPop, Zenon
  <1>3. Front(q) \in Int /\ L(s) \in Nat /\ \A b : Ends(Nil, b) BY <1>1, StillBytes, Lengths, Empty, Zenon DEF Shows
  <1>4. m \in Nat /\ Shows(s2, r2, m)
    <2>1. /\ IsBytes(Push(s, Front(q))) /\ L(Push(s, Front(q))) = L(s) + 1
          /\ Ends(s, Front(q) - 1) => Ends(Push(s, Front(q)), Front(q))
      BY <1>1, <1>3, Appending, Zenon DEF Shows
    <2>2. Shows(s, r, a) /\ Item(a, Front(q), m) /\ IsBytes(Nil) /\ L(Nil) = 0 BY <1>1, <1>2, Empty, Zenon
    <2>3. CASE Front(q) = ReplayBegin
      <3>1. s2 = Nil /\ r2 BY <2>3, Zenon
      <3> QED BY <3>1, <2>2, <1>3 DEF Shows, Item
    <2>4. CASE Front(q) # ReplayBegin /\ Front(q) >= 0
      <3>1. s2 = Push(s, Front(q)) /\ (r2 <=> r) BY <2>4, Zenon
      <3>2. m \in Nat /\ m = Front(q) /\ a = Front(q) - 1 /\ L(s) + 1 <= m /\ (~r => m = L(s) + 1) BY <1>3, <2>2, <2>4 DEF Shows, Item
      <3> QED BY <3>1, <3>2, <2>1, <2>2, Zenon DEF Shows
    <2>5. CASE Front(q) # ReplayBegin /\ ~(Front(q) >= 0)
      <3>1. s2 = s /\ (r2 <=> r) BY <2>5, Zenon
      <3>2. m = a BY <1>3, <2>2, <2>5 DEF Item
      <3> QED BY <3>1, <3>2, <2>2, Zenon DEF Shows
    <2> QED BY <2>3, <2>4, <2>5, Zenon
  <1> QED BY <1>2, <1>4, Zenon DEF Reaches

Strong == Links /\ Recorded /\ Output

LEMMA Implying == Output => OutputOnce
  <1> SUFFICES ASSUME Output, NEW d \in Devices, NEW i \in 1..Len(history.shown[d])
               PROVE  /\ history.shown[d][i] > 0
                      /\ history.shown[d][i] = i + (IF d \in history.replayed THEN history.shown[d][1] - 1 ELSE 0)
    BY Zenon DEF OutputOnce
  <1> DEFINE s == history.shown[d]
             replayed == history.replayed
  <1>1. d \in D BY DEF Devices, D
  <1>2. \E n : Viewer(d, n) BY <1>1, Zenon DEF Output, Follows
  <1>3. PICK a \in Nat : Shows(s, d \in replayed, a) BY <1>2, Zenon DEF Viewer, Reaches
  <1>4. Ends(s, a) /\ Len(s) <= a /\ (d \notin replayed => a = Len(s)) /\ i \in 1..Len(s) BY <1>3, Zenon DEF Shows, L
  <1>5. 1 \in 1..Len(s) BY <1>4
  <1>6. s[i] = a - Len(s) + i /\ s[1] = a - Len(s) + 1 BY <1>4, <1>5, Zenon DEF Ends
  <1> DEFINE len == Len(s)
  <1>7. len \in Nat /\ i \in Nat /\ i > 0 BY <1>4
  <1>8. len <= a /\ (d \notin replayed => a = len) /\ s[i] = a - len + i /\ s[1] = a - len + 1 BY <1>4, <1>6, Zenon
  <1> HIDE DEF len
  <1>10. len <= a BY <1>8, Zenon
  <1>9. a - len + i > 0 /\ a - len + i = i + ((a - len + 1) - 1) /\ (a = len => a - len + i = i + 0) BY <1>7, <1>10
  <1> QED BY <1>8, <1>9, Zenon

LEMMA Initially == Init => Strong
  <1> HAVE Init
  <1>1. Links /\ Begins /\ Recorded BY LinksAtFirst, AtFirst, Zenon
  <1>2. \A r : Shows(Nil, r, 0) /\ Leads(Nil, 0, 0) BY Empty, Lengths, LeadsNowhere DEF Shows
  <1>3. \A d \in D : Viewer(d, 0) BY <1>1, <1>2, AtFirst DEF Viewer, Reaches, Begins, D
  <1>4. PICK y : Sees(host, y) /\ Path(Nil, y, y) BY Seeing, PathOfNothing, Zenon
  <1>5. PhaseOf(y) = "to_live" BY <1>1, <1>4 DEF Sees, Phase, Begins, Links, Ground, Typed, HostOK, HostNumbers, Holds
  <1>6. \A d \in D : Follows(d, 0) BY <1>1, <1>3, <1>4, <1>5 DEF Follows, Placed, Lined, Fits, Adrift, Idle, Begins, D
  <1> QED BY <1>1, <1>6, 0 \in Nat, Zenon DEF Strong, Output

LEMMA Lasting == ASSUME Strong, [Next]_<<vars, step>>, ~refused' PROVE Strong'
  <1>1. Links /\ Links' /\ Ground /\ Resumes /\ Output /\ Recorded BY LinksLast, Zenon DEF Strong, Links
  <1>2. Ground' => Counted' BY Counting, PTL
  <1>3. Counted /\ Counted' /\ IsSeq(Of(down, attachment)) /\ \A d \in D : IsBytes(QueueOf(Of(device, d)))
    BY <1>1, <1>2, Counting, Zenon DEF Links, Ground, Typed, DeviceOK
  <1> SUFFICES Recorded' /\ Output' BY <1>1, Zenon DEF Strong
  <1> USE <1>1, <1>3
  <1>4. ASSUME NEW d \in D, Take(d) PROVE Recorded' /\ Output'
    <2>1. Alone(d) /\ Took(Of(device, d), Of(device', d)) /\ QueueOf(Of(device, d)) # Nil BY <1>4, TakeEffect, Zenon
    <2>2. d \in {1, 2} BY Zenon DEF D
    <2>3. \A n \in Nat : Viewer(d, n) => Viewer(d, n)'
      <3> DEFINE q == QueueOf(Of(device, d))
      <3>1. /\ history'.shown[d] = IF Front(q) = ReplayBegin THEN Nil ELSE IF Front(q) >= 0 THEN Push(history.shown[d], Front(q)) ELSE history.shown[d]
            /\ history'.replayed = IF Front(q) = ReplayBegin THEN history.replayed \cup {d} ELSE history.replayed
        BY <1>4, <2>2, Taken, Zenon DEF Of, QueueOf
      <3>2. d \in history'.replayed <=> d \in history.replayed \/ Front(q) = ReplayBegin BY <3>1, Zenon
      <3>3. IsBytes(q) /\ q # Nil /\ QueueOf(Of(device', d)) = Pop(q) BY <2>1, Zenon DEF Took
      <3> DEFINE s == history.shown[d]
                 r == d \in history.replayed
                 s2 == history'.shown[d]
                 r2 == d \in history'.replayed
      <3>4. /\ s2 = IF Front(q) = ReplayBegin THEN Nil ELSE IF Front(q) >= 0 THEN Push(s, Front(q)) ELSE s
            /\ (r2 <=> r \/ Front(q) = ReplayBegin) /\ IsBytes(q) /\ q # Nil
        BY <3>1, <3>2, <3>3, Zenon
      <3> TAKE n \in Nat
      <3>5. Reaches(s, r, q, n) => Reaches(s2, r2, Pop(q), n)
        <4> HIDE DEF s, r, s2, r2, q
        <4> QED BY <3>4, Showing
      <3> QED BY <3>3, <3>5, Zenon DEF Viewer
    <2>4. \A o \in D : \A n \in Nat : o # d /\ Viewer(o, n) => Viewer(o, n)' BY <1>4, <2>1, <2>2, Taken DEF Viewer, Alone, Only, D
    <2> QED BY <1>4, <2>1, <2>2, <2>3, <2>4, Taken, AloneOutput, Zenon DEF Took
  <1>5. CASE ~\E d \in D : Take(d)
    <2>1. Recorded' /\ Unshown BY <1>5, Cases, Untouched, Struck, Chosen, Read, Zenon DEF Acts, Unwritten, ScreensAreStill, Unshown, D
    <2>2. ASSUME NEW d \in D, Type(d) \/ Wait(d) \/ Choose(d, TRUE) \/ Choose(d, FALSE) PROVE Output'
      <3>1. Alone(d) /\ SameOutput(Of(device, d), Of(device', d)) BY <2>2, TypeEffect, WaitEffect, DiscardEffect, Zenon DEF Wrote, Stays, Discarded
      <3>2. \A o \in D : \A n \in Nat : Viewer(o, n) => Viewer(o, n)' BY <2>1, <3>1 DEF Viewer, Unshown, Alone, Only, SameOutput
      <3> QED BY <3>1, <3>2, AloneOutput, Zenon DEF SameOutput
    <2>3. \A d \in D : Connect(d) \/ DeviceLoses(d) \/ DeviceReceives(d) \/ (\E late : DeviceSends(d, late)) => Output'
      BY <2>1, ConnectEffect, LoseEffect, ReceiveEffect, SendEffect, DialOutput, QuitOutput, GetOutput, EmitOutput
    <2> QED BY <1>5, <2>1, <2>2, <2>3, Cases, ArriveEffect, SayEffect, LeaveEffect, IdleEffect, AttachOutput, HearOutput, SayOutput, RestOutput, Zenon DEF Acts
  <1> QED BY <1>4, <1>5, Zenon

THEOREM Safety == Spec => []OutputOnce
  <1> DEFINE Inv == OutputOnce /\ (~refused => Strong)
  <1>1. Init => Inv BY Initially, Implying, Zenon DEF Strong
  <1>2. Output' => OutputOnce' BY Implying, PTL
  <1>3. Inv /\ [Next]_<<vars, step>> => Inv'
    <2>1. refused /\ OutputOnce /\ [Next]_<<vars, step>> => refused' /\ OutputOnce' BY Zenon DEF Next, vars, OutputOnce
    <2>2. ASSUME Strong, OutputOnce, ~refused, [Next]_<<vars, step>>, refused' PROVE OutputOnce'
      <3>1. ScreensAreStill BY <2>2, Refusals, Untouched, Zenon DEF Strong, Unwritten
      <3> QED BY <2>2, <3>1, Zenon DEF ScreensAreStill, OutputOnce
    <2> QED BY <1>2, <2>1, <2>2, Lasting, Zenon DEF Strong
  <1> QED BY <1>1, <1>3, PTL DEF Spec
=============================================================================
