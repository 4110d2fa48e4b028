--------------------------- MODULE HandshakeProof ---------------------------
(* AdmittedOnce, OwnSessionUser and OnePtyPerSession hold in Handshake.tla *)
(* for any people, hosts, sessions, tokens, clocks and faults.             *)
EXTENDS Handshake, AdmissionLemmas

ASSUME Numbers == Expiries \subseteq Int

Kinds == {"open", "attach"}
IsToken(t, j) == t.jti = j /\ t.exp \in Int /\ t.att \in Kinds
IsChannel(c) == "host" \in DOMAIN c /\ "token" \in DOMAIN c /\ c.host \in Hosts /\ c.token.att \in Kinds

Tokens ==
  /\ \E S : tokens \in Seq(S)
  /\ uses \in Seq(Nat) /\ Len(uses) = Len(tokens)
  /\ \A j \in Issued : IsToken(tokens[j], j)
Net == "message1" \in DOMAIN net /\ \A m \in net.message1 : m.jti \in Issued
Records == DOMAIN host = Hosts /\ \A h \in Hosts : Sound(host[h]) /\ host[h].id = h
Open == \A c \in channels : IsChannel(c)

\* The heart of it: the one host that could admit a token again knows of its use.
Remembered == \A j \in Issued : \/ uses[j] = 0
                                \/ uses[j] = 1 /\ tokens[j].aud \in Hosts /\ Used(host[tokens[j].aud], tokens[j])
Bound == \A s \in starts : s.host \in Hosts /\ Binds(host[s.host], s.token)

Inv == Tokens /\ Net /\ Records /\ Open /\ Remembered /\ Bound

Moves(h, g) == Follows(host[h], g) /\ host' = [host EXCEPT ![h] = g]
Onward == /\ Records'
          /\ \A h \in Hosts : \A t : /\ t.exp \in Int /\ Used(host[h], t) => Used(host'[h], t)
                                     /\ Binds(host[h], t) => Binds(host'[h], t)

LEMMA Moving == ASSUME Records, NEW h \in Hosts, NEW g, Moves(h, g) PROVE Onward /\ host'[h] = g
  BY DEF Moves, Onward, Records, Follows

LEMMA Staying == ASSUME Records, UNCHANGED host PROVE Onward
  BY Zenon DEF Onward, Records

LEMMA Lasting == ASSUME Inv, Onward, UNCHANGED tokens
                 PROVE  /\ UNCHANGED uses => Tokens' /\ Remembered'
                        /\ UNCHANGED starts => Bound'
                        /\ "message1" \in DOMAIN net' /\ net'.message1 = net.message1 => Net'
  <1>1. \A j \in Issued : tokens[j].exp \in Int BY Zenon DEF Inv, Tokens, IsToken
  <1>2. Issued' = Issued BY Zenon DEF Issued
  <1>3. UNCHANGED uses => Tokens' BY <1>2, Zenon DEF Inv, Tokens
  <1>4. UNCHANGED uses => Remembered' BY <1>1, <1>2 DEF Inv, Remembered, Onward
  <1>5. UNCHANGED starts => Bound' BY DEF Inv, Bound, Onward
  <1> QED BY <1>2, <1>3, <1>4, <1>5, Zenon DEF Inv, Net

Quiet == UNCHANGED <<tokens, uses, starts>> /\ "message1" \in DOMAIN net' /\ net'.message1 = net.message1

LEMMA Quietly == ASSUME Inv, Onward, Quiet, Open' PROVE Inv'
  <1>1. UNCHANGED tokens /\ UNCHANGED uses /\ UNCHANGED starts BY DEF Quiet
  <1> QED BY <1>1, Lasting, Zenon DEF Quiet, Onward, Inv

LEMMA Idly == ASSUME Inv, Quiet, UNCHANGED host, Open' PROVE Inv'
  <1>1. Onward BY Staying, Zenon DEF Inv
  <1> QED BY <1>1, Quietly, Zenon

LEMMA Initially == Init => Inv
  <1> HAVE Init
  <1>1. Records BY NewHostIsSound, Zenon DEF Init, Records
  <1>2. tokens = <<>> /\ uses = <<>> BY Zenon DEF Init
  <1>3. tokens \in Seq({}) BY <1>2
  <1>4. Tokens /\ Remembered BY <1>2, <1>3 DEF Tokens, Remembered, Issued
  <1>5. Net /\ Open /\ Bound BY Zenon DEF Init, Net, Open, Bound
  <1> QED BY <1>1, <1>4, <1>5 DEF Inv

LEMMA Issuing == Inv /\ ServerStep => Inv'
  <1> HAVE Inv /\ ServerStep
  <1>1. PICK r \in Requests, exp \in Expiries, forger \in Forgers : \E s : Issue(r, exp, s, forger) BY Zenon DEF ServerStep
  <1>2. r.att \in Kinds /\ exp \in Int
    <2>1. \A t : \A x \in Further(t) : x.att \in Kinds
      <3>1. \A t, sub, osu, prf, att : Request(t, sub, osu, prf, att).att = att BY DEF Request
      <3> QED BY <3>1 DEF Further, Kinds
    <2> DEFINE first == [sid : {Cardinality(Sessions) + 1} \cap 1..MaxSessions, aud : Hosts, sub : People,
                         osu : IF Issued = {} THEN {"u1"} ELSE SessionUsers, prf : {"shell"}, att : {"open"}]
               further == {Further(tokens[j]) : j \in Issued}
    <2>2. \A x \in first : x.att = "open" BY Zenon
    <2>3. r \in (UNION further) \cup first BY Zenon DEF Requests
    <2>4. \A x \in UNION further : \E t : x \in Further(t) BY Zenon
    <2> HIDE DEF first, further
    <2>5. "open" \in Kinds BY Zenon DEF Kinds
    <2> QED BY <2>1, <2>2, <2>3, <2>4, <2>5, Numbers, Zenon
  <1>3. PICK t : tokens' = Append(tokens, t) /\ t.jti = Len(tokens) + 1 /\ t.exp = exp /\ t.att = r.att
    <2> DEFINE new == [sid |-> r.sid, aud |-> r.aud, sub |-> r.sub, osu |-> r.osu, prf |-> r.prf, att |-> r.att,
                       jti |-> Len(tokens) + 1, exp |-> exp, wdi |-> NoIndex, own |-> FALSE,
                       cek |-> IF forger = "" THEN DeviceKey(Len(tokens) + 1) ELSE "relay",
                       signer |-> IF forger = "relay" THEN "relay" ELSE "server",
                       iss |-> IF forger = "another" THEN "another" ELSE "instance"]
    <2>1. tokens' = Append(tokens, new) BY <1>1, Zenon DEF Issue
    <2>2. new.jti = Len(tokens) + 1 /\ new.exp = exp /\ new.att = r.att BY Zenon
    <2> HIDE DEF new
    <2> QED BY <2>1, <2>2, Zenon
  <1>4. uses' = Append(uses, 0) /\ UNCHANGED <<host, channels, starts>> BY <1>1, Zenon DEF Issue
  <1>5. "message1" \in DOMAIN net' /\ \A m \in net'.message1 : m \in net.message1 \/ m.jti = Len(tokens) + 1
    <2>1. UNCHANGED net \/ \E e, s, p : net' = [net EXCEPT !.message1 = @ \cup {Message1(e, s, p, Len(tokens) + 1)}] BY <1>1, Zenon DEF Issue
    <2>2. \A e, s, p, j : Message1(e, s, p, j).jti = j BY DEF Message1
    <2>3. "message1" \in DOMAIN net BY Zenon DEF Inv, Net
    <2> QED BY <2>1, <2>2, <2>3
  <1>6. PICK S : tokens \in Seq(S) BY Zenon DEF Inv, Tokens
  <1>7. Append(tokens, t) \in Seq(S \cup {t}) BY <1>6
  <1>8. Tokens'
    <2>1. (\E T : tokens \in Seq(T))' BY <1>3, <1>7, Zenon
    <2>2. (uses \in Seq(Nat) /\ Len(uses) = Len(tokens))' BY <1>3, <1>4, uses \in Seq(Nat), Len(uses) = Len(tokens) DEF Inv, Tokens
    <2>3. (\A j \in Issued : IsToken(tokens[j], j))' BY <1>2, <1>3, \A j \in Issued : IsToken(tokens[j], j) DEF Inv, Tokens, Issued, IsToken
    <2> QED BY <2>1, <2>2, <2>3, Zenon DEF Tokens
  <1>9. Len(uses) = Len(tokens) /\ Remembered /\ Net BY Zenon DEF Inv, Tokens
  <1>10. Remembered' BY <1>3, <1>4, <1>9 DEF Remembered, Issued
  <1>11. Net' BY <1>3, <1>5, <1>9 DEF Net, Issued
  <1> QED BY <1>4, <1>8, <1>10, <1>11, Zenon DEF Inv, Records, Open, Bound

LEMMA Admitting == Inv /\ PresentStep => Inv'
  <1> HAVE Inv /\ PresentStep
  <1>1. PICK h \in Hosts, sid \in Sessions : \E m \in net.message1 \cup ForgedMessage1s(h, sid) : Present(h, sid, m)
    BY Zenon DEF PresentStep
  <1>2. PICK m1 \in net.message1 \cup ForgedMessage1s(h, sid) : Present(h, sid, m1) BY <1>1, Zenon
  <1> DEFINE j == m1.jti
             t == tokens[j]
             check == IF m1.s = h /\ m1.prologue = Prologue(sid, h) THEN Failed(host[h], sid, t, m1.e) ELSE 1
             after == AfterPresent(host[h], t, check)
  <1>3. j \in Issued
    <2>1. \A e, s, p, i : Message1(e, s, p, i).jti = i BY DEF Message1
    <2>2. \A m \in ForgedMessage1s(h, sid) : m.jti \in Issued BY <2>1 DEF ForgedMessage1s
    <2> QED BY <2>2, Zenon DEF Inv, Net
  <1>4. IsToken(t, j) /\ Sound(host[h]) /\ host[h].id = h BY <1>3, Zenon DEF Inv, Tokens, Records
  <1>5. On("start") BY Defended DEF On
  <1>6. /\ host' = [host EXCEPT ![h] = after] /\ UNCHANGED <<tokens, starts>>
        /\ check # 0 => UNCHANGED <<channels, net, uses>>
        /\ check = 0 => uses' = [uses EXCEPT ![t.jti] = @ + 1]
    BY <1>2, <1>5, Zenon DEF Present
  <1>7. check = 0 => /\ "message1" \in DOMAIN net' /\ net'.message1 = net.message1
                     /\ \A c \in channels' : c \in channels \/ IsChannel(c)
    <2> DEFINE key == Key(m1, ResponderKey(t.jti, uses[t.jti] + 1))
               new == [host |-> h, sid |-> sid, token |-> t, key |-> key, running |-> FALSE, sent |-> <<>>, got |-> <<>>]
               all == net.message2 \cup {[key |-> key, host |-> h, sid |-> sid]}
    <2>1. check = 0 => channels' = channels \cup {new} /\ net' = [net EXCEPT !.message2 = all] BY <1>2, <1>5, Zenon DEF Present
    <2>2. IsChannel(new) BY <1>4 DEF IsChannel, IsToken
    <2>3. "message1" \in DOMAIN net BY Zenon DEF Inv, Net
    <2> HIDE DEF new, all, check
    <2> QED BY <2>1, <2>2, <2>3, Zenon
  <1>8. check = 0 => ~Used(host[h], t) /\ t.aud = h BY <1>4, UsedIsRefused
  <1> HIDE DEF check
  <1>9. Follows(host[h], after) /\ (check = 0 => Used(after, t)) BY <1>4, Presenting, Zenon DEF IsToken
  <1> HIDE DEF after, j
  <1>10. Onward /\ host'[h] = after BY <1>6, <1>9, Moving, Zenon DEF Moves, Inv
  <1>11. CASE check # 0
    <2>1. Quiet /\ Open' BY <1>6, <1>11, Zenon DEF Quiet, Inv, Net, Open
    <2> QED BY <2>1, <1>10, Quietly, Zenon
  <1>12. CASE check = 0
    <2>1. UNCHANGED tokens /\ UNCHANGED starts /\ uses' = [uses EXCEPT ![j] = @ + 1] BY <1>4, <1>6, <1>12, Zenon DEF IsToken
    <2>2. uses[j] = 0 BY <1>3, <1>8, <1>12, Zenon DEF Inv, Remembered
    <2>3. uses \in Seq(Nat) /\ Len(uses) = Len(tokens) /\ \A i \in Issued : tokens[i].exp \in Int BY Zenon DEF Inv, Tokens, IsToken
    <2>4. uses' \in Seq(Nat) /\ Len(uses') = Len(uses) /\ \A i \in Issued : uses'[i] = IF i = j THEN 1 ELSE uses[i]
      BY <1>3, <2>1, <2>2, <2>3 DEF Issued
    <2>5. Issued' = Issued BY <2>1, Zenon DEF Issued
    <2>6. Tokens'
      <3>1. UNCHANGED tokens /\ uses' \in Seq(Nat) /\ Len(uses') = Len(tokens) /\ Tokens BY <2>1, <2>3, <2>4, Zenon DEF Inv
      <3> QED BY <3>1, <2>5, Zenon DEF Tokens
    <2>7. Remembered'
      <3>1. /\ Remembered /\ UNCHANGED tokens /\ t.aud = h /\ Used(host'[h], t)
            /\ \A i \in Issued : tokens[i].exp \in Int /\ uses'[i] = IF i = j THEN 1 ELSE uses[i]
        BY <1>8, <1>9, <1>10, <1>12, <2>1, <2>3, <2>4, Zenon DEF Inv
      <3> QED BY <3>1, <2>5, <1>10 DEF Remembered, Onward
    <2>8. Bound' /\ Net' BY <1>7, <1>10, <1>12, <2>1, Lasting, Zenon
    <2> QED BY <1>7, <1>10, <1>12, <2>6, <2>7, <2>8, Zenon DEF Inv, Onward, Open
  <1> QED BY <1>11, <1>12, Zenon

LEMMA Receiving == ASSUME Inv, NEW c \in channels, NEW frame, HostReceive(c, frame) PROVE Inv'
  <1> DEFINE check == IF ~Decrypts(frame, c.key, "device", c.got) THEN 1
                      ELSE IF c.running THEN 0 ELSE FailedAtStart(host[c.host], c.token)
             next == [c EXCEPT !.got = Append(@, frame.body)]
  <1>1. /\ UNCHANGED <<tokens, net, uses>>
        /\ check # 0 => UNCHANGED <<host, channels, starts>>
        /\ check = 0 /\ c.running => channels' = (channels \ {c}) \cup {next} /\ UNCHANGED <<host, starts>>
        /\ check = 0 /\ ~c.running => Run(host[c.host], next, channels \ {c})
    BY Zenon DEF HostReceive
  <1>2. IsChannel(next) /\ next.host = c.host /\ next.token = c.token /\ Open BY Zenon DEF Inv, Open, IsChannel
  <1>3. check = 0 /\ ~c.running => FailedAtStart(host[c.host], c.token) = 0 OBVIOUS
  <1> HIDE DEF check, next
  <1>4. CASE check # 0 \/ c.running
    <2>1. Quiet /\ UNCHANGED host /\ Open' BY <1>1, <1>2, <1>4, Zenon DEF Quiet, Inv, Net, Open
    <2> QED BY <2>1, Idly, Zenon
  <1>5. CASE check = 0 /\ ~c.running
    <2> DEFINE g == AfterStart(host[c.host], c.token)
    <2>1. Run(host[c.host], next, channels \ {c}) /\ UNCHANGED tokens /\ UNCHANGED net /\ UNCHANGED uses BY <1>1, <1>5, Zenon
    <2>2. c.host \in Hosts /\ c.token.att \in {"open", "attach"} /\ Sound(host[c.host]) /\ host[c.host].id = c.host
      BY Zenon DEF Inv, Open, IsChannel, Records, Kinds
    <2>3. Follows(host[c.host], g) /\ Binds(g, c.token) BY <1>3, <1>5, <2>2, Starting
    <2>4. host' = [host EXCEPT ![c.host] = g] BY <1>2, <2>1, <2>2, Zenon DEF Run
    <2> HIDE DEF g
    <2>5. Onward /\ host'[c.host] = g BY <2>2, <2>3, <2>4, Moving, Zenon DEF Moves, Inv
    <2>6. Open' BY <1>2, <2>1, Zenon DEF Run, Open, IsChannel
    <2>7. \A s \in starts' : s \in starts \/ (s.host = c.host /\ s.token = c.token)
      <3>1. starts' = starts \cup {[host |-> next.host, token |-> next.token, key |-> next.key]} BY <2>1, Zenon DEF Run
      <3> QED BY <3>1, <1>2
    <2>8. Bound' BY <2>2, <2>3, <2>5, <2>7, Bound DEF Inv, Bound, Onward
    <2>9. Tokens' /\ Remembered' /\ Net' BY <2>1, <2>5, Lasting, "message1" \in DOMAIN net, Zenon DEF Inv, Net
    <2> QED BY <2>5, <2>6, <2>8, <2>9, Zenon DEF Inv, Onward
  <1> QED BY <1>4, <1>5, Zenon

LEMMA Becoming == ASSUME Inv, NEW h \in Hosts, NEW g, NEW closed, NEW what, Follows(host[h], g), Becomes(h, g, closed, what)
                  PROVE  Inv'
  <1>1. Moves(h, g) /\ Quiet /\ Open' BY Zenon DEF Becomes, Moves, Quiet, Inv, Net, Open
  <1>2. Onward BY <1>1, Moving, Zenon DEF Inv
  <1> QED BY <1>1, <1>2, Quietly, Zenon

LEMMA Inductive == Inv /\ [Next]_vars => Inv'
  <1> HAVE Inv /\ [Next]_vars
  <1>1. "message1" \in DOMAIN net /\ Open /\ \A h \in Hosts : Sound(host[h]) BY Zenon DEF Inv, Net, Records
  <1>2. DeviceStep \/ (\E h \in Hosts : StealKey(h)) \/ UNCHANGED vars => Quiet /\ UNCHANGED host /\ Open'
    BY <1>1, Zenon DEF DeviceStep, DeviceFinish, DeviceSend, DeviceReceive, StealKey, vars, View, Quiet, Open
  <1>3. \A c \in channels : HostSend(c) => Quiet /\ UNCHANGED host /\ Open' BY <1>1, Zenon DEF HostSend, Quiet, Open, IsChannel
  <1>4. ASSUME NEW h \in Hosts, (\E sid : End(h, sid)) \/ (\E now : SetClock(h, now)) \/ Forget(h) \/ Restart(h) \/ GrowLeeway(h)
        PROVE  Inv'
    <2>1. Sound(host[h]) BY <1>1, Zenon
    <2>2. \E g, closed, what : Follows(host[h], g) /\ Becomes(h, g, closed, what)
      BY <1>4, <2>1, Ending, Timing, Forgetting, Restarting, Zenon DEF End, SetClock, Forget, Restart, GrowLeeway
    <2> QED BY <2>2, Becoming, Zenon
  <1> QED BY <1>2, <1>3, <1>4, Idly, Issuing, Admitting, Receiving, Zenon DEF Next, ChannelStep, HostStep

THEOREM Safety == Spec => [](AdmittedOnce /\ OwnSessionUser /\ OnePtyPerSession)
  <1>1. Inv => AdmittedOnce BY DEF Inv, Remembered, AdmittedOnce
  <1>2. Inv => OwnSessionUser /\ OnePtyPerSession BY DEF Inv, Bound, Records, Sound, Accounts, Binds, OwnSessionUser, OnePtyPerSession
  <1> QED BY <1>1, <1>2, Initially, Inductive, PTL DEF Spec
=============================================================================
