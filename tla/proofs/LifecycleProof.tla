--------------------------- MODULE LifecycleProof ---------------------------
(* ClosedIsFinal holds in Lifecycle.tla for any number of session grants   *)
(* and restarts. Each session has a row of its own, and the lemma Final is *)
(* about any event whatever, so it holds for any number of sessions too.   *)
EXTENDS Lifecycle, Provers

ASSUME Defended == Without = {}

Shaped(r) == "state" \in DOMAIN r /\ "reason" \in DOMAIN r
Keeps(r, s) == r.state = "closed" => s.state = "closed" /\ s.reason = r.reason

Known(e) == \/ e.kind \in GrantEvents \cup {"Granted", "Started", "Unlisted", "Ended", "Closed"}
            \/ e.kind = "Tick" /\ e.reason \in Limits

\* LIF-10
LEMMA Final == ASSUME NEW r, Shaped(r), NEW e PROVE Keeps(r, ServerStep(r, e))
  <1>1. On("final") BY Defended DEF On
  <1> QED BY <1>1 DEF ServerStep, Keeps, Shaped

LEMMA Total == ASSUME NEW r, NEW e, Known(e) PROVE DOMAIN ServerStep(r, e) = DOMAIN r
  BY Zenon DEF ServerStep, Known, GrantEvents, Limits

Steps == row' = row \/ \E e : Known(e) /\ row' = ServerStep(row, e)

LEMMA OnlyByEvents == [Next]_<<View, step>> => Steps
  <1>1. \A kind, g, reason : \/ kind \in {"Claim", "Attached", "Parted", "RefusedStale", "Refused", "Idled"}
                             \/ kind \in {"Granted", "Started", "Unlisted", "Ended", "Closed"}
                             \/ kind = "Tick" /\ reason \in Limits
                             => Known(Event(kind, g, reason))
    BY DEF Known, Event, GrantEvents
  <1>2. \A action, e, answer : Known(e) /\ Row(action, e, answer) => Steps BY Zenon DEF Row, Steps
  <1>3. UNCHANGED server => Steps BY DEF server, Steps
  <1>4. Grant => Steps BY <1>1, Zenon DEF Grant, Steps
  <1>5. Claim \/ Revoke \/ (\E limit \in Limits : Sweep(limit)) \/ (\E g \in Grants : Relay(g) \/ SeeRefusal(g)) => Steps
    <2>1. Claim \/ Revoke \/ (\E limit \in Limits : Sweep(limit)) => Steps BY <1>1, <1>2, Zenon DEF Claim, Revoke, Sweep, Server
    <2>2. \A g : Relay(g) => Steps BY <1>1, <1>2, Zenon DEF Relay, Server
    <2>3. \A g : SeeRefusal(g) => Steps BY <1>1, <1>2, Zenon DEF SeeRefusal
    <2> QED BY <2>1, <2>2, <2>3, Zenon
  <1>6. AcceptLogin \/ ServerReceive => Steps BY <1>1, <1>2, <1>3, Zenon DEF AcceptLogin, ServerReceive
  <1>7. TimePasses \/ UNCHANGED <<View, step>> => Steps BY DEF TimePasses, View, server, Steps
  <1>8. \A action, x, y : Session(action, x) \/ SetData(action, x, y) \/ Break(action) \/ Flush \/ Login => Steps
    <2>1. Flush \/ Login => UNCHANGED row BY Zenon DEF Flush, Login, server
    <2>2. \A action, x, y : SetData(action, x, y) \/ Break(action) => UNCHANGED row BY Zenon DEF SetData, Break, server
    <2>3. \A action, e : Session(action, e) => UNCHANGED row BY Zenon DEF Session, server
    <2> QED BY <2>1, <2>2, <2>3, Zenon DEF Steps
  <1>9. \/ \E g \in Grants : Shake(g) \/ ReceiveStart(g) \/ LoseData(g)
        \/ \E x : HostTimer(x) \/ HostEnds(x)
        \/ HostReceive \/ PtyStarts \/ DataSaysClosed \/ Flush \/ Login \/ LoseControl \/ RestartHost
        => Steps
    BY <1>8, Zenon DEF Shake, ReceiveStart, LoseData, HostTimer, HostEnds, HostReceive, PtyStarts, DataSaysClosed,
                       LoseControl, RestartHost, Host
  <1> QED BY <1>4, <1>5, <1>6, <1>7, <1>9, Zenon DEF Next

THEOREM Safety == Spec => ClosedIsFinal
  <1> DEFINE Inv == Shaped(row)
             Kept == row.state = "closed" => row'.state = "closed" /\ row'.reason = row.reason
  <1>1. Init => Inv BY Zenon DEF Init, Opened, Shaped
  <1>2. Inv /\ [Next]_<<View, step>> => Inv' /\ [Kept]_View BY OnlyByEvents, Final, Total, Zenon DEF Steps, Keeps, Shaped
  <1> QED BY <1>1, <1>2, PTL DEF Spec, ClosedIsFinal
=============================================================================
