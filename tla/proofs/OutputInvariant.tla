-------------------------- MODULE OutputInvariant --------------------------
(* Why a byte is shown once. The terminal, the device's queue and the      *)
(* frames on the way each go on where the one before them ends, and the    *)
(* last of those frames ends where the host's channel stands.              *)
EXTENDS StreamLinks

\* The terminal of device d shows the bytes up to a, from the first or from its latest replay.
Shows(shown, replayed, a) == IsBytes(shown) /\ Ends(shown, a) /\ L(shown) <= a /\ (~replayed => a = L(shown))
\* When the reader has emptied the queue, it will be at byte n.
Reaches(shown, replayed, q, n) == \E a \in Nat : Shows(shown, replayed, a) /\ Leads(q, a, n)

\* RES-7: a replay has begun, and has not ended.
Adrift(e) == Unplaced(e) /\ PositionOf(e) > 0

Fits(e, n, x) ==
  /\ Replaying(e) <=> PhaseOf(x) = "replaying"
  /\ PhaseOf(x) = "to_live" => ~Adrift(e)
  /\ PhaseOf(x) = "to_replay" => FromOf(x) > 0
  /\ PhaseOf(x) \in {"replay_begin", "replaying"} => Adrift(e) /\ PositionOf(e) = FromOf(x)
  /\ PhaseOf(x) = "replaying" => n = LastOf(x)
  /\ PhaseOf(x) = "live" => ~Unplaced(e) /\ PositionOf(e) = LastOf(x)

Pending(c) == \E f : In(f, Of(up, c)) /\ TypeOf(f) = "resume"
Lined(d, n) == Of(using, d) # 0 /\ ~Pending(Of(using, d)) =>
  \E x, y : Path(Of(down, Of(using, d)), x, y) /\ Fits(Of(device, d), n, x) /\ (attachment = Of(using, d) => Sees(host, y))

Placed(e, n) == (~Adrift(e) => n = PositionOf(e)) /\ (Adrift(e) => OutputOf(host) > 0) /\ (Replaying(e) => Adrift(e))
Viewer(d, n) == Reaches(history.shown[d], d \in history.replayed, QueueOf(Of(device, d)), n)
Follows(d, n) == Viewer(d, n) /\ Placed(Of(device, d), n) /\ Lined(d, n)
Output == \A d \in D : \E n \in Nat : Follows(d, n)

Unshown == history'.shown = history.shown /\ history'.replayed = history.replayed

USE DEF Only, HostIsStill, NetIsStill, DevicesAreStill, Puts, Unshown, Counted

LEMMA AloneOutput == ASSUME Output, NEW d \in D, Alone(d), SamePlace(Of(device, d), Of(device', d)),
                            \A o \in D : \A n \in Nat : Viewer(o, n) => Viewer(o, n)'
                     PROVE  Output'
  <1>1. \A o \in D : \A n \in Nat : Follows(o, n) => Follows(o, n)' BY DEF Follows, Placed, Lined, Pending, Fits, Adrift, Alone, SamePlace
  <1> QED BY <1>1, Zenon DEF Output

USE DEF Follows, Viewer, Placed, Lined, Pending

LEMMA DialOutput == ASSUME Counted, Output, NEW d \in D, NEW f, Dials(d, f), Unshown PROVE Output'
  <1>1. \A o \in D : \A n \in Nat : Follows(o, n) => Follows(o, n)' BY DEF Adrift, Dials, Stays, SameOutput, SamePlace, Asks, Pushed
  <1> HIDE DEF Follows
  <1> QED BY <1>1, Zenon DEF Output

LEMMA EmitOutput == ASSUME Counted, Output, NEW d \in D, NEW f, Emits(d, f), Unshown PROVE Output'
  <1>1. \A o \in D : \A n \in Nat : Follows(o, n) => Follows(o, n)' BY DEF Fits, Adrift, Emits, Sent, SameOutput, SamePlace, Pushed
  <1> HIDE DEF Follows
  <1> QED BY <1>1, Zenon DEF Output

LEMMA RestOutput == ASSUME Counted, Counted', Output, Leaves \/ Idles, Unshown PROVE Output'
  <1>1. \A o \in D : \A n \in Nat : Follows(o, n) => Follows(o, n)' BY DEF Leaves, Idles, Left, Rests, Goes, SameChannel
  <1> HIDE DEF Follows
  <1> QED BY <1>1, Zenon DEF Output

LEMMA HearOutput == ASSUME Counted, Counted', Resumes, Output, NEW f, Hears(f), Unshown PROVE Output'
  <1>1. ~Pending(attachment) BY Zenon DEF Resumes
  <1>2. \A o \in D : \A n \in Nat : Follows(o, n) => Follows(o, n)' BY <1>1 DEF Hears, Arrives, Heard, Goes, SameChannel
  <1> HIDE DEF Follows
  <1> QED BY <1>2, Zenon DEF Output

\* RES-7, RES-10
LEMMA AttachOutput == ASSUME Counted, Resumes, Output, NEW c \in Nat, NEW f, Attaches(c, f), Unshown PROVE Output'
  <1>1. PICK y : Sees(host', y) BY Seeing, Zenon
  <1>2. \A o \in D : Of(using, o) = c => Idle(Of(device, o)) /\ Of(down, c) = Nil /\ (Replays(f) <=> Unplaced(Of(device, o))) BY DEF Resumes, Attaches, Arrives, Popped
  <1>3. \A o \in D : \A n : Of(using, o) = c /\ Placed(Of(device, o), n) => Fits(Of(device, o), n, y) /\ Path(Of(down, c), y, y)
    BY <1>1, <1>2, PathOfNothing DEF Attaches, Attached, Sees, Phase, Fits, Adrift, Idle
  <1>4. \A o \in D : \A n \in Nat : Follows(o, n) => Follows(o, n)'
    <2> SUFFICES ASSUME NEW o \in D, NEW n \in Nat, Follows(o, n) PROVE Follows(o, n)' BY Zenon
    <2>1. DevicesAreStill /\ down' = down /\ attachment' = c /\ Puts(up, c, up') /\ OutputOf(host') = OutputOf(host)
      BY Zenon DEF Attaches, Arrives, Attached
    <2>2. CASE Of(using, o) # c BY <2>1, <2>2
    <2>3. CASE Of(using, o) = c
      <3>1. Fits(Of(device, o), n, y) /\ Path(Of(down, c), y, y) BY <1>3, <2>3, Zenon
      <3> QED BY <1>1, <2>1, <2>3, <3>1
    <2> QED BY <2>2, <2>3, Zenon
  <1> HIDE DEF Follows
  <1> QED BY <1>4, Zenon DEF Output

\* RES-14
LEMMA SayOutput == ASSUME Counted, Counted', IsSeq(Of(down, attachment)), Output, NEW f, Says(f), Unshown PROVE Output'
  <1>1. PICK z : Sees(host', z) BY Seeing, Zenon
  <1>2. \A x, y : Path(Of(down, attachment), x, y) /\ Sees(host, y) => Path(Push(Of(down, attachment), f), x, z) BY <1>1, PathPush, Zenon DEF Says, Said
  <1>3. /\ DevicesAreStill /\ up' = up /\ UNCHANGED attachment /\ OutputOf(host') >= OutputOf(host) /\ Puts(down, attachment, down')
        /\ \A o \in D : Of(using, o) = attachment => Of(down', attachment) = Push(Of(down, attachment), f)
    BY Zenon DEF Says, Said, Goes, Pushed
  <1>4. \A o \in D : \A n \in Nat : Follows(o, n) => Follows(o, n)' BY <1>1, <1>2, <1>3
  <1> HIDE DEF Follows
  <1> QED BY <1>4, Zenon DEF Output
=============================================================================
