------------------------------- MODULE System -------------------------------
(* The pure modules put together: Rules decides each session grant and each *)
(* revocation, ServerSession keeps the rows, Admission decides on each      *)
(* token, and HostSession runs the PTYs.                                    *)
(*                                                                          *)
(* Alice has two devices. The server has two nodes, each of which acts on a *)
(* row at its own time. A transaction is one step, which Authorization.tla  *)
(* shows that it may be. The host h1 is honest. A thief has the keys of the *)
(* host h2, and can hand what he learns to h1.                              *)
EXTENDS Rules, ServerSession, Admission, HostSession, Sequences

CONSTANTS
  MaxSessions, MaxTokens,
  May          \* which of "reconnect", "rekey", "thief" and "swap" can happen

VARIABLES
  db,          \* Alice's grant, her devices that are not revoked, and the key of h1
  rows,        \* for each session, its record of ServerSession.tla
  tokens,      \* as in Handshake.tla, with the device, the generation, and the host key that came with it
  stream,      \* for each token: "granted", the node that relays it, or "over"
  control,     \* the node that has the control connection of h1
  held,        \* the sessions that this node takes h1 to hold
  announced,   \* the tokens that need no session.open any more
  toHost, toServer,
  host,        \* h1's record of Admission.tla
  session,     \* for each session, h1's record of HostSession.tla
  data,        \* for each token, its data connection on h1: "none", "dialed", "start" (which is on its way), "attached"
  pin,         \* for each device, its pin of h1
  \* History:
  read,        \* the tokens whose message 1 the thief has opened
  underWay,    \* the tokens whose stream had been admitted when the revocation came
  told,        \* the sessions whose session.close h1 has read
  step

server  == <<db, rows, tokens, stream, control, held, announced>>
machine == <<host, session, data>>
history == <<read, underWay, told>>
View    == <<server, toHost, toServer, machine, pin, history>>

Devices == {"d1", "d2"}
Nodes   == {"n1", "n2"}
Stolen  == "key of h2"
Issued  == 1..Len(tokens)
Of(s)   == {j \in Issued : tokens[j].sid = s}
Latest(s) == tokens[Max(Of(s))]
Event(kind, n, reason) == [kind |-> kind, generation |-> n, conn |-> n, reason |-> reason]
Message(op, n) == [op |-> op, n |-> n]
When(condition, message) == IF condition THEN <<message>> ELSE <<>>

\* Only the first device has met h1 before.
Init ==
  /\ db = [granted |-> TRUE, devices |-> Devices, key |-> "first key"]
  /\ rows = <<>> /\ tokens = <<>> /\ stream = <<>> /\ data = <<>>
  /\ control = "n1" /\ held = {} /\ announced = {} /\ toHost = <<>> /\ toServer = <<>>
  /\ host = NewHost("h1", 1) /\ session = [s \in 1..MaxSessions |-> Unheard]
  /\ pin = [d1 |-> "first key", d2 |-> "none"]
  /\ read = {} /\ underWay = {} /\ told = {} /\ step = [do |-> "Init"]

-----------------------------------------------------------------------------
(* The server.                                                             *)

Standing(d) == [owner |-> FALSE, granted |-> d.granted, assignee |-> TRUE, serverHost |-> FALSE,
                active |-> TRUE, holder |-> "none", user |-> "reported"]

\* Device d asks for session s, which is an open if s is new. The answer names the host key `key`.
Grant(d, s, aud, key) ==
  LET new == s > Len(rows)
      row == IF new THEN Opened ELSE ServerStep(rows[s], Event("Granted", 0, ""))
      j   == Len(tokens) + 1
      request == [GoodRequest EXCEPT !.caller = IF d \in db.devices THEN "person" ELSE "nobody",
                                     !.attach = IF new THEN "no" ELSE IF rows[s].state = "closed" THEN "closed" ELSE "own"]
  IN  /\ j <= MaxTokens /\ (~new => aud = Latest(s).aud)
      /\ Authorize(Standing(db), request) = 0
      /\ rows' = IF new THEN Append(rows, row) ELSE [rows EXCEPT ![s] = row]
      /\ tokens' = Append(tokens,
           [signer |-> "server", iss |-> "instance", aud |-> aud, sid |-> s, jti |-> j, exp |-> 1, cek |-> j,
            sub |-> "alice", osu |-> "u1", prf |-> "shell", wdi |-> NoIndex, own |-> FALSE,
            att |-> IF row.state = "opening" THEN "open" ELSE "attach",            \* LIF-11
            dev |-> d, generation |-> row.generation, key |-> key])
      /\ stream' = Append(stream, "granted") /\ data' = Append(data, "none")
      /\ step' = [do |-> "Grant", device |-> d, sid |-> s, aud |-> aud, key |-> key, events |-> IF new THEN {} ELSE {"Granted"}]
      /\ UNCHANGED <<db, control, held, announced, toHost, toServer, host, session, pin, history>>

\* With "swap", the server may hand out the stolen key as that of h1.
Offers == {<<"h1", db.key>>} \cup (IF "thief" \in May THEN {<<"h2", Stolen>>} ELSE {})
                            \cup (IF "swap" \in May THEN {<<"h1", Stolen>>} ELSE {})

CloseIf(reason(_)) ==
  [s \in DOMAIN rows |-> IF reason(s) = "" THEN rows[s] ELSE ServerStep(rows[s], Event("Closed", 0, reason(s)))]

\* AUZ-19: one revocation, of Alice's grant or of a device, with the sessions that it ends.
Revoke(what) ==
  /\ db.granted /\ db.devices = Devices
  /\ db' = [db EXCEPT !.granted = what # "grant", !.devices = @ \ {what}]
  /\ rows' = CloseIf(LAMBDA s : IF Latest(s).dev = what THEN "device_revoked" ELSE Revoked(Standing(db')))
  /\ underWay' = {j \in Issued : stream[j] \in Nodes \/ data[j] = "start"}
  /\ step' = [do |-> "Revoke", what |-> what, events |-> {"Closed"}]
  /\ UNCHANGED <<tokens, stream, control, held, announced, toHost, toServer, machine, pin, read, told>>

Current(j) == LET row == rows[tokens[j].sid] IN row.generation = tokens[j].generation /\ row.grant # "void"

\* RLY-10, RLY-12: the node that has a stream reads its row, and cuts it.
Cut(j) ==
  /\ stream[j] \in Nodes /\ ~Current(j) /\ stream' = [stream EXCEPT ![j] = "over"]
  /\ step' = [do |-> "Cut", jti |-> j]
  /\ UNCHANGED <<db, rows, tokens, control, held, announced, toHost, toServer, machine, pin, history>>

\* WSC-19, LIF-19: the node that has the control connection reads a row.
Order(s) ==
  /\ \/ /\ rows[s].state = "closed" /\ s \in held /\ held' = held \ {s} /\ UNCHANGED announced
        /\ toHost' = Append(toHost, Message("close", s))
     \/ LET j == Latest(s).jti IN
        /\ Latest(s).aud = "h1" /\ Current(j) /\ j \notin announced
        /\ held' = held \cup {s} /\ announced' = announced \cup {j}
        /\ toHost' = Append(toHost, Message("open", j))
  /\ step' = [do |-> "Order", sid |-> s]
  /\ UNCHANGED <<db, rows, tokens, stream, control, toServer, machine, pin, history>>

\* WSC-21, WSC-32
HearStarted ==
  /\ toServer # <<>> /\ toServer' = Tail(toServer)
  /\ LET s == Head(toServer) IN
     /\ rows' = [rows EXCEPT ![s] = ServerStep(@, Event("Started", 0, ""))]
     /\ toHost' = toHost \o When(rows[s].state = "closed" /\ On("late_start"), Message("close", s))
     /\ step' = [do |-> "HearStarted", sid |-> s, events |-> {"Started"}]
  /\ UNCHANGED <<db, tokens, stream, control, held, announced, machine, pin, history>>

\* WSC-26, WSC-27: the control connection breaks with all that is in flight, and h1 logs in at the other node.
Reconnect ==
  /\ "reconnect" \in May /\ control = "n1" /\ control' = "n2" /\ toHost' = <<>> /\ toServer' = <<>>
  /\ announced' = Issued
  /\ LET kind(s) == IF Listed(session[s]) THEN "Started" ELSE "Unlisted" IN
     /\ rows' = [s \in DOMAIN rows |-> IF Latest(s).aud = "h1" THEN ServerStep(rows[s], Event(kind(s), 0, "")) ELSE rows[s]]
     \* A session that is still opening may yet get its PTY, so it is held although it is not listed.
     /\ held' = {s \in DOMAIN rows : Listed(session[s]) \/ (Latest(s).aud = "h1" /\ rows'[s].state # "closed")}
     /\ step' = [do |-> "Reconnect", events |-> {kind(s) : s \in DOMAIN rows}]
  /\ UNCHANGED <<db, tokens, stream, machine, pin, history>>

\* LIF-6, LIF-7: h1 is stopped and paired again, with a new key.
Rekey ==
  /\ "rekey" \in May /\ db.key = "first key" /\ db' = [db EXCEPT !.key = "second key"]
  /\ rows' = CloseIf(LAMBDA s : IF Latest(s).aud = "h1" THEN "host_rekeyed" ELSE "")
  /\ held' = {} /\ toHost' = <<>> /\ toServer' = <<>>
  /\ host' = AfterRestart(host) /\ session' = [s \in DOMAIN session |-> Unheard] /\ data' = [j \in Issued |-> "none"]
  /\ step' = [do |-> "Rekey"]
  /\ UNCHANGED <<tokens, stream, control, announced, pin, history>>

-----------------------------------------------------------------------------
(* A device, and the thief.                                                *)

\* DEV-23: at a warning Alice compares fingerprints, and agrees only to the key that h1 has.
Trusts(t) == t.aud = "h1" /\ On("pin") /\ pin[t.dev] # "none" => t.key \in {pin[t.dev], db.key}

\* RLY-16: a node admits the stream in a transaction on the row. Message 1 follows at once.
\* Which node makes no difference, so each device has its own.
Connect(j) ==
  LET n == IF tokens[j].dev = "d1" THEN "n1" ELSE "n2" IN
  /\ stream[j] = "granted" /\ Trusts(tokens[j]) /\ Current(j)
  /\ rows' = [rows EXCEPT ![tokens[j].sid] = ServerStep(@, Event("Claim", tokens[j].generation, ""))]
  /\ stream' = [stream EXCEPT ![j] = n]
  /\ read' = IF tokens[j].key = Stolen THEN read \cup {j} ELSE read
  /\ pin' = IF tokens[j].key = Stolen /\ tokens[j].aud = "h1" THEN [pin EXCEPT ![tokens[j].dev] = Stolen] ELSE pin   \* DEV-22
  /\ step' = [do |-> "Connect", jti |-> j, node |-> n, events |-> {"Claim"}]
  /\ UNCHANGED <<db, tokens, control, held, announced, toHost, toServer, machine, underWay, told>>

\* Token j comes with the ephemeral key e, on the data connection that h1 has dialed for token c.
Present(action, c, j, e) ==
  LET check == Failed(host, tokens[c].sid, tokens[j], e) IN
  /\ data[c] = "dialed" /\ host' = AfterPresent(host, tokens[j], check)
  /\ data' = [data EXCEPT ![c] = IF check = 0 THEN "start" ELSE "none"]
  /\ pin' = IF check = 0 /\ e = j THEN [pin EXCEPT ![tokens[j].dev] = tokens[j].key] ELSE pin   \* DEV-22, DEV-24
  /\ step' = [do |-> action, jti |-> j, conn |-> c, check |-> check]
  /\ UNCHANGED <<server, toHost, toServer, session, history>>

Shake(j) == stream[j] \in Nodes /\ tokens[j].key = db.key /\ Present("Shake", j, j, j)

\* The thief's ephemeral key is 0.
Steal(c, j) == j \in read /\ Present("Steal", c, j, 0)

-----------------------------------------------------------------------------
(* The host.                                                               *)

\* It ignores a session.close for a session that it does not have (WSC-24).
HostReceive ==
  /\ toHost # <<>> /\ toHost' = Tail(toHost)
  /\ LET n == Head(toHost).n IN
     IF Head(toHost).op = "open"
     THEN /\ data' = [data EXCEPT ![n] = "dialed"] /\ step' = [do |-> "Dial", jti |-> n]
          /\ UNCHANGED <<host, session, told>>
     ELSE LET next == HostStep(session[n], Event("Closed", 0, "")) IN
          /\ IF session[n] = Unheard /\ \A j \in Of(n) : data[j] = "none" THEN UNCHANGED <<host, session>>
             ELSE host' = AfterEnd(host, n) /\ session' = [session EXCEPT ![n] = next.state]
          /\ data' = [j \in Issued |-> IF j \in Of(n) /\ "CloseAll" \in next.effects THEN "none" ELSE data[j]]
          /\ told' = told \cup {n} /\ step' = [do |-> "HearClose", sid |-> n]
  /\ UNCHANGED <<server, toServer, pin, read, underWay>>

\* start arrives. The PTY is there at once: Lifecycle.tla has the time in between.
Start(j) ==
  LET t     == tokens[j]
      s     == t.sid
      kind  == IF t.att = "open" THEN "Open" ELSE "Attach"
      next  == HostStep(session[s], Event(kind, j, ""))
      ok    == FailedAtStart(host, t) = 0 /\ "Refuse" \notin next.effects
      fresh == ok /\ "StartPTY" \in next.effects
  IN  /\ data[j] = "start"
      /\ host' = IF ok THEN AfterStart(host, t) ELSE host
      /\ session' = IF ok THEN [session EXCEPT ![s] = HostStep(next.state, Event("PTYStarted", 0, "")).state] ELSE session
      /\ data' = [c \in Issued |-> IF c = j THEN (IF ok THEN "attached" ELSE "none")
                                   ELSE IF ok /\ c = session[s].conn THEN "none" ELSE data[c]]
      /\ toServer' = toServer \o When(fresh, s)
      /\ step' = [do |-> "Start", jti |-> j, ok |-> ok, events |-> IF fresh THEN {kind, "PTYStarted"} ELSE {kind}]
      /\ UNCHANGED <<server, toHost, pin, history>>

-----------------------------------------------------------------------------
\* What the server and h1 do by themselves.
Settle == HearStarted \/ HostReceive \/ (\E j \in Issued : Cut(j)) \/ \E s \in DOMAIN rows : Order(s)

Next ==
  \/ \E d \in Devices, s \in (1..Len(rows) + 1) \cap 1..MaxSessions, o \in Offers : Grant(d, s, o[1], o[2])
  \/ \E what \in Devices \cup {"grant"} : Revoke(what)
  \/ \E j \in Issued : Shake(j) \/ Start(j) \/ Connect(j) \/ \E c \in Issued : Steal(c, j)
  \/ Settle \/ Reconnect \/ Rekey

Spec == Init /\ [][Next]_<<View, step>>

-----------------------------------------------------------------------------
(* Properties.                                                             *)

IsRevoked(t) == ~db.granted \/ t.dev \notin db.devices
StartsFor(j) == data[j] # "attached" /\ data'[j] = "attached"

\* AUZ-1, AUZ-4, AUZ-19, RLY-16: after a revocation the server issues no token and admits no stream for what it has revoked.
RevokedGetsNothing == [][\A j \in DOMAIN tokens' :
  IsRevoked(tokens'[j]) => j \in Issued /\ (stream[j] = "granted" => stream'[j] = "granted")]_View

\* AUZ-19: so a PTY starts, or is attached, only for a stream that the server had admitted before.
OnlyUnderWayStarts == [][\A j \in Issued : IsRevoked(tokens[j]) /\ StartsFor(j) => j \in underWay]_View

\* WSC-24: and not even that, once the host has read session.close.
ToldStartsNothing == \A s \in told : ~Running(session[s]) /\ PtysOf(host, s) = {}

\* AUZ-19, LIF-19, WSC-27, WSC-32: when server and host have nothing left to do, no revoked session has a PTY or a stream.
RevokedEnds == ~ENABLED Settle =>
  \A j \in Issued : IsRevoked(tokens[j]) => stream[j] \notin Nodes /\ (IsRevoked(Latest(tokens[j].sid)) => ~Running(session[tokens[j].sid]))

\* ADM-6, ADM-20: the host's two records tell of the same PTYs.
RecordsAgree == \A s \in DOMAIN session : Running(session[s]) <=> \E p \in host.ptys : PtysOf(host, s) = {p}

\* ADM-2, ADM-5: a token that the thief has read gets him nothing on h1.
ThiefGetsNothing == [][step'.do = "Steal" => step'.check # 0]_View

\* DEV-22, DEV-23: a device that has met h1 never takes the thief for it, whatever key the server hands out.
PinHolds == \A j \in read : tokens[j].aud = "h1" => tokens[j].dev # "d1"

(* Claims that are meant to be false.                                      *)

\* AUZ-19: a start that is on its way is not called back.
NoPtyAfterRevocation == [][\A j \in Issued : StartsFor(j) => ~IsRevoked(tokens[j])]_View

\* DEV-22: a device without a pin takes the key that it is given.
FirstUseIsSafe == \A j \in read : tokens[j].aud # "h1"
=============================================================================
