--------------------------- MODULE StreamEffects ---------------------------
(* Each action of Stream.tla, in the words of the lemmas on the two sides. *)
(* up[c] and down[c] are the frames on the way in channel c.               *)
EXTENDS StreamReceiveLemmas, StreamHostLemmas

USE DEF Of, IsUp, StageOf, TurnOf, Unplaced, PositionOf, Replaying, QueueOf, BytesOf, AtOf, SentOf,
        HoldOf, TypeOf, Replays, OutputOf, InputOf, DataOf, PhaseOf, LastOf, FromOf

D == {1, 2}
Total(s) == [c \in Nat |-> IF c \in 1..Len(s) THEN s[c] ELSE Nil]
N == L(toHost)
up == Total(toHost)
down == Total(toDevice)
Puts(t, c, u) == \A k \in Nat : k # c => Of(u, k) = Of(t, k)

Pushed(q, f, r) == /\ r = Push(q, f) /\ IsSeq(r)
                   /\ \A g : (In(g, r) <=> In(g, q) \/ g = f) /\ (Later(g, r) => Later(g, q) \/ (g = f /\ q # Nil))
Popped(q, f, r) == /\ q # Nil /\ f = Front(q) /\ r = Pop(q) /\ IsSeq(r) /\ In(f, q)
                   /\ \A g : (In(g, r) => In(g, q) /\ Later(g, q)) /\ (Later(g, r) => In(g, r))

LEMMA Pushes == \A q, f : IsSeq(q) => Pushed(q, f, Push(q, f)) BY Pushing, Zenon DEF Pushed
LEMMA Pops == \A q : IsSeq(q) /\ q # Nil => Popped(q, Front(q), Pop(q)) BY Popping, Queues, Zenon DEF Popped

LEMMA Totals == \A s : IsSeq(s) => /\ L(s) \in Nat /\ DOMAIN s = 1..L(s)
                                   /\ \A c \in Nat : Total(s)[c] = IF 0 < c /\ c <= L(s) THEN s[c] ELSE Nil
  BY DEF IsSeq, L, Total

Replaces(s, c, q, t) == IsSeq(t) /\ L(t) = L(s) /\ Puts(Total(s), c, Total(t)) /\ Total(t)[c] = q
LEMMA Replacing == ASSUME NEW s, IsSeq(s), NEW c \in Nat, 0 < c, c <= L(s), NEW q PROVE Replaces(s, c, q, [s EXCEPT ![c] = q])
  <1> DEFINE t == [s EXCEPT ![c] = q]
  <1>1. PICK S : s \in Seq(S) BY Zenon DEF IsSeq
  <1>2. t \in Seq(S \cup {q}) /\ L(t) = L(s) /\ \A k \in Nat : 0 < k /\ k <= L(s) => t[k] = IF k = c THEN q ELSE s[k] BY <1>1 DEF L
  <1> HIDE DEF t
  <1>3. IsSeq(t) BY <1>2, Zenon DEF IsSeq
  <1>4. Replaces(s, c, q, t) BY <1>2, <1>3 DEF Replaces, Puts, Total, L
  <1> QED BY <1>4, Zenon DEF t

Grows(s, q, t) == IsSeq(t) /\ L(t) = L(s) + 1 /\ Puts(Total(s), L(s) + 1, Total(t)) /\ Total(t)[L(s) + 1] = q
LEMMA Growing == ASSUME NEW s, IsSeq(s), NEW q PROVE Grows(s, q, Push(s, q))
  <1>1. IsSeq(Push(s, q)) BY Pushing, Zenon
  <1> QED BY <1>1 DEF Grows, Puts, Total, L, Push

Wires == IsSeq(toHost) /\ IsSeq(toDevice) /\ L(toDevice) = N /\ DOMAIN device = D /\ DOMAIN using = D
Typed == /\ HostOK(host) /\ N \in Nat /\ attachment \in Nat /\ attachment <= N /\ (attachment = 0 => StageOf(host) = "detached")
         /\ \A d \in D : DeviceOK(Of(device, d)) /\ Of(using, d) \in Nat /\ Of(using, d) <= N /\ (Of(using, d) = 0 => Idle(Of(device, d)))
         /\ (Of(using, 1) = Of(using, 2) => Of(using, 1) = 0)
         /\ \A c \in Nat : IsSeq(Of(up, c)) /\ IsSeq(Of(down, c))
Framed == \A c \in Nat : \A f : (In(f, Of(up, c)) => IsFrame(f)) /\ (In(f, Of(down, c)) => IsFrame(f) /\ FromHost(f))
Ground == Wires /\ Typed /\ Framed /\ IsBytes(queued)

LEMMA Wired == Wires => \A c \in Nat : IF 0 < c /\ c <= N THEN up[c] = toHost[c] /\ down[c] = toDevice[c] ELSE up[c] = Nil /\ down[c] = Nil
  BY Totals, Zenon DEF Wires, up, down, N

-----------------------------------------------------------------------------
Only(d) == \A o \in D : o # d => Of(device', o) = Of(device, o) /\ Of(using', o) = Of(using, o)
HostIsStill == UNCHANGED host /\ UNCHANGED attachment /\ UNCHANGED queued
NetIsStill == UNCHANGED up /\ UNCHANGED down /\ UNCHANGED N
DevicesAreStill == UNCHANGED device /\ UNCHANGED using /\ UNCHANGED N

Alone(d) == Only(d) /\ Of(using', d) = Of(using, d) /\ HostIsStill /\ NetIsStill /\ Local(Of(device, d), Of(device', d))
Dials(d, f) ==
  /\ Only(d) /\ HostIsStill /\ Of(using, d) = 0 /\ Of(using', d) = N + 1 /\ N' = N + 1 /\ Stays(Of(device, d), Of(device', d)) /\ Asks(Of(device, d), f)
  /\ Puts(up, N + 1, up') /\ Pushed(Nil, f, Of(up', N + 1)) /\ Of(down, N + 1) = Nil /\ \A c \in Nat : Of(down', c) = Of(down, c)
Emits(d, f) ==
  /\ Only(d) /\ HostIsStill /\ Of(using', d) = Of(using, d) /\ Of(using, d) # 0 /\ N' = N /\ down' = down /\ Sent(Of(device, d), f, Of(device', d))
  /\ Puts(up, Of(using, d), up') /\ Pushed(Of(up, Of(using, d)), f, Of(up', Of(using, d)))
Gets(d, f) ==
  /\ Only(d) /\ HostIsStill /\ Of(using', d) = Of(using, d) /\ Of(using, d) # 0 /\ N' = N /\ up' = up /\ Received(Of(device, d), f, Of(device', d))
  /\ Puts(down, Of(using, d), down') /\ Popped(Of(down, Of(using, d)), f, Of(down', Of(using, d)))
Quits(d) ==
  /\ Only(d) /\ HostIsStill /\ Of(using', d) = 0 /\ Of(using, d) # 0 /\ N' = N /\ up' = up /\ Lost(Of(device, d), Of(device', d))
  /\ Puts(down, Of(using, d), down') /\ Of(down', Of(using, d)) = Nil
Arrives(c, f) == DevicesAreStill /\ down' = down /\ 0 < c /\ c <= N /\ Puts(up, c, up') /\ Popped(Of(up, c), f, Of(up', c))
Attaches(c, f) ==
  /\ Arrives(c, f) /\ TypeOf(f) = "resume" /\ Attached(host, f, host') /\ attachment' = c
  /\ queued' = IF TurnOf(f) = TurnOf(host) THEN queued ELSE Nil
Hears(f) == Arrives(attachment, f) /\ TypeOf(f) # "resume" /\ Heard(host, f, host') /\ UNCHANGED attachment /\ queued' = Join(queued, DataOf(f))
Says(f) ==
  /\ DevicesAreStill /\ up' = up /\ UNCHANGED attachment /\ UNCHANGED queued /\ Said(host, f, host') /\ Puts(down, attachment, down')
  /\ IF \E d \in D : Of(using, d) = attachment THEN Pushed(Of(down, attachment), f, Of(down', attachment)) ELSE Of(down', attachment) = Of(down, attachment)
Leaves == DevicesAreStill /\ NetIsStill /\ UNCHANGED queued /\ Left(host, host') /\ attachment' = 0
Idles == DevicesAreStill /\ NetIsStill /\ UNCHANGED attachment /\ Rests(host, host') /\ IsBytes(queued')

LEMMA Localizing == ASSUME Wires, NEW d \in D, NEW e, Local(device[d], e), device' = [device EXCEPT ![d] = e],
                           UNCHANGED <<host, attachment, queued, over, using, toHost, toDevice, refused>>
                    PROVE  Wires' /\ Alone(d) /\ device'[d] = e /\ UNCHANGED refused
  BY DEF Wires, Alone, Only, HostIsStill, NetIsStill, up, down, N

LEMMA ConnectEffect == ASSUME Ground, NEW d \in D, Connect(d) PROVE Wires' /\ \E f : Dials(d, f)
  <1> DEFINE f == ResumeFrame(device[d])
  <1>1. /\ using[d] = 0 /\ device' = [device EXCEPT ![d] = DeviceConnect(device[d])] /\ using' = [using EXCEPT ![d] = N + 1]
        /\ toHost' = Push(toHost, Push(Nil, f)) /\ toDevice' = Push(toDevice, Nil) /\ UNCHANGED <<host, attachment, queued, over, refused, history>>
    BY Queues, Zenon DEF Connect, Push, Nil, N, L
  <1>2. Stays(device[d], DeviceConnect(device[d])) /\ Asks(device[d], f) BY <1>1, Connecting, Zenon DEF Ground, Typed
  <1> HIDE DEF f
  <1>3. Wires /\ N \in Nat /\ Pushed(Nil, f, Push(Nil, f)) BY Empty, Pushes, Zenon DEF Ground, Typed
  <1>4. Grows(toHost, Push(Nil, f), toHost') /\ Grows(toDevice, Nil, toDevice') BY <1>1, <1>3, Growing, Zenon DEF Wires
  <1>5. down[N + 1] = Nil BY <1>3, Wired
  <1>6. Wires' /\ Dials(d, f) BY <1>1, <1>2, <1>3, <1>4, <1>5 DEF Wires, Dials, Only, HostIsStill, Grows, Puts, up, down, N
  <1> QED BY <1>6, Zenon

LEMMA SendEffect == ASSUME Ground, NEW d \in D, NEW late, DeviceSends(d, late) PROVE Wires' /\ \E f : Emits(d, f)
  <1> DEFINE f == DeviceNext(device[d], late).frame
             e == DeviceNext(device[d], late).state
             c == using[d]
  <1>1. /\ device' = [device EXCEPT ![d] = e] /\ toHost' = [toHost EXCEPT ![c] = Push(toHost[c], f)]
        /\ UNCHANGED <<host, attachment, queued, over, using, toDevice, refused>>
    BY Zenon DEF DeviceSends, Push
  <1>2. Sent(device[d], f, e) BY Sending, Zenon DEF DeviceSends, Ground, Typed
  <1> HIDE DEF f, e
  <1>3. Wires /\ c \in Nat /\ 0 < c /\ c <= N /\ IsSeq(up[c]) BY <1>2 DEF Ground, Typed, Sent
  <1>4. up[c] = toHost[c] /\ Pushed(up[c], f, Push(up[c], f)) BY <1>3, Wired, Pushes, Zenon
  <1>5. Replaces(toHost, c, Push(toHost[c], f), toHost') BY <1>1, <1>3, Replacing, Zenon DEF Wires, N
  <1>6. Wires' /\ Emits(d, f) BY <1>1, <1>2, <1>3, <1>4, <1>5 DEF Wires, Emits, Only, HostIsStill, Replaces, up, down, N
  <1> QED BY <1>6, Zenon

LEMMA ReceiveEffect == ASSUME Ground, NEW d \in D, DeviceReceives(d), ~refused' PROVE Wires' /\ \E f : Gets(d, f)
  <1> DEFINE c == using[d]
             f == Front(toDevice[c])
  <1>1. /\ c # 0 /\ toDevice[c] # Nil /\ ~DeviceRefuses(device[d], f) /\ device' = [device EXCEPT ![d] = DeviceReceive(device[d], f)]
        /\ UNCHANGED <<host, attachment, queued, over, using, toHost>>
    BY Zenon DEF DeviceReceives, Front, Nil
  <1>2. toDevice' = [toDevice EXCEPT ![c] = Pop(toDevice[c])] BY Zenon DEF DeviceReceives, Pop
  <1>3. Wires /\ c \in Nat /\ 0 < c /\ c <= N /\ IsSeq(down[c]) /\ DeviceOK(device[d]) BY <1>1 DEF Ground, Typed
  <1>4. down[c] = toDevice[c] /\ Popped(down[c], f, Pop(down[c])) BY <1>1, <1>3, Wired, Pops, Zenon
  <1> HIDE DEF f
  <1>5. Replaces(toDevice, c, Pop(toDevice[c]), toDevice') BY <1>2, <1>3, Replacing, Zenon DEF Wires
  <1>6. Received(device[d], f, DeviceReceive(device[d], f)) BY <1>1, <1>3, <1>4, Receiving, Zenon DEF Ground, Framed, Popped
  <1>7. Wires' /\ Gets(d, f) BY <1>1, <1>3, <1>4, <1>5, <1>6 DEF Wires, Gets, Only, HostIsStill, Replaces, up, down, N
  <1> QED BY <1>7, Zenon

LEMMA LoseEffect == ASSUME Ground, NEW d \in D, DeviceLoses(d) PROVE Wires' /\ Quits(d)
  <1> DEFINE c == using[d]
  <1>1. /\ c # 0 /\ device' = [device EXCEPT ![d] = DeviceLost(device[d])] /\ using' = [using EXCEPT ![d] = 0]
        /\ UNCHANGED <<host, attachment, queued, over, toHost, refused, history>>
    BY Zenon DEF DeviceLoses
  <1>2. Wires /\ c \in Nat /\ 0 < c /\ c <= N /\ Lost(device[d], DeviceLost(device[d])) BY <1>1, Losing DEF Ground, Typed
  <1>3. Replaces(toDevice, c, Nil, toDevice') BY <1>2, Replacing, Zenon DEF Wires, DeviceLoses, Nil
  <1> QED BY <1>1, <1>2, <1>3 DEF Wires, Quits, Only, HostIsStill, Replaces, up, down, N

\* RES-8, RES-9
LEMMA ArriveEffect == ASSUME Ground, NEW c \in DOMAIN toHost, HostReceives(c), ~refused'
                      PROVE  Wires' /\ c \in Nat /\ \E f : Attaches(c, f) \/ Hears(f)
  <1> DEFINE f == Front(toHost[c])
  <1>1. On("displace") /\ On("discard") BY Assumptions DEF Assumed, On
  <1>2. /\ toHost[c] # Nil /\ ~HostRefuses(host, f) /\ UNCHANGED <<device, using, toDevice, history>>
        /\ f.type = "resume" => host' = HostAttach(host, f) /\ attachment' = c /\ queued' = IF Continues(host, f) THEN queued ELSE Nil
        /\ f.type # "resume" => c = attachment /\ host' = HostReceive(host, f) /\ queued' = Join(queued, f.data) /\ UNCHANGED attachment
    BY <1>1, Zenon DEF HostReceives, Front, Nil, Join
  <1>3. Wires /\ c \in Nat /\ 0 < c /\ c <= N /\ IsSeq(up[c]) /\ HostOK(host)
    <2>1. N \in Nat /\ c \in 1..N BY Totals, Zenon DEF Ground, Wires, N
    <2>2. c \in Nat /\ 0 < c /\ c <= N BY <2>1
    <2> QED BY <2>2, Zenon DEF Ground, Typed
  <1>4. up[c] = toHost[c] /\ Popped(up[c], f, Pop(up[c])) BY <1>2, <1>3, Wired, Pops, Zenon
  <1> HIDE DEF f
  <1>5. Replaces(toHost, c, Pop(toHost[c]), toHost') BY <1>3, Replacing, Zenon DEF Wires, N, HostReceives, Pop
  <1>6. Wires' /\ Arrives(c, f) BY <1>2, <1>3, <1>4, <1>5 DEF Wires, Arrives, DevicesAreStill, Replaces, up, down, N
  <1>7. IsFrame(f) BY <1>3, <1>4, Zenon DEF Ground, Framed, Popped
  <1>8. Attaches(c, f) \/ Hears(f) BY <1>2, <1>3, <1>6, <1>7, Attaching, Hearing, Turning DEF Attaches, Hears
  <1> QED BY <1>3, <1>6, <1>8, Zenon

LEMMA SayEffect == ASSUME Ground, NEW late, HostSends(late) PROVE Wires' /\ \E f : Says(f)
  <1> DEFINE f == HostNext(host, Len(queued), late).frame
             c == attachment
             Used == \E d \in D : using[d] = c
  <1>1. Len(queued) \in Nat BY DEF Ground, IsBytes
  <1>2. Said(host, f, host') /\ UNCHANGED <<attachment, queued, over, device, using, toHost, refused, history>>
    BY <1>1, Saying, Zenon DEF HostSends, Ground, Typed
  <1>3. DOMAIN using = D => (c \in Range(using) <=> Used) BY D = 1..2 DEF Range, D
  <1>4. toDevice' = IF Used THEN [toDevice EXCEPT ![c] = Push(toDevice[c], f)] ELSE toDevice BY <1>3, Zenon DEF HostSends, Push, Ground, Wires
  <1> HIDE DEF f
  <1>5. Wires /\ c \in Nat /\ 0 < c /\ c <= N /\ IsSeq(down[c]) BY <1>2 DEF Ground, Typed, Said
  <1>6. down[c] = toDevice[c] /\ Pushed(down[c], f, Push(down[c], f)) BY <1>5, Wired, Pushes, Zenon
  <1>7. (Used => Replaces(toDevice, c, Push(toDevice[c], f), toDevice')) /\ (~Used => UNCHANGED toDevice) BY <1>4, <1>5, Replacing, Zenon DEF Wires
  <1>8. Wires' /\ Says(f) BY <1>2, <1>5, <1>6, <1>7 DEF Wires, Says, DevicesAreStill, Replaces, Puts, up, down, N
  <1> QED BY <1>8, Zenon

LEMMA LeaveEffect == Ground /\ HostLoses => Wires' /\ Leaves
  <1>1. Ground /\ HostLoses => Left(host, host') /\ attachment' = 0 /\ UNCHANGED <<queued, over, device, using, toHost, toDevice, refused, history>>
    BY Leaving, Zenon DEF Ground, Typed, HostLoses
  <1> QED BY <1>1 DEF Ground, Wires, Leaves, DevicesAreStill, NetIsStill, up, down, N

LEMMA IdleEffect == ASSUME Ground, Expire \/ Reads \/ PrintsByte \/ Exits \/ UNCHANGED <<vars, step>>
                    PROVE  Wires' /\ Idles /\ UNCHANGED refused
  <1>1. HostOK(host) /\ IsBytes(queued) /\ Wires BY Zenon DEF Ground, Typed
  <1>2. /\ UNCHANGED attachment /\ UNCHANGED device /\ UNCHANGED using /\ UNCHANGED toHost /\ UNCHANGED toDevice /\ UNCHANGED refused
        /\ UNCHANGED queued \/ (queued # Nil /\ queued' = Pop(queued))
        /\ \/ UNCHANGED host \/ host' = [host EXCEPT !.holding = FALSE] \/ host' = [host EXCEPT !.exited = TRUE]
           \/ Room(host) > 0 /\ host' = [host EXCEPT !.output = @ + 1]
    BY Zenon DEF Expire, Reads, PrintsByte, Exits, vars, Nil, Pop
  <1>3. Rests(host, host') /\ IsBytes(queued') BY <1>1, <1>2, Resting, Printing, StillBytes, Zenon
  <1> QED BY <1>1, <1>2, <1>3, Zenon DEF Wires, Idles, DevicesAreStill, NetIsStill, up, down, N

(* What a person does leaves the link alone. *)

Key(d) == First(d) + Len(history.meant[d]) + 1

LEMMA TypeEffect == ASSUME Ground, NEW d \in D, Type(d) PROVE Wires' /\ Alone(d) /\ UNCHANGED refused /\ Wrote(Of(device, d), Key(d), Of(device', d))
  <1>1. Key(d) \in Int BY Numbers DEF Key, First, Max
  <1>2. Wrote(device[d], Key(d), Write(device[d], Key(d))) BY <1>1, Writing, Zenon DEF Ground, Typed
  <1> QED BY <1>2, Localizing, Zenon DEF Type, Key, Wrote, Ground

LEMMA WaitEffect == ASSUME Ground, NEW d \in D, Wait(d) \/ Choose(d, TRUE)
                    PROVE  Wires' /\ Alone(d) /\ UNCHANGED refused /\ Stays(Of(device, d), Of(device', d))
  <1>1. PICK e : Stays(device[d], e) /\ device' = [device EXCEPT ![d] = e]
    <2>1. Stays(device[d], [device[d] EXCEPT !.stale = TRUE]) /\ Stays(device[d], Release(device[d])) BY Waiting, Zenon DEF Ground, Typed
    <2> QED BY <2>1, Zenon DEF Wait, Choose
  <1> QED BY <1>1, Localizing, Zenon DEF Wait, Choose, Stays, Ground

LEMMA DiscardEffect == ASSUME Ground, NEW d \in D, Choose(d, FALSE)
                       PROVE  Wires' /\ Alone(d) /\ UNCHANGED refused /\ Discarded(Of(device, d), Of(device', d)) /\ HoldOf(Of(device, d)) # "none"
  <1>1. device[d].hold # "none" /\ device' = [device EXCEPT ![d] = Discard(device[d])] BY Zenon DEF Choose
  <1>2. Discarded(device[d], Discard(device[d])) BY <1>1, Discarding, Zenon DEF Ground, Typed
  <1> QED BY <1>1, <1>2, Localizing, Zenon DEF Choose, Discarded, Ground

LEMMA TakeEffect == ASSUME Ground, NEW d \in D, Take(d)
                    PROVE  Wires' /\ Alone(d) /\ UNCHANGED refused /\ Took(Of(device, d), Of(device', d)) /\ QueueOf(Of(device, d)) # Nil
  <1> DEFINE e == [device[d] EXCEPT !.queue = Pop(device[d].queue)]
  <1>1. device[d].queue # Nil /\ device' = [device EXCEPT ![d] = e] BY Zenon DEF Take, Nil, Pop
  <1>2. Took(device[d], e) BY <1>1, Taking, Zenon DEF Ground, Typed
  <1> HIDE DEF e
  <1> QED BY <1>1, <1>2, Localizing, Zenon DEF Take, Took, Ground

\* Every step is one of these.
Acts(d) == \/ Type(d) \/ Wait(d) \/ Choose(d, TRUE) \/ Choose(d, FALSE) \/ Take(d) \/ Connect(d) \/ DeviceLoses(d)
           \/ DeviceReceives(d) \/ \E late : DeviceSends(d, late)
LEMMA Cases == ASSUME [Next]_<<vars, step>>
               PROVE  \/ UNCHANGED <<vars, step>>
                      \/ ~refused /\ \/ (\E d \in D : Acts(d)) \/ (\E c \in DOMAIN toHost : HostReceives(c)) \/ (\E late : HostSends(late))
                                     \/ HostLoses \/ Expire \/ Reads \/ PrintsByte \/ Exits
  <1>1. Devices \subseteq D BY DEF Devices, D
  <1> QED BY <1>1, Zenon DEF Next, Progress, Acts
=============================================================================
