--------------------------- MODULE InputOnceProof ---------------------------
(* InputOnce holds in Stream.tla for any number of keys, bytes and cuts,   *)
(* any window and scrollback, and with or without the second device.       *)
EXTENDS InputOnDevice, InputOnHost, StreamHistory

HIDE DEF Base, At, Current, Awaits, Attends, Claims, Input, Counted, Known

Noted == Recorded /\ IsBytes(history.typed)
Strong == Links /\ Noted /\ Input

LEMMA Implying == Strong => InputOnce
  <1> HAVE Strong
  <1>1. IsBytes(history.typed) /\ IsBytes(queued) /\ IsBytes(kept) /\ Sorted(got) /\ (TurnOf(host) = 1 => Prefix(got, kept))
    BY Zenon DEF Strong, Noted, Links, Ground, Input, Buffers, Exact
  <1>2. Prefix(history.typed, got) BY <1>1, Joined, Zenon DEF got
  <1>3. Sorted(history.typed) /\ (TurnOf(host) = 1 => IsPrefix(history.typed, kept)) BY <1>1, <1>2, Shorter, Prefixing, Zenon
  <1> QED BY <1>3, Zenon DEF InputOnce, Sorted, kept, TurnOf

LEMMA Initially == Init => Strong
  <1> HAVE Init
  <1>1. Links /\ Begins /\ Known /\ Counted BY LinksAtFirst, Knowing, Zenon
  <1>2. Noted /\ kept = Nil /\ got = Nil BY <1>1, AtFirst, Empty, Regrouping, Zenon DEF Noted, kept, got, Begins
  <1>3. \A d \in D : Of(top, d) = First(d) + L(Nil) BY AtFirst, Zenon DEF top, D, Of
  <1>4. First(1) <= First(2) /\ NoData(Nil) /\ \A b : Ends(Nil, b) BY Numbers, Empty, Lengths DEF First, Max, NoData
  <1>5. Input
    BY <1>1, <1>2, <1>3, <1>4, Empty, NoKeys
    DEF Input, Buffers, Owned, Answered, Flowing, Exact, Base, At, Current, Awaits, Attends, Claims, Begins, Known, Counted, Idle
  <1> QED BY <1>1, <1>2, <1>5, Zenon DEF Strong

LEMMA Lasting == ASSUME Strong, [Next]_<<vars, step>>, ~refused' PROVE Strong'
  <1>1. Links /\ Links' /\ Ground /\ Ordered /\ Answers /\ Turns /\ Input /\ Recorded /\ IsBytes(history.typed) /\ IsBytes(queued)
    BY LinksLast, Zenon DEF Strong, Noted, Links, Ordered, Ground
  <1>2. Links' => Known' BY Knowing, PTL
  <1>3. Known /\ Counted /\ Known' BY <1>2, <1>1, Knowing, Zenon
  <1>4. /\ SameCounts => SameTops
        /\ KeysAreStill => SameTops /\ kept' = kept /\ history'.typed = history.typed
        /\ KeysAreStill /\ UNCHANGED queued => Unkeyed
    BY Zenon DEF KeysAreStill, SameCounts, SameTops, Unkeyed, top, kept, got, D, Of
  <1> DEFINE Done == Noted' /\ Input'
  <1> SUFFICES Done BY <1>1, Zenon DEF Strong
  <1>5. Unwritten => Noted' /\ KeysAreStill BY <1>1, Untouched, Zenon DEF Noted, KeysAreStill
  <1> USE <1>1, <1>3
  <1>6. ASSUME NEW d \in D, Type(d) PROVE Done
    <2>1. d \in {1, 2} BY Zenon DEF D
    <2>2. Key(d) = Of(top, d) + 1 BY Zenon DEF Key, top, L, Of
    <2>3. Alone(d) /\ Wrote(Of(device, d), Of(top, d) + 1, Of(device', d)) BY <1>6, <2>2, TypeEffect, Zenon
    <2>4. /\ Noted' /\ got' = got /\ kept' = (IF d = 1 THEN Push(kept, Of(top, d) + 1) ELSE kept) /\ (d = 1 => L(history.meant[1]) < Keys)
          /\ \A o \in {1, 2} : L(history'.meant[o]) = L(history.meant[o]) + (IF o = d THEN 1 ELSE 0)
      BY <1>6, <2>1, <2>3, Struck DEF Noted, got, kept, top, Of, Alone, HostIsStill
    <2>5. (\A o \in D : Of(top', o) = Of(top, o) + (IF o = d THEN 1 ELSE 0)) /\ Of(top', 1) <= First(2)
      <3>1. \A o \in D : Of(top, o) = First(o) + L(history.meant[o]) /\ Of(top', o) = First(o) + L(history'.meant[o]) BY Zenon DEF top, Of, D
      <3>2. \A o \in D : L(history.meant[o]) \in Nat BY DEF L
      <3>3. Of(top, 1) <= First(2) BY Zenon DEF Input, Buffers
      <3>4. First(1) \in Int /\ First(2) \in Int /\ Keys \in Nat /\ First(1) + Keys <= First(2) BY Numbers DEF First, Max
      <3> QED BY <2>4, <3>1, <3>2, <3>3, <3>4 DEF D
    <2> QED BY <2>3, <2>4, <2>5, TypeInput, Zenon
  <1>7. ASSUME NEW d \in D, Wait(d) \/ Choose(d, TRUE) \/ Take(d) PROVE Done
    <2>1. Alone(d) /\ SameInput(Of(device, d), Of(device', d)) BY <1>7, WaitEffect, TakeEffect, Zenon DEF Stays, Took
    <2>2. Recorded' /\ KeysAreStill BY <1>7, Untouched, Chosen, Taken, Zenon DEF D, Unwritten, KeysAreStill
    <2> QED BY <1>4, <2>1, <2>2, StayInput, Zenon DEF Noted, Alone, HostIsStill
  <1>8. ASSUME NEW d \in D, Choose(d, FALSE) PROVE Done
    <2>1. Alone(d) /\ Discarded(Of(device, d), Of(device', d)) /\ HoldOf(Of(device, d)) # "none" BY <1>8, DiscardEffect, Zenon
    <2>2. /\ Noted' /\ SameCounts /\ got' = got /\ (d # 1 => kept' = kept)
          /\ (d = 1 => kept' = SubSeq(kept, 1, L(kept) - L(BytesOf(Of(device, 1)))))
      BY <1>8, <2>1, d \in {1, 2}, Chosen, Zenon DEF D, Noted, got, kept, Of, BytesOf, Alone, HostIsStill
    <2> QED BY <1>4, <2>1, <2>2, DiscardInput, Zenon
  <1>9. ASSUME NEW d \in D, Connect(d) \/ DeviceLoses(d) \/ DeviceReceives(d) \/ \E late : DeviceSends(d, late) PROVE Done
    <2>1. Quits(d) \/ \E f : Dials(d, f) \/ Gets(d, f) \/ Emits(d, f) BY <1>9, ConnectEffect, LoseEffect, ReceiveEffect, SendEffect, Zenon
    <2>2. UNCHANGED queued BY <2>1, Zenon DEF Quits, Dials, Gets, Emits, HostIsStill
    <2>3. Noted' /\ Unkeyed BY <1>4, <1>5, <1>9, <2>2, Zenon DEF Unwritten
    <2> QED BY <2>1, <2>3, QuitInput, DialInput, GetInput, EmitInput, Zenon
  <1>10. ASSUME NEW c \in DOMAIN toHost, HostReceives(c) PROVE Done
    <2>1. Noted' /\ SameTops /\ kept' = kept /\ history'.typed = history.typed BY <1>4, <1>5, <1>10, Zenon DEF Unwritten
    <2>2. PICK f : c \in Nat /\ (Attaches(c, f) \/ Hears(f)) BY <1>10, ArriveEffect, Zenon
    <2>3. CASE Attaches(c, f)
      <3>1. IsBytes(got) /\ Prefix(history.typed, got) /\ Join(history.typed, Nil) = history.typed BY Joined, Regrouping, StillBytes, Zenon DEF got
      <3>2. Prefix(got, got) BY DEF Prefix
      <3>3. IsBytes(got') /\ Prefix(got', got) /\ (TurnOf(f) = TurnOf(host) => got' = got) BY <2>1, <2>3, <3>1, <3>2, Zenon DEF Attaches, got
      <3> QED BY <2>1, <2>2, <2>3, <3>3, AttachInput, Zenon
    <2>4. CASE Hears(f)
      <3>1. IsFrame(f) BY <2>4, Zenon DEF Hears, Arrives, Popped, Ground, Framed, Typed
      <3>2. got' = Join(got, DataOf(f))
        <4>1. IsBytes(DataOf(f)) /\ queued' = Join(queued, DataOf(f)) BY <2>4, <3>1, Zenon DEF Hears, IsFrame
        <4> QED BY <2>1, <4>1, Regrouping DEF got
      <3> QED BY <2>1, <2>4, <3>1, <3>2, HearInput, Zenon
    <2> QED BY <2>2, <2>3, <2>4, Zenon
  <1>11. CASE (\E late : HostSends(late)) \/ HostLoses \/ Expire \/ PrintsByte \/ Exits \/ UNCHANGED <<vars, step>>
    <2>1. UNCHANGED queued BY <1>11, Zenon DEF HostSends, HostLoses, Expire, PrintsByte, Exits, vars
    <2>2. Noted' /\ Unkeyed BY <1>4, <1>5, <1>11, <2>1, Zenon DEF Unwritten
    <2> QED BY <1>11, <2>2, SayEffect, LeaveEffect, IdleEffect, SayInput, RestInput, Zenon
  <1>12. CASE Reads
    <2>1. Noted' /\ SameCounts /\ kept' = kept /\ got' = got
      <3>1. /\ Recorded' /\ SameCounts /\ history'.kept = history.kept
            /\ queued # Nil /\ queued' = Pop(queued) /\ history'.typed = Push(history.typed, Front(queued))
        BY <1>12, Read, Zenon
      <3>2. Front(queued) \in Int BY <3>1, StillBytes, Zenon
      <3>3. IsBytes(Push(history.typed, Front(queued))) BY <3>2, Appending, Zenon
      <3>4. Join(Push(history.typed, Front(queued)), Pop(queued)) = Join(history.typed, queued) BY <3>1, Regrouping
      <3> QED BY <3>1, <3>3, <3>4 DEF Noted, kept, got
    <2> QED BY <1>4, <1>12, <2>1, IdleEffect, RestInput, Zenon DEF Unkeyed
  <1> HIDE DEF Done
  <1> QED BY <1>6, <1>7, <1>8, <1>9, <1>10, <1>11, <1>12, Cases, Zenon DEF Acts

\* A refused frame ends the session, and the program reads nothing more.
LEMMA Refusing == ASSUME Strong, InputOnce, ~refused, [Next]_<<vars, step>>, refused' PROVE InputOnce'
  <1>1. (\E d : DeviceReceives(d)) \/ \E c : HostReceives(c) BY Refusals, Zenon
  <1>2. history'.typed = history.typed /\ history'.kept = history.kept BY <1>1, Untouched, Zenon DEF Strong, Noted, Unwritten, KeysAreStill
  <1>3. TurnOf(host') = 1 => TurnOf(host) = 1
    <2>1. TurnOf(host) \in Nat /\ TurnOf(host) > 0 BY Zenon DEF Strong, Links, Ground, Typed, HostOK, HostNumbers
    <2>2. UNCHANGED host \/ \E f : host' = HostAttach(host, f) \/ host' = HostReceive(host, f) BY <1>1, Zenon DEF DeviceReceives, HostReceives
    <2>3. \A f : HostAttach(host, f).turn = 1 \/ HostReceive(host, f).turn = 1 => TurnOf(host) = 1 BY <2>1 DEF HostAttach, HostReceive, TurnOf
    <2> QED BY <2>2, <2>3 DEF TurnOf
  <1> QED BY <1>2, <1>3, Zenon DEF InputOnce, TurnOf

THEOREM Safety == Spec => []InputOnce
  <1> DEFINE Inv == InputOnce /\ (~refused => Strong)
  <1>1. Init => Inv BY Initially, Implying, Zenon
  <1>2. Strong' => InputOnce' BY Implying, PTL
  <1>3. Inv /\ [Next]_<<vars, step>> => Inv'
    <2>1. refused /\ InputOnce /\ [Next]_<<vars, step>> => refused' /\ InputOnce' BY Zenon DEF Next, vars, InputOnce
    <2> QED BY <1>2, <2>1, Lasting, Refusing, Zenon
  <1> QED BY <1>1, <1>3, PTL DEF Spec
=============================================================================
