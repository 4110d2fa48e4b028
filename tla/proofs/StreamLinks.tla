---------------------------- MODULE StreamLinks ----------------------------
(* What both directions rest on: a channel begins with resume and resumed, *)
(* each once, and neither side sends data before them.                     *)
EXTENDS StreamEffects

HIDE DEF Of, IsUp, StageOf, TurnOf, Unplaced, PositionOf, Replaying, QueueOf, BytesOf, AtOf, SentOf,
        HoldOf, TypeOf, Replays, OutputOf, InputOf, DataOf, PhaseOf, LastOf, FromOf

Resumes == \A c \in Nat : \A f : In(f, Of(up, c)) /\ TypeOf(f) = "resume" =>
  /\ c # attachment /\ \A g : ~Later(g, Of(up, c))
  /\ \A d \in D : Of(using, d) = c => Idle(Of(device, d)) /\ Of(down, c) = Nil /\ TurnOf(f) = TurnOf(Of(device, d)) /\ (Replays(f) <=> Unplaced(Of(device, d)))

Answers == \A c \in Nat : \A f : In(f, Of(down, c)) /\ TypeOf(f) = "resumed" =>
  /\ ~Later(f, Of(down, c)) /\ OutputOf(f) <= OutputOf(host) /\ 0 < TurnOf(f) /\ TurnOf(f) <= TurnOf(host)
  /\ \A d \in D : Of(using, d) = c => Idle(Of(device, d)) /\ TurnOf(Of(device, d)) <= TurnOf(f)

Turns ==
  /\ TurnOf(Of(device, 1)) > 0 /\ \A d \in D : TurnOf(Of(device, d)) <= TurnOf(host)
  /\ StageOf(host) = "resumed" => /\ \A f : ~In(f, Of(up, attachment))
                                  /\ \A d \in D : Of(using, d) = attachment => Idle(Of(device, d)) /\ Of(down, attachment) = Nil

Links == Ground /\ Resumes /\ Answers /\ Turns

\* The numbers alone, which keeps the steps below small.
Counted == /\ N \in Nat /\ attachment \in Nat /\ attachment <= N /\ (attachment = 0 => StageOf(host) = "detached")
           /\ TurnOf(host) \in Nat /\ TurnOf(host) > 0 /\ InputOf(host) \in Nat /\ OutputOf(host) \in Nat
           /\ 1 \in D /\ 2 \in D /\ (Of(using, 1) = Of(using, 2) => Of(using, 1) = 0)
           /\ \A d \in D : (d = 1 \/ d = 2) /\ Of(using, d) \in Nat /\ Of(using, d) <= N /\ TurnOf(Of(device, d)) \in Nat /\ (Of(using, d) = 0 => Idle(Of(device, d)))
           /\ \A f : ~In(f, Nil) /\ ~Later(f, Nil)
           /\ Of(up, 0) = Nil /\ Of(down, 0) = Nil
           /\ \A c \in Nat : \A f : In(f, Of(down, c)) => TurnOf(f) \in Nat /\ InputOf(f) \in Nat /\ OutputOf(f) \in Nat

LEMMA Counting == Ground => Counted
  <1> HAVE Ground
  <1>1. Of(up, 0) = Nil /\ Of(down, 0) = Nil BY Wired DEF Ground, Of
  <1>2. 1 \in D /\ 2 \in D /\ \A d \in D : d = 1 \/ d = 2 BY Zenon DEF D
  <1> QED BY <1>1, <1>2, Empty, Zenon DEF Counted, Ground, Typed, Framed, HostOK, HostNumbers, DeviceOK, IsFrame

Ordered == Resumes /\ Answers /\ Turns
USE DEF Only, HostIsStill, NetIsStill, DevicesAreStill, Puts

LEMMA AloneLinks == ASSUME Links, Wires', NEW d \in D, Alone(d) PROVE Links'
  <1>1. Ground' BY DEF Links, Ground, Typed, Framed, Alone, Local, SameEnd, D
  <1>2. Ordered' BY DEF Links, Ordered, Resumes, Answers, Turns, Alone, Local, SameEnd, D
  <1> QED BY <1>1, <1>2, Zenon DEF Links, Ordered

LEMMA DialLinks == ASSUME Links, Wires', NEW d \in D, NEW f, Dials(d, f) PROVE Links'
  <1> USE DEF Links, Dials, Stays, Local, SameEnd, Asks, Pushed
  <1>1. Ground' BY Empty DEF Ground, Typed, Framed, D
  <1>2. Ordered' BY Counting DEF Ordered, Resumes, Answers, Turns, Counted
  <1> QED BY <1>1, <1>2, Zenon DEF Ordered

LEMMA EmitLinks == ASSUME Links, Wires', NEW d \in D, NEW f, Emits(d, f) PROVE Links'
  <1> USE DEF Links, Emits, Sent, Local, SameEnd, Pushed
  <1>1. Ground' BY DEF Ground, Typed, Framed, D
  <1>2. Ordered' BY Counting DEF Ordered, Resumes, Answers, Turns, Counted
  <1> QED BY <1>1, <1>2, Zenon DEF Ordered

LEMMA GetLinks == ASSUME Links, Wires', NEW d \in D, NEW f, Gets(d, f) PROVE Links'
  <1>0. TurnOf(Of(device', d)) = IF TypeOf(f) = "resumed" THEN TurnOf(f) ELSE TurnOf(Of(device, d)) BY Zenon DEF Gets, Received, GotInput
  <1> USE DEF Links, Gets, Received, Popped
  <1>1. Ground' BY DEF Ground, Typed, Framed, D
  <1>2. Ordered' BY <1>0, Counting DEF Ordered, Resumes, Answers, Turns, Counted
  <1> QED BY <1>1, <1>2, Zenon DEF Ordered

LEMMA QuitLinks == ASSUME Links, Wires', NEW d \in D, Quits(d) PROVE Links'
  <1> USE DEF Links, Quits, Lost
  <1>1. Ground' BY Empty DEF Ground, Typed, Framed, D
  <1>2. Ordered' BY Counting DEF Ordered, Resumes, Answers, Turns, Counted
  <1> QED BY <1>1, <1>2, Zenon DEF Ordered

LEMMA AttachLinks == ASSUME Links, Wires', NEW c \in Nat, NEW f, Attaches(c, f) PROVE Links'
  <1> USE DEF Links, Attaches, Arrives, Attached, Popped
  <1>1. Ground' BY Empty DEF Ground, Typed, Framed
  <1>2. Ordered' BY Counting DEF Ordered, Resumes, Answers, Turns, Counted
  <1> QED BY <1>1, <1>2, Zenon DEF Ordered

LEMMA HearLinks == ASSUME Links, Wires', NEW f, Hears(f) PROVE Links'
  <1>0. IsBytes(queued') /\ OutputOf(host') \in Nat
    BY StillBytes, Zenon DEF Links, Ground, Typed, Framed, IsFrame, Hears, Arrives, Popped, Heard, Goes, HostOK, HostNumbers
  <1> USE DEF Links, Hears, Arrives, Heard, Goes, SameChannel, Popped
  <1>1. Ground' BY <1>0 DEF Ground, Typed, Framed
  <1>2. Ordered' BY <1>0, Counting DEF Ordered, Resumes, Answers, Turns, Counted
  <1> QED BY <1>1, <1>2, Zenon DEF Ordered

LEMMA SayLinks == ASSUME Links, Wires', NEW f, Says(f) PROVE Links'
  <1>0. OutputOf(host') \in Nat /\ OutputOf(f) \in Nat BY Zenon DEF Says, Said, Goes, HostOK, HostNumbers, IsFrame
  <1> USE DEF Links, Says, Said, Goes, Pushed
  <1>1. Ground' BY DEF Ground, Typed, Framed
  <1>2. \A g : Later(g, Of(down, attachment)) => In(g, Of(down, attachment)) BY Queues, Zenon DEF Ground, Typed
  <1>3. Ordered' BY <1>0, <1>2, Counting DEF Ordered, Resumes, Answers, Turns, Counted
  <1> QED BY <1>1, <1>3, Zenon DEF Ordered

LEMMA RestLinks == ASSUME Links, Wires', Leaves \/ Idles PROVE Links'
  <1>0. OutputOf(host') \in Nat BY Zenon DEF Leaves, Idles, Left, Rests, Goes, HostOK, HostNumbers
  <1> USE DEF Links, Leaves, Idles, Left, Rests, Goes, SameChannel
  <1>1. Ground' BY DEF Ground, Typed, Framed
  <1>2. Ordered' BY <1>0, Counting DEF Ordered, Resumes, Answers, Turns, Counted
  <1> QED BY <1>1, <1>2, Zenon DEF Ordered

THEOREM LinksLast == ASSUME Links, [Next]_<<vars, step>>, ~refused' PROVE Links'
  <1>1. Ground BY Zenon DEF Links
  <1>2. \A d \in D : Acts(d) => Links'
    <2> TAKE d \in D
    <2>1. Type(d) \/ Wait(d) \/ Choose(d, TRUE) \/ Choose(d, FALSE) \/ Take(d) => Wires' /\ Alone(d)
      BY <1>1, TypeEffect, WaitEffect, DiscardEffect, TakeEffect, Zenon
    <2>2. Connect(d) \/ DeviceLoses(d) \/ DeviceReceives(d) \/ (\E late : DeviceSends(d, late)) => Links'
      BY <1>1, ConnectEffect, LoseEffect, ReceiveEffect, SendEffect, DialLinks, EmitLinks, GetLinks, QuitLinks
    <2> QED BY <2>1, <2>2, AloneLinks, Zenon DEF Acts
  <1> QED BY <1>1, <1>2, Cases, ArriveEffect, SayEffect, LeaveEffect, IdleEffect, AttachLinks, HearLinks, SayLinks, RestLinks

\* How the session begins.
Begins ==
  /\ attachment = 1 /\ Of(using, 1) = 1 /\ Of(using, 2) = 0 /\ queued = Nil /\ ~refused /\ \A c \in Nat : Of(up, c) = Nil /\ Of(down, c) = Nil
  /\ TurnOf(host) = 1 /\ InputOf(host) = 0 /\ OutputOf(host) = 0 /\ StageOf(host) = "resumed" /\ TurnOf(Of(device, 1)) = 1 /\ TurnOf(Of(device, 2)) = 0
  /\ \A d \in D : /\ Idle(Of(device, d)) /\ BytesOf(Of(device, d)) = Nil /\ QueueOf(Of(device, d)) = Nil /\ PositionOf(Of(device, d)) = 0
                  /\ AtOf(Of(device, d)) = 0 /\ SentOf(Of(device, d)) = 0 /\ HoldOf(Of(device, d)) = "none"

LEMMA Beginning == Wires /\ Typed /\ Begins => Links BY Empty DEF Links, Ground, Framed, Resumes, Answers, Turns, Begins, D

THEOREM LinksAtFirst == Init => Links /\ Begins
  <1> HAVE Init
  <1> USE DEF Of, IsUp, StageOf, TurnOf, Unplaced, PositionOf, Replaying, QueueOf, BytesOf, AtOf, SentOf,
              HoldOf, TypeOf, Replays, OutputOf, InputOf, DataOf, PhaseOf, LastOf, FromOf
  <1> DEFINE one == NewDevice(TRUE)
             two == NewDevice(FALSE)
  <1>1. Stays(one, DeviceConnect(one)) /\ Asks(one, ResumeFrame(one)) BY NewDevices, Connecting, Zenon
  <1>2. /\ TurnOf(one) = 1 /\ TurnOf(two) = 0 /\ ~HostRefuses(NewHost, ResumeFrame(one))
        /\ \A x \in {one, two} : BytesOf(x) = Nil /\ QueueOf(x) = Nil /\ PositionOf(x) = 0 /\ AtOf(x) = 0 /\ SentOf(x) = 0 /\ HoldOf(x) = "none"
    <2>1. ResumeFrame(one).output = 0 /\ ResumeFrame(one).type = "resume" BY DEF ResumeFrame, Frame, Asked, NewDevice
    <2>2. \A f : f.output = 0 /\ f.type = "resume" => ~HostRefuses(NewHost, f)
      <3>1. ~(0 > NewHost.output) BY DEF NewHost
      <3> QED BY <3>1, Zenon DEF HostRefuses
    <2>3. /\ one.turn = 1 /\ two.turn = 0
          /\ \A x \in {one, two} : x.bytes = Nil /\ x.queue = Nil /\ x.position = 0 /\ x.at = 0 /\ x.sent = 0 /\ x.hold = "none"
      BY DEF NewDevice, Nil
    <2> QED BY <2>1, <2>2, <2>3, Zenon
  <1>3. Attached(NewHost, ResumeFrame(one), host) BY <1>1, <1>2, NewHostIsOK, Attaching, Zenon DEF Init, Asks
  <1>4. /\ device = <<DeviceConnect(one), two>> /\ using = <<1, 0>> /\ toHost = <<Nil>> /\ toDevice = <<Nil>>
        /\ attachment = 1 /\ queued = Nil /\ ~refused
    BY Zenon DEF Init, Nil
  <1>5. IsSeq(<<Nil>>) BY Empty, Pushing, Queues, Zenon
  <1>6. /\ Wires /\ N = 1 /\ (\A c \in Nat : Of(up, c) = Nil /\ Of(down, c) = Nil)
        /\ Of(device, 1) = DeviceConnect(one) /\ Of(device, 2) = two /\ Of(using, 1) = 1 /\ Of(using, 2) = 0
    BY <1>4, <1>5 DEF Wires, N, L, up, down, Total, D
  <1>7. attachment = 1 /\ queued = Nil /\ ~refused BY <1>4, Zenon
  <1>8. Begins /\ Typed
    <2> DEFINE Fresh(x) == /\ DeviceOK(x) /\ Idle(x) /\ BytesOf(x) = Nil /\ QueueOf(x) = Nil /\ PositionOf(x) = 0
                           /\ AtOf(x) = 0 /\ SentOf(x) = 0 /\ HoldOf(x) = "none"
    <2>1. Fresh(Of(device, 1)) /\ Fresh(Of(device, 2)) /\ TurnOf(Of(device, 1)) = 1 /\ TurnOf(Of(device, 2)) = 0
      BY <1>1, <1>2, <1>6, NewDevices, Zenon DEF Stays, Local, SameEnd, SameInput, SameOutput, SamePlace
    <2>2. HostOK(host) /\ TurnOf(host) = 1 /\ InputOf(host) = 0 /\ OutputOf(host) = 0 /\ StageOf(host) = "resumed"
      BY <1>1, <1>2, <1>3, NewHostIsOK, Zenon DEF Asks, Attached
    <2>3. N = 1 /\ Of(using, 1) = 1 /\ Of(using, 2) = 0 /\ \A c \in Nat : Of(up, c) = Nil /\ Of(down, c) = Nil BY <1>6, Zenon
    <2> HIDE DEF Of, StageOf, TurnOf, PositionOf, QueueOf, BytesOf, AtOf, SentOf, HoldOf, OutputOf, InputOf
    <2> QED BY <1>7, <2>1, <2>2, <2>3, Empty DEF Begins, Typed, D
  <1> QED BY <1>6, <1>8, Beginning, Zenon

=============================================================================
