----------------------------- MODULE Handshake -----------------------------
(* The handshake and admission of bothy-terminal/1 against a hostile relay. *)
(*                                                                         *)
(* The relay is the network. Whatever is sent stays in `net`, and the      *)
(* relay delivers any of it, to anyone, in any order, any number of times  *)
(* or never. It can make a host answer for any session. It knows every     *)
(* token that the server issues, and the private keys of the Insiders,     *)
(* who are enrolled and get valid tokens of their own.                     *)
(*                                                                         *)
(* Cryptography is symbolic, under these assumptions:                      *)
(*  - A key pair is a name. Computing DH(a, b) takes the private half of a *)
(*    or of b. Honest ephemeral keys are new each time (CHN-7).            *)
(*  - Hashes and the KDF do not collide, so a key is the transcript that   *)
(*    it is derived from, and the cek of a key is that key's name.         *)
(*  - Making or reading a ciphertext takes its key. It decrypts under that *)
(*    key and nonce alone.                                                 *)
(*  - Only the server can sign a token with the server's key.              *)
EXTENDS Admission, Sequences, FiniteSets, TLC

CONSTANTS
  People, Insiders, Hosts,
  MaxSessions, MaxTokens,
  MaxFrames,   \* on each channel, each way; a device's first frame is start
  Expiries,    \* a token may have any of these as exp, so the server's clock is free
  MaxClock,    \* a host's clock runs from 0 to this
  Leeway,
  Faults       \* what else may happen: see the last group of actions

ASSUME \A name \in Faults :
  Assert(name \in {"restart", "clock_back", "leeway_grows", "key_theft", "forgery", "evil_server", "evil_signer"},
         <<"Handshake.tla has no fault", name>>)

VARIABLES
  tokens,      \* the tokens issued so far; a token's jti is its place here
  device,      \* for the jti of each honest request, the device's end of the channel
  host,        \* for each host, its record of Admission.tla
  channels,    \* the hosts' ends of their channels
  net,         \* every message that a device or a host has sent
  stolen,      \* the hosts whose static key the relay has
  \* History, which only the properties read:
  uses,        \* for each jti, how often a host admitted it
  starts,      \* every PTY started or attached: [host, token, key]
  settled,     \* the keys that devices had agreed on before the first theft
  step         \* the last step, for people and for the Go tests; no part of View

View == <<tokens, device, host, channels, net, stolen, uses, starts, settled>>
vars == <<View, step>>

-----------------------------------------------------------------------------
(* Keys and messages. A host's static key has the name of the host.        *)

DeviceKey(jti) == "e" \o ToString(jti)
ResponderKey(jti, n) == "f" \o ToString(jti) \o "." \o ToString(n)

Prologue(sid, h) == IF On("prologue") THEN <<sid, h>> ELSE <<>>      \* CHN-2

\* -> e, es: the token, sealed for the static key s.
Message1(e, s, prologue, jti) == [e |-> e, s |-> s, prologue |-> prologue, jti |-> jti]

\* <- e, ee: the transport key, which is also what message 2 proves.
Key(m1, f) == [m1 |-> m1, f |-> f]

\* CHN-8. The body says who wrote it and when, so that no two are alike.
Frame(key, from, n, writer) == [key |-> key, from |-> from, n |-> n, body |-> <<writer, n>>]

Decrypts(frame, key, from, got) ==                                   \* CHN-10
  frame.key = key /\ frame.from = from /\ (On("nonce") => frame.n = Len(got))

\* In `step`, a channel goes by the name of the responder's ephemeral key.
Name(frame) == [channel |-> frame.key.f, by |-> frame.body[1], n |-> frame.n]

\* What the relay can do with what it knows.
Issued == 1..Len(tokens)
RelayEphemerals == {"relay"} \cup {DeviceKey(j) : j \in {i \in Issued : tokens[i].sub \in Insiders}}
KnowsDH(a, b) == {a, b} \cap (RelayEphemerals \cup stolen) # {}
Opens(m1) == KnowsDH(m1.e, m1.s)
Knows(key) == Opens(key.m1) /\ KnowsDH(key.m1.e, key.f)

\* Forgeries that could decrypt. Any other fails like a misdelivered message.
ForgedMessage1s(h, sid) ==
  {m \in {Message1(e, h, Prologue(sid, h), j) :
            e \in {"relay"} \cup {DeviceKey(i) : i \in Issued}, j \in Issued} : Opens(m)}
ForgedMessage2s(m1) == IF Opens(m1) THEN {Key(m1, "relay")} ELSE {}
ForgedFrames(key, from, got) == IF Knows(key) THEN {Frame(key, from, Len(got), "relay")} ELSE {}

-----------------------------------------------------------------------------
Init ==
  /\ tokens = <<>> /\ device = <<>> /\ channels = {}
  /\ host = [h \in Hosts |-> NewHost(h, Leeway)]
  /\ net = [message1 |-> {}, message2 |-> {}, frames |-> {}]
  /\ stolen = {} /\ uses = <<>> /\ starts = {} /\ settled = {}
  /\ step = [do |-> "Init"]

(* The server. A session belongs to one person on one host. The server     *)
(* learns late whether a PTY has started, so a further token of a session  *)
(* may say open or attach. It may give anyone either session user, as it   *)
(* would after an old backup was restored. Hosts do not rely on its record *)
(* of a session either: an attach may name another person, session user or *)
(* profile.                                                                *)
Sessions == {tokens[j].sid : j \in Issued}

Request(t, sub, osu, prf, att) == [sid |-> t.sid, aud |-> t.aud, sub |-> sub, osu |-> osu, prf |-> prf, att |-> att]

Further(t) ==
  {Request(t, t.sub, t.osu, t.prf, "open"), Request(t, t.sub, t.osu, "claude", "attach")}
  \cup {Request(t, sub, t.osu, t.prf, "attach") : sub \in People}
  \cup {Request(t, t.sub, osu, t.prf, "attach") : osu \in SessionUsers}

Requests ==
  UNION {Further(tokens[j]) : j \in Issued}
  \cup [sid : {Cardinality(Sessions) + 1} \cap 1..MaxSessions, aud : Hosts, sub : People,
        osu : IF Issued = {} THEN {"u1"} ELSE SessionUsers, prf : {"shell"}, att : {"open"}]

\* Who may make a token for the relay's own key: the relay, another instance that has
\* the server's key, or the server itself. "" is nobody: the token is for a device.
Forgers ==
  {""} \cup (IF "forgery" \in Faults THEN {"relay", "another"} ELSE {})
       \cup (IF "evil_signer" \in Faults THEN {"server"} ELSE {})

\* The grant names the static key s. An honest device sends message 1 at once.
Issue(request, exp, s, forger) ==
  LET j  == Len(tokens) + 1
      t  == [sid |-> request.sid, aud |-> request.aud, sub |-> request.sub, osu |-> request.osu,
             prf |-> request.prf, att |-> request.att, jti |-> j, exp |-> exp, wdi |-> NoIndex, own |-> FALSE,
             cek    |-> IF forger = "" THEN DeviceKey(j) ELSE "relay",
             signer |-> IF forger = "relay" THEN "relay" ELSE "server",
             iss    |-> IF forger = "another" THEN "another" ELSE "instance"]
      m1 == Message1(DeviceKey(j), s, Prologue(t.sid, t.aud), j)
  IN  /\ j <= MaxTokens
      /\ tokens' = Append(tokens, t) /\ uses' = Append(uses, 0)
      /\ IF t.sub \in Insiders \/ forger # "" THEN UNCHANGED <<device, net>>
         ELSE /\ device' = device @@ (j :> [phase |-> "waiting", key |-> Key(m1, "none"),
                                            sent |-> <<>>, got |-> <<>>])
              /\ net' = [net EXCEPT !.message1 = @ \cup {m1}]
      /\ step' = [do |-> "Issue", jti |-> j, exp |-> exp, s |-> s, forger |-> forger] @@ request
      /\ UNCHANGED <<host, channels, stolen, starts, settled>>

-----------------------------------------------------------------------------
(* An honest device. Here and on the host, a message that does not decrypt *)
(* changes nothing. Real channels fail for good (CHN-11), which leaves the *)
(* relay less than the model allows it.                                    *)

DeviceFinish(j, key) ==
  LET ok == key.m1 = device[j].key.m1 IN                             \* CHN-5
  /\ device[j].phase = "waiting"
  /\ device' = IF ok THEN [device EXCEPT ![j].phase = "open", ![j].key = key] ELSE device
  /\ step' = [do |-> "DeviceFinish", jti |-> j, channel |-> key.f, ok |-> ok]
  /\ UNCHANGED <<tokens, host, channels, net, stolen, uses, starts, settled>>

DeviceSend(j) ==
  LET frame == Frame(device[j].key, "device", Len(device[j].sent), DeviceKey(j)) IN
  /\ device[j].phase = "open" /\ frame.n < MaxFrames
  /\ device' = [device EXCEPT ![j].sent = Append(@, frame.body)]
  /\ net' = [net EXCEPT !.frames = @ \cup {frame}]
  /\ step' = [do |-> "DeviceSend", jti |-> j]
  /\ UNCHANGED <<tokens, host, channels, stolen, uses, starts, settled>>

DeviceReceive(j, frame) ==
  LET ok == Decrypts(frame, device[j].key, "host", device[j].got) IN
  /\ device[j].phase = "open" /\ (ok => Len(device[j].got) < MaxFrames)
  /\ device' = IF ok THEN [device EXCEPT ![j].got = Append(@, frame.body)] ELSE device
  /\ step' = [do |-> "DeviceReceive", jti |-> j, frame |-> Name(frame), ok |-> ok]
  /\ UNCHANGED <<tokens, host, channels, net, stolen, uses, starts, settled>>

-----------------------------------------------------------------------------
(* A host.                                                                 *)

\* The PTY of channel c starts, or passes to c from the channel that had it.
Run(h, c, others) ==
  /\ host' = [host EXCEPT ![h.id] = AfterStart(h, c.token)]
  /\ channels' = {o \in others : ~(o.running /\ o.host = c.host /\ o.sid = c.sid)}
                   \cup {[c EXCEPT !.running = TRUE]}
  /\ starts' = starts \cup {[host |-> c.host, token |-> c.token, key |-> c.key]}

\* Message 1 arrives on the data connection of session sid.
Present(h, sid, m1) ==
  LET t     == tokens[m1.jti]
      check == IF m1.s = h /\ m1.prologue = Prologue(sid, h)         \* ADM-1
               THEN Failed(host[h], sid, t, m1.e) ELSE 1
      after == AfterPresent(host[h], t, check)
      key   == Key(m1, ResponderKey(t.jti, uses[t.jti] + 1))
      c     == [host |-> h, sid |-> sid, token |-> t, key |-> key,
                running |-> FALSE, sent |-> <<>>, got |-> <<>>]
  IN  /\ uses[t.jti] < 2   \* a bound for the configs that let a token in again
      /\ step' = [do |-> "Present", host |-> h, sid |-> sid, m1 |-> m1, answer |-> Answer(check)]
      /\ IF check # 0
         THEN /\ host' = [host EXCEPT ![h] = after]                  \* ADM-14
              /\ UNCHANGED <<channels, net, uses, starts>>
         ELSE /\ uses' = [uses EXCEPT ![t.jti] = @ + 1]
              /\ net' = [net EXCEPT !.message2 = @ \cup {[key |-> key, host |-> h, sid |-> sid]}]
              /\ IF On("start")                                      \* ADM-18
                 THEN /\ host' = [host EXCEPT ![h] = after]
                      /\ channels' = channels \cup {c} /\ UNCHANGED starts
                 ELSE Run(after, c, channels)
      /\ UNCHANGED <<tokens, device, stolen, settled>>

HostReceive(c, frame) ==
  LET check == IF ~Decrypts(frame, c.key, "device", c.got) THEN 1
               ELSE IF c.running THEN 0 ELSE FailedAtStart(host[c.host], c.token)
      next  == [c EXCEPT !.got = Append(@, frame.body)]
  IN  /\ check = 0 => Len(c.got) < MaxFrames
      /\ step' = [do |-> "HostReceive", channel |-> c.key.f, frame |-> Name(frame), ok |-> check = 0]
      /\ CASE check # 0 -> UNCHANGED <<host, channels, starts>>
           [] check = 0 /\ c.running  -> /\ channels' = (channels \ {c}) \cup {next}
                                         /\ UNCHANGED <<host, starts>>
           [] check = 0 /\ ~c.running -> Run(host[c.host], next, channels \ {c})
      /\ UNCHANGED <<tokens, device, net, stolen, uses, settled>>

HostSend(c) ==
  LET frame == Frame(c.key, "host", Len(c.sent), c.key.f) IN
  /\ c.running /\ frame.n < MaxFrames
  /\ channels' = (channels \ {c}) \cup {[c EXCEPT !.sent = Append(@, frame.body)]}
  /\ net' = [net EXCEPT !.frames = @ \cup {frame}]
  /\ step' = [do |-> "HostSend", channel |-> c.key.f]
  /\ UNCHANGED <<tokens, device, host, stolen, uses, starts, settled>>

\* A step that changes host h's record, and closes some of its channels.
Becomes(h, record, closed, what) ==
  /\ host' = [host EXCEPT ![h] = record]
  /\ channels' = channels \ {c \in closed : c.host = h}
  /\ step' = what @@ [host |-> h]
  /\ UNCHANGED <<tokens, device, net, stolen, uses, starts, settled>>

\* For whatever reason: exit, close, a failed channel, a limit, a revocation.
End(h, sid) ==
  Becomes(h, AfterEnd(host[h], sid), {c \in channels : c.sid = sid}, [do |-> "End", sid |-> sid])
Forget(h) == Becomes(h, AfterForget(host[h]), {}, [do |-> "Forget"])
SetClock(h, now) == Becomes(h, [host[h] EXCEPT !.clock = now], {}, [do |-> "SetClock", now |-> now])

-----------------------------------------------------------------------------
(* Faults.                                                                 *)

Restart(h) == "restart" \in Faults /\ Becomes(h, AfterRestart(host[h]), channels, [do |-> "Restart"])

ClockValues(h) == {n \in 0..MaxClock : n = host[h].clock + 1 \/ ("clock_back" \in Faults /\ n < host[h].clock)}

GrowLeeway(h) ==
  /\ "leeway_grows" \in Faults /\ host[h].leeway = Leeway
  /\ Becomes(h, [host[h] EXCEPT !.leeway = @ + 1], {}, [do |-> "SetLeeway", leeway |-> Leeway + 1])

GrantedKeys(h) == IF "evil_server" \in Faults THEN {h, "relay"} ELSE {h}

StealKey(h) ==
  /\ "key_theft" \in Faults /\ stolen = {}
  /\ stolen' = {h}
  /\ settled' = {device[j].key : j \in {i \in DOMAIN device : device[i].phase = "open"}}
  /\ step' = [do |-> "StealKey", host |-> h]
  /\ UNCHANGED <<tokens, device, host, channels, net, uses, starts>>

-----------------------------------------------------------------------------
ServerStep == \E r \in Requests, exp \in Expiries, forger \in Forgers : \E s \in GrantedKeys(r.aud) : Issue(r, exp, s, forger)

DeviceStep == \E j \in DOMAIN device :
  \/ \E key \in {m.key : m \in net.message2} \cup ForgedMessage2s(device[j].key.m1) : DeviceFinish(j, key)
  \/ DeviceSend(j)
  \/ \E frame \in net.frames \cup ForgedFrames(device[j].key, "host", device[j].got) : DeviceReceive(j, frame)

PresentStep == \E h \in Hosts, sid \in Sessions :
  \E m1 \in net.message1 \cup ForgedMessage1s(h, sid) : Present(h, sid, m1)

ChannelStep == \E c \in channels :
  \/ \E frame \in net.frames \cup ForgedFrames(c.key, "device", c.got) : HostReceive(c, frame)
  \/ HostSend(c)

HostStep == \E h \in Hosts :
  \/ \E sid \in {c.sid : c \in {o \in channels : o.host = h}} : End(h, sid)
  \/ \E now \in ClockValues(h) : SetClock(h, now)
  \/ Forget(h) \/ Restart(h) \/ GrowLeeway(h) \/ StealKey(h)

Next == ServerStep \/ DeviceStep \/ PresentStep \/ ChannelStep \/ HostStep

Spec == Init /\ [][Next]_vars

-----------------------------------------------------------------------------
(* Properties.                                                             *)

Honest(t) == t.sub \notin Insiders
IsPrefix(a, b) == Len(a) <= Len(b) /\ a = SubSeq(b, 1, Len(a))

\* ADM-4, ADM-15, ADM-16, ADM-17: over all hosts and all time.
AdmittedOnce == \A j \in Issued : uses[j] <= 1

\* ADM-3: by the clock and the leeway that the host has at that moment.
AdmittedInTime == [][\A j \in Issued : uses'[j] > uses[j] =>
  host[step'.host].clock < tokens[j].exp + host[step'.host].leeway]_View

\* ADM-2, ADM-12, TOK-8
AdmittedIsGenuine == \A j \in Issued : uses[j] > 0 => tokens[j].signer = "server" /\ tokens[j].iss = "instance"

\* ADM-6: an attach gets only a PTY that the same person opened, as the same user and with the same profile.
AttachIsOwn == \A c \in channels : c.running =>
  \E p \in PtysOf(host[c.host], c.sid) : p.sub = c.token.sub /\ p.osu = c.token.osu /\ p.prf = c.token.prf

\* CHN-2, ADM-1, ADM-2: the intended host holds this key, for this session.
Agreement == \A j \in DOMAIN device : device[j].phase = "open" =>
  [key |-> device[j].key, host |-> tokens[j].aud, sid |-> tokens[j].sid] \in net.message2

\* ADM-5: the channel is that of the key that the server authorized.
PtyForKeyHolder == \A s \in starts : s.key.m1.e = s.token.cek /\ (Honest(s.token) => ~Knows(s.key))

\* ADM-18: that person's device has sent start on this very channel.
PtyAfterStart == \A s \in starts : Honest(s.token) =>
  device[s.token.jti].key = s.key /\ device[s.token.jti].sent # <<>>

\* ADM-2
PtyOnGrantedHost == \A s \in starts : s.host = s.token.aud

\* ADM-6, ADM-20
OnePtyPerSession == \A h \in Hosts : \A p, q \in host[h].ptys : p.sid = q.sid => p = q

\* ADM-20: nor one after another. This holds only while the host does not restart.
OnePtyEver == \A a, b \in starts :
  a.token.sid = b.token.sid /\ a.token.att = "open" /\ b.token.att = "open" => a = b

\* ADM-9, ADM-21: over all time, a session user serves one person.
OwnSessionUser == \A a, b \in starts :
  a.host = b.host /\ a.token.osu = b.token.osu => a.token.sub = b.token.sub

\* CHN-1: the relay reads no frame of an honest person's session.
Secrecy == \A frame \in net.frames : Honest(tokens[frame.key.m1.jti]) => ~Knows(frame.key)

Written(key, from, writer) ==
  [n \in 1..Cardinality({f \in net.frames : f.key = key /\ f.from = from}) |-> <<writer, n - 1>>]

\* CHN-8, CHN-10: each side has accepted a prefix of what the other side wrote.
FramesArePrefix ==
  /\ \A c \in channels : Honest(c.token) => IsPrefix(c.got, Written(c.key, "device", c.token.cek))
  /\ \A j \in DOMAIN device : IsPrefix(device[j].got, Written(device[j].key, "host", device[j].key.f))

\* CHN-7: forward secrecy, for frames sent before or after the theft.
SettledStaySecret == \A frame \in net.frames : frame.key \in settled => ~Knows(frame.key)

(* Claims that are meant to be false.                                      *)

Message1StaysSealed == \A m1 \in net.message1 : ~Opens(m1)

FloorRefusesOnlySpent == \A j \in Issued : LET t == tokens[j] h == host[t.aud] IN
  uses[j] = 0 /\ t.exp <= h.floor => h.clock >= t.exp + h.leeway

NoHonestSession == ~\E c \in channels :
  /\ Honest(c.token) /\ c.token.att = "attach"
  /\ Len(c.got) = MaxFrames /\ device[c.token.jti].got # <<>>
=============================================================================
