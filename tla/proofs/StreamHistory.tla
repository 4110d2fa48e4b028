--------------------------- MODULE StreamHistory ---------------------------
(* What each action of Stream.tla does to the history, which only the      *)
(* properties read.                                                        *)
EXTENDS StreamRuns

Recorded == /\ {"meant", "kept", "typed", "shown", "replayed"} \subseteq DOMAIN history
            /\ \A d \in {1, 2} : d \in DOMAIN history.meant /\ d \in DOMAIN history.shown /\ IsSeq(history.meant[d])

SameCounts == \A o \in {1, 2} : L(history'.meant[o]) = L(history.meant[o])
KeysAreStill == SameCounts /\ history'.kept = history.kept /\ history'.typed = history.typed
ScreensAreStill == history'.shown = history.shown /\ history'.replayed = history.replayed

LEMMA AtFirst == Init => /\ Recorded /\ history.kept = Nil /\ history.typed = Nil /\ history.replayed = {}
                         /\ \A d \in {1, 2} : history.meant[d] = Nil /\ history.shown[d] = Nil
  <1>1. Init => history = [meant |-> <<Nil, Nil>>, kept |-> Nil, late |-> {}, typed |-> Nil, strayed |-> FALSE, unasked |-> FALSE,
                           shown |-> <<Nil, Nil>>, replayed |-> {}, expired |-> FALSE, exit |-> FALSE]
    BY Zenon DEF Init, Nil
  <1> QED BY <1>1, Empty DEF Recorded

Unwritten == \/ \E d : Wait(d) \/ Connect(d) \/ DeviceLoses(d) \/ DeviceReceives(d) \/ \E late : DeviceSends(d, late)
             \/ (\E c : HostReceives(c)) \/ (\E late : HostSends(late)) \/ HostLoses \/ Expire \/ PrintsByte \/ Exits
             \/ UNCHANGED <<vars, step>>

LEMMA Untouched == ASSUME Recorded, Unwritten PROVE Recorded' /\ KeysAreStill /\ ScreensAreStill
  <1> DEFINE Aside == \/ UNCHANGED history
                      \/ \E x : \/ history' = [history EXCEPT !.late = x] \/ history' = [history EXCEPT !.unasked = x]
                                \/ history' = [history EXCEPT !.exit = x] \/ history' = [history EXCEPT !.expired = x]
  <1>1. Aside
    BY Zenon DEF Unwritten, Wait, Connect, DeviceLoses, DeviceReceives, DeviceSends, HostReceives, HostSends, HostLoses, Expire, PrintsByte, Exits, vars
  <1>2. DOMAIN history' = DOMAIN history /\ history'.meant = history.meant /\ history'.kept = history.kept /\ history'.typed = history.typed
        /\ ScreensAreStill
    BY <1>1, Zenon DEF Recorded, ScreensAreStill
  <1> QED BY <1>2, Zenon DEF Recorded, KeysAreStill, SameCounts, ScreensAreStill

LEMMA Struck == ASSUME Recorded, NEW d \in {1, 2}, Type(d)
                PROVE  /\ Recorded' /\ ScreensAreStill /\ history'.typed = history.typed /\ (d = 1 => L(history.meant[1]) < Keys)
                       /\ \A o \in {1, 2} : L(history'.meant[o]) = L(history.meant[o]) + (IF o = d THEN 1 ELSE 0)
                       /\ history'.kept = IF d = 1 THEN Push(history.kept, First(d) + L(history.meant[d]) + 1) ELSE history.kept
  <1> DEFINE m == Push(history.meant[d], device[d].turn)
             k == IF d = 1 THEN Push(history.kept, First(d) + L(history.meant[d]) + 1) ELSE history.kept
  <1>1. history' = [history EXCEPT !.meant[d] = m, !.kept = k] /\ (d = 1 => L(history.meant[1]) < Keys) BY Zenon DEF Type, Push, L, Recorded
  <1>2. IsSeq(m) BY Pushing, Zenon DEF Recorded
  <1>3. L(m) = L(history.meant[d]) + 1 /\ \A o \in {1, 2} : L(history.meant[o]) \in Nat BY DEF L, Push
  <1>4. k = IF d = 1 THEN Push(history.kept, First(d) + L(history.meant[d]) + 1) ELSE history.kept BY Zenon
  <1> HIDE DEF m, k
  <1> QED BY <1>1, <1>2, <1>3, <1>4 DEF Recorded, ScreensAreStill

LEMMA Chosen == ASSUME Recorded, NEW d \in {1, 2}, NEW send, Choose(d, send)
                PROVE  /\ Recorded' /\ ScreensAreStill /\ SameCounts /\ history'.typed = history.typed
                       /\ history'.kept = IF send \/ d # 1 THEN history.kept ELSE SubSeq(history.kept, 1, L(history.kept) - L(device[d].bytes))
  <1> DEFINE m == [n \in DOMAIN history.meant[d] |-> IF First(d) + n \in Range(device[d].bytes) THEN device[d].turn ELSE history.meant[d][n]]
             k == IF send \/ d # 1 THEN history.kept ELSE SubSeq(history.kept, 1, L(history.kept) - L(device[d].bytes))
             x == history.late \ Range(device[d].bytes)
  <1>1. history' = [history EXCEPT !.late = x, !.meant[d] = m, !.kept = k] BY Zenon DEF Choose, L, Recorded
  <1>2. PICK S : history.meant[d] \in Seq(S) BY Zenon DEF Recorded, IsSeq
  <1>3. m \in Seq(S \cup {device[d].turn}) /\ L(m) = L(history.meant[d]) BY <1>2 DEF L
  <1> HIDE DEF m, k, x
  <1>4. IsSeq(m) /\ L(m) = L(history.meant[d]) BY <1>3, Zenon DEF IsSeq
  <1>5. Recorded' /\ ScreensAreStill /\ SameCounts /\ history'.typed = history.typed /\ history'.kept = k
    BY <1>1, <1>4 DEF Recorded, ScreensAreStill, SameCounts
  <1> QED BY <1>5, Zenon DEF k

LEMMA Taken == ASSUME Recorded, NEW d \in {1, 2}, Take(d)
               PROVE  LET item == Front(device[d].queue) IN
                      /\ Recorded' /\ KeysAreStill /\ \A o \in {1, 2} : o # d => history'.shown[o] = history.shown[o]
                      /\ history'.shown[d] = IF item = ReplayBegin THEN Nil ELSE IF item >= 0 THEN Push(history.shown[d], item) ELSE history.shown[d]
                      /\ history'.replayed = IF item = ReplayBegin THEN history.replayed \cup {d} ELSE history.replayed
  <1> DEFINE item == Front(device[d].queue)
             s == IF item = ReplayBegin THEN Nil ELSE IF item >= 0 THEN Push(history.shown[d], item) ELSE history.shown[d]
             r == IF item = ReplayBegin THEN history.replayed \cup {d} ELSE history.replayed
  <1>1. history' = [history EXCEPT !.shown[d] = s, !.replayed = r] BY Zenon DEF Take, Front, Nil, Push, Recorded
  <1> HIDE DEF s, r
  <1>2. /\ Recorded' /\ KeysAreStill /\ \A o \in {1, 2} : o # d => history'.shown[o] = history.shown[o]
        /\ history'.shown[d] = s /\ history'.replayed = r
    BY <1>1 DEF Recorded, KeysAreStill, SameCounts
  <1> QED BY <1>2, Zenon DEF s, r

LEMMA Read == ASSUME Recorded, Reads
              PROVE  /\ Recorded' /\ ScreensAreStill /\ SameCounts /\ history'.kept = history.kept
                     /\ queued # Nil /\ queued' = Pop(queued) /\ history'.typed = Push(history.typed, Front(queued))
  <1>1. PICK x : history' = [history EXCEPT !.typed = Push(history.typed, Front(queued)), !.strayed = x] BY Zenon DEF Reads, Push, Front
  <1>2. queued # Nil /\ queued' = Pop(queued) BY Zenon DEF Reads, Nil, Pop
  <1> QED BY <1>1, <1>2 DEF Recorded, ScreensAreStill, SameCounts

LEMMA Refusals == ASSUME ~refused, [Next]_<<vars, step>>, refused' PROVE (\E d : DeviceReceives(d)) \/ \E c : HostReceives(c)
  <1>1. \A d, b : Take(d) \/ Type(d) \/ Wait(d) \/ Connect(d) \/ DeviceLoses(d) \/ DeviceSends(d, b) \/ Choose(d, b) => UNCHANGED refused
    <2> TAKE d, b
    <2>1. Take(d) \/ Type(d) => UNCHANGED refused BY Zenon DEF Take, Type
    <2>2. Wait(d) \/ Connect(d) => UNCHANGED refused BY Zenon DEF Wait, Connect
    <2>3. DeviceLoses(d) \/ DeviceSends(d, b) => UNCHANGED refused BY Zenon DEF DeviceLoses, DeviceSends
    <2>4. Choose(d, b) => UNCHANGED refused BY Zenon DEF Choose
    <2> QED BY <2>1, <2>2, <2>3, <2>4, Zenon
  <1>2. \A b : HostSends(b) \/ HostLoses \/ Expire \/ Reads \/ PrintsByte \/ Exits \/ UNCHANGED <<vars, step>> => UNCHANGED refused
    BY Zenon DEF HostSends, HostLoses, Expire, Reads, PrintsByte, Exits, vars
  <1>3. ~UNCHANGED refused BY Zenon
  <1> QED BY <1>1, <1>2, <1>3, Zenon DEF Next, Progress
=============================================================================
