-------------------------------- MODULE Lock --------------------------------
(* The extension lock (spec/27), against a server that is the attacker     *)
(* from the first step. It signs any token, makes every session grant,     *)
(* and gives each reader any statement at any time, or never. It knows     *)
(* every opening. It also has the keys of Mallory's device and of her host *)
(* h2, which owners have signed.                                           *)
(*                                                                         *)
(* Assumed: signatures cannot be forged, hashes do not collide, a channel  *)
(* joins the holders of its two keys and nobody else (proofs/lock.pv),     *)
(* and host and device have a true clock.                                  *)
EXTENDS LockTrust, TLC

CONSTANTS
  Modes,      \* how root may have set up h1: "locked", "console" or "unlocked"
  Readers,    \* who is given further statements: "h1", "alice", and the owners "k1" and "k2"
  Acts,       \* what owners may sign further, by its name in Act
  May,        \* which of "join", "restart", "forge", "lock" and "steal" can happen
  MaxSigned, MaxWishes, MaxDials, MaxClock

\* A mistyped name would remove nothing, and the defence would seem needless.
ASSUME \A name \in Without : Assert(name \in
  {"statement_signature", "seq", "prev", "signer", "one_name", "cascade", "code", "store", "keep", "remember",
   "token_ext", "opening_signature", "hsh", "log", "device", "expired", "account", "start", "nonce", "end",
   "host_key", "host_name", "host_expired", "answer"}, <<"Lock.tla has no defence", name>>)

VARIABLES
  mode,
  signed,     \* history: what owners have signed. A statement's place here is its hash
  trust,      \* of each reader
  clock,
  wish,       \* what Alice has last asked her device for
  sent,       \* the channels on which her device has sent an opening. A channel's place here is its hash
  pending,    \* those of them on which h1 has yet to read it
  session,    \* the one session of h1
  step

View == <<mode, signed, trust, clock, wish, sent, pending, session>>
vars == <<View, step>>

-----------------------------------------------------------------------------
Device(code, sub, accounts, exp) == [kind |-> "sign_device", code |-> code, sub |-> sub, accounts |-> accounts, exp |-> exp]
Host(name, key, exp) == [kind |-> "sign_host", name |-> name, id |-> name, key |-> key, exp |-> exp, exposed |-> FALSE]
Anywhere(osu) == [osu |-> osu, host |-> none]

\* On her own host Mallory has an account with the name that Alice has everywhere.
Mallory(exp) == Device("mallory", "mallory", <<[osu |-> "ada", host |-> "h2"], Anywhere("mal")>>, exp)

Act(name) ==
  CASE name = "revoke"      -> [kind |-> "revoke_device", code |-> "mallory"]
    [] name = "renew"       -> Mallory(2)
    [] name = "remove_key"  -> [kind |-> "remove_key", code |-> "k2"]
    [] name = "revoke_host" -> [kind |-> "revoke_host", name |-> "h2"]
    [] name = "borrow"      -> Host("h2", "h1", 2)      \* Mallory gives h1's fingerprint as that of her host
    [] name = "expose"      -> [Host("h1", "h1", 2) EXCEPT !.exposed = TRUE]

Statement(key, seq, prev, hash, act) == [key |-> key, genuine |-> TRUE, seq |-> seq, prev |-> prev, hash |-> hash, act |-> act]
Following(t, key, hash, act) == Statement(key, Len(t.log) + 1, HeadOf(t), hash, act)

\* The log at the beginning. The lock code is that of its last statement.
Given == <<
  Statement("k1", 1, 0, 1, [kind |-> "add_key", code |-> "k1"]),
  Statement("k1", 2, 1, 2, [kind |-> "add_key", code |-> "k2"]),
  Statement("k1", 3, 2, 3, Device("alice", "alice", <<Anywhere("ada")>>, 2)),
  Statement("k1", 4, 3, 4, Host("h1", "h1", 2)),
  Statement("k2", 5, 4, 5, Host("h2", "h2", 1)),
  Statement("k2", 6, 5, 6, Mallory(1))>>
Code == Len(Given)

\* What the server would like an owner to sign, and a log of its own. Its statements have hashes above 100.
Intrusion == Device("server", "alice", <<Anywhere("ada")>>, 2)
Foreign == <<Statement("server", 1, 0, 101, [kind |-> "add_key", code |-> "server"]), Statement("server", 2, 101, 102, Intrusion)>>

RECURSIVE Read(_, _)
Read(t, log) == IF log = <<>> THEN t ELSE Read(AfterStatement(t, Head(log)), Tail(log))
AtCode == Read(NoTrust, Given)
AtForeign == Read(NoTrust, Foreign)

NoSession == [running |-> FALSE]
NoWish == [n |-> 0]

Init ==
  /\ mode = none /\ signed = <<>> /\ trust = [r \in {"h1", "alice", "k1", "k2"} |-> NoTrust] /\ clock = 0
  /\ wish = NoWish /\ sent = <<>> /\ pending = {} /\ session = NoSession /\ step = [do |-> "Init"]

Found == \E m \in Modes :
  /\ mode' = m /\ signed' = Given
  /\ trust' = [r \in DOMAIN trust |-> IF "join" \in May /\ r \in Readers \ {"k1", "k2"} THEN NoTrust ELSE AtCode]
  /\ step' = [do |-> "Found", mode |-> m, log |-> Given, joined |-> "join" \notin May]
  /\ UNCHANGED <<clock, wish, sent, pending, session>>

-----------------------------------------------------------------------------
\* LCK-17
Judged(m, t, now) ==
  IF ~session.running \/ m = "unlocked" \/ ~On("end") THEN session
  ELSE IF session.device = none THEN (IF m = "console" THEN session ELSE NoSession)
  ELSE IF DeviceFault(t, session.device, session.token, "h1", now) = "" THEN session ELSE NoSession

Trusts(r, t) == trust' = [trust EXCEPT ![r] = t] /\ session' = Judged(mode, trust'["h1"], clock)

\* LCK-23: an owner remembers what she has signed, whatever the server answers.
Sign == \E k \in Readers \cap {"k1", "k2"}, name \in Acts, remembered \in {TRUE, On("remember")} :
  LET s == Following(trust[k], k, Len(signed) + 1, Act(name)) IN
  /\ Len(signed) < Code + MaxSigned
  /\ signed' = Append(signed, s)
  /\ Trusts(k, IF remembered THEN AfterStatement(trust[k], s) ELSE trust[k])
  /\ step' = [do |-> "Sign", statement |-> s, remembered |-> remembered]
  /\ UNCHANGED <<mode, clock, wish, sent, pending>>

\* The server has k2 from the moment at which an owner sees cause to remove it.
Stolen == IF "steal" \in May /\ \E h \in DOMAIN signed : signed[h].act = Act("remove_key") THEN {"k2"} ELSE {}

Forgeries(t) ==
  IF "forge" \notin May \/ HeadOf(t) > 100 THEN {}
  ELSE {[Following(t, key, 101 + Len(t.log), Intrusion) EXCEPT !.genuine = key \in {"server"} \cup Stolen] : key \in {"server", "k1", "k2"}}

Deliver == \E r \in Readers : \E s \in {signed[h] : h \in Code..Len(signed)} \cup Forgeries(trust[r]) :
  /\ trust[r] # NoTrust /\ Len(trust[r].log) <= Code + MaxSigned
  /\ Trusts(r, AfterStatement(trust[r], s))
  /\ step' = [do |-> "Deliver", reader |-> r, statement |-> s, fault |-> StatementFault(trust[r], s)]
  /\ UNCHANGED <<mode, signed, clock, wish, sent, pending>>

\* LCK-6: root or Alice types the lock code, perhaps not for the first time, and the server picks the log.
Join == "join" \in May /\ \E r \in Readers \ {"k1", "k2"}, log \in {Given, Foreign} :
  LET t == IF log = Given THEN AtCode ELSE AtForeign
      ok == (On("code") => Code \in Hashes(t)) /\ (On("keep") => Code \notin Hashes(trust[r]))
  IN  /\ Trusts(r, IF ok THEN t ELSE trust[r])
      /\ step' = [do |-> "Join", reader |-> r, log |-> log, ok |-> ok]
      /\ UNCHANGED <<mode, signed, clock, wish, sent, pending>>

\* LCK-7
Restart ==
  /\ "restart" \in May
  /\ trust' = IF On("store") THEN trust ELSE [trust EXCEPT !["h1"] = AtCode]
  /\ session' = NoSession /\ pending' = {} /\ step' = [do |-> "Restart"]
  /\ UNCHANGED <<mode, signed, clock, wish, sent>>

Tick ==
  /\ clock < MaxClock /\ clock' = clock + 1
  /\ session' = Judged(mode, trust["h1"], clock') /\ step' = [do |-> "Tick"]
  /\ UNCHANGED <<mode, signed, trust, wish, sent, pending>>

RootLocks ==
  /\ "lock" \in May /\ mode # "locked" /\ mode' = "locked"
  /\ session' = Judged(mode', trust["h1"], clock) /\ pending' = {} /\ step' = [do |-> "RootLocks"]
  /\ UNCHANGED <<signed, trust, clock, wish, sent>>

-----------------------------------------------------------------------------
\* lock says whether the token's ext has that name.
Token(sub, osu, att) == [sub |-> sub, osu |-> osu, att |-> att, prf |-> "shell", lock |-> TRUE]
Honest == Token("alice", "ada", "open")
Tokens ==
  UNION {{Token("alice", "ada", att), Token("mallory", "mal", att), Token("mallory", "ada", att),
          [Token("alice", "ada", att) EXCEPT !.lock = FALSE]} : att \in {"open", "attach"}}
  \cup {[Honest EXCEPT !.prf = "other"]}

\* LCK-14, LCK-15: whether h1 answers message 1, and with what. Of the checks of spec/07 only ADM-6 is
\* here, in Fits, since the server could pass the others.
Answers(token) == mode = "locked" /\ On("token_ext") => token.lock
Answer(token) == [lock |-> mode # "unlocked" /\ token.lock, console |-> mode = "console" /\ token.lock]
Fits(token) ==
  IF token.att = "open" THEN ~session.running
  ELSE session.running /\ \A claim \in {"sub", "osu", "prf"} : session.token[claim] = token[claim]

\* h1 reads the opening and start. who holds the other end of the channel.
Starts(action, who, hsh, token, o) ==
  LET checked == Answer(token).lock
      channel == [hsh |-> hsh, token |-> token, started |-> IF session.running THEN session.nonce ELSE 0]
      fault == IF ~Answers(token) THEN "token" ELSE IF checked THEN OpeningFault(trust["h1"], o, channel, "h1", clock) ELSE ""
      device == IF checked THEN o.key ELSE none
  IN  /\ Fits(token)
      /\ session' = IF fault # "" THEN session
                    ELSE IF token.att = "attach" THEN [session EXCEPT !.device = device]
                    ELSE [running |-> TRUE, token |-> token, device |-> device, nonce |-> IF checked THEN o.nonce ELSE 0]
      /\ step' = [do |-> action, who |-> who, channel |-> channel, opening |-> o, fault |-> fault]

Opening(key, hsh, t, nonce, start) ==
  [key |-> key, genuine |-> TRUE, hsh |-> hsh, seq |-> Len(t.log), head |-> HeadOf(t), nonce |-> nonce, start |-> start]

Wish == \E att \in {"open", "attach"}, name \in {"h1", "h2"} :
  /\ wish.n < MaxWishes /\ (name = "h2" => att = "open")
  /\ wish' = [n |-> wish.n + 1, att |-> att, name |-> name, heard |-> FALSE]
  /\ step' = [do |-> "Wish", att |-> att, name |-> name]
  /\ UNCHANGED <<mode, signed, trust, clock, sent, pending, session>>

\* Alice's device takes a session grant, shakes hands with whoever has its key, and sends its opening (LCK-10).
\* With any key but h1's that is the server, which gives the answer that she wants.
Dial == wish # NoWish /\ Len(sent) < MaxDials /\ \E grant \in [id : {"h1", "h2"}, key : {"h1", "h2", "server"}] :
  \E token \in IF grant = [id |-> "h1", key |-> "h1"] THEN Tokens ELSE {Honest} :
  LET entries == HostEntries(trust["alice"], wish.name, grant, clock)
      answer == IF grant.key = "h1" THEN Answer(token) ELSE [lock |-> TRUE, console |-> FALSE]
      fault == IF entries = {} THEN "host" ELSE IF \E e \in entries : TakesAnswer(e, answer) THEN "" ELSE "answer"
      opens == wish.att = "open"
      o == Opening("alice", Len(sent) + 1, trust["alice"], IF opens THEN wish.n ELSE 0, IF opens /\ ~wish.heard THEN "shell" ELSE none)
  IN  /\ grant.key = "h1" => Answers(token)
      /\ sent' = IF fault = "" THEN Append(sent, [wish |-> wish, token |-> token, opening |-> o]) ELSE sent
      /\ pending' = IF fault = "" /\ grant.key = "h1" THEN pending \cup {o.hsh} ELSE pending
      /\ step' = [do |-> "Dial", name |-> wish.name, grant |-> grant, answer |-> answer, fault |-> fault]
      /\ UNCHANGED <<mode, signed, trust, clock, wish, session>>

\* The server lets the host's first frame through, or not.
Start == \E c \in pending :
  /\ Starts("Start", "alice", c, sent[c].token, sent[c].opening)
  /\ pending' = pending \ {c}
  /\ \E heard \in BOOLEAN : wish' = IF heard /\ step'.fault = "" /\ sent[c].wish.n = wish.n THEN [wish EXCEPT !.heard = TRUE] ELSE wish
  /\ UNCHANGED <<mode, signed, trust, clock, sent>>

\* The server makes a channel of its own, whose hash is 100. It signs with a key that it has, claims
\* Alice's key, or repeats one of her openings.
Intrude == trust["h1"] # NoTrust /\ \E token \in {t \in Tokens : Fits(t)} :
  LET own(key) == [Opening(key, 100, trust["h1"], IF token.att = "open" THEN 100 ELSE 0, IF token.att = "open" THEN token.prf ELSE none)
                   EXCEPT !.genuine = key # "alice"]
  IN  \E o \in {own("server"), own("mallory"), own("alice")} \cup {sent[c].opening : c \in DOMAIN sent} :
        /\ Starts("Intrude", "server", 100, token, o)
        /\ UNCHANGED <<mode, signed, trust, clock, wish, sent, pending>>

Next == IF mode = none THEN Found ELSE Sign \/ Deliver \/ Join \/ Restart \/ Tick \/ RootLocks \/ Wish \/ Dial \/ Start \/ Intrude

Spec == Init /\ [][Next]_vars

-----------------------------------------------------------------------------
(* The properties speak of what owners have signed, and not of trust.      *)

Began == step'.do \in {"Start", "Intrude"} /\ step'.fault = ""
Reached == step'.do = "Dial" /\ step'.fault = ""
KeysOf(who) == IF who = "alice" THEN {"alice"} ELSE {"server", "mallory"}

Admits(a, devices, token) ==
  /\ a.kind = "sign_device" /\ a.code \in devices /\ a.sub = token.sub /\ clock < a.exp
  /\ \E i \in DOMAIN a.accounts : a.accounts[i].osu = token.osu /\ a.accounts[i].host \in {none, "h1"}

\* An owner has signed a statement whose act satisfies P, and has withdrawn it by none of these statements.
Stands(P(_), hashes) == \E h \in DOMAIN signed :
  LET s == signed[h] IN
  /\ P(s.act)
  /\ ~\E later \in hashes \cap DOMAIN signed :
        LET a == signed[later].act IN
        /\ signed[later].seq > s.seq
        /\ \/ a.kind = "remove_key" /\ a.code = s.key
           \/ a.kind = "revoke_device" /\ s.act.kind = "sign_device" /\ a.code = s.act.code
           \/ a.kind = "revoke_host" /\ s.act.kind = "sign_host" /\ a.name = s.act.name

BeganDespite(hashes) == Stands(LAMBDA a : Admits(a, KeysOf(step'.who), step'.channel.token), hashes)

\* LCK-14, LCK-16: each PTY and attach answers an opening that was signed for that very channel, by a
\* device that an owner has signed for that account on this host, and whose time has not run out.
StartIsSigned == [][Began =>
  /\ BeganDespite({})
  /\ step'.opening.genuine /\ step'.opening.key \in KeysOf(step'.who) /\ step'.opening.hsh = step'.channel.hsh]_vars

\* LCK-10, LCK-16: Alice gets the program that she asked for, or the one that the same wish has started, or she asked to attach.
AsWished == [][Began /\ step'.who = "alice" =>
  LET w == sent[step'.channel.hsh].wish IN
  IF step'.channel.token.att = "open" THEN w.att = "open" /\ ~w.heard /\ step'.channel.token.prf = "shell"
  ELSE w.att = "attach" \/ session.nonce = w.n]_vars

\* LCK-5, LCK-16: no device gets in whose revocation the host has applied, or the removal of the key that signed it.
RevokedStaysOut == [][Began => BeganDespite(Hashes(trust["h1"]))]_vars

\* LCK-17: nor does it keep a session, after that or after its expiry.
SessionsAreSigned == mode = "locked" /\ session.running =>
  Stands(LAMBDA a : Admits(a, {session.device}, session.token), Hashes(trust["h1"]))

\* LCK-16: Alice gets in only where the host has every statement that her device had.
WithholdingShows == [][Began /\ step'.who = "alice" => step'.opening.head \in Hashes(trust["h1"])]_vars

\* LCK-12: her device sends frames only to a key that an owner has signed under the name that she asked for.
HostIsSigned == [][Reached =>
  Stands(LAMBDA a : a.kind = "sign_host" /\ a.name = wish.name /\ a.key = step'.grant.key /\ clock < a.exp, Hashes(trust["alice"]))]_vars

\* LCK-13: and not to a host on which the server can open, unless an owner has accepted that.
NoDowngrade == [][Reached /\ step'.grant.key = "h1" =>
  mode = "locked" \/ \E h \in DOMAIN signed : signed[h].act = Act("expose")]_vars

\* LCK-2, LCK-4, LCK-6: trust comes from owners' signatures alone.
TrustIsOwners == \A r \in DOMAIN trust : Hashes(trust[r]) \subseteq DOMAIN signed

Removed(key, hashes) == \E h \in hashes \cap DOMAIN signed : signed[h].act = [kind |-> "remove_key", code |-> key]

\* LCK-4: a key signs nothing more for a reader that has applied its removal.
RemovedKeyIsVoid == [][step'.do = "Deliver" /\ step'.fault = 0 => ~Removed(step'.statement.key, Hashes(trust[step'.reader]))]_vars

\* LCK-3: a reader's log is the one that the signer of its last statement had, with nothing left out, repeated or mixed in.
WholeLog == \A r \in DOMAIN trust : \A i \in DOMAIN trust[r].log :
  LET log == trust[r].log IN log[i] \in DOMAIN signed => signed[log[i]].seq = i /\ signed[log[i]].prev = IF i = 1 THEN 0 ELSE log[i - 1]

\* LCK-6, LCK-7: a reader's log only grows.
NoRollback == [][\A r \in DOMAIN trust : \A i \in DOMAIN trust[r].log : i \in DOMAIN trust'[r].log /\ trust'[r].log[i] = trust[r].log[i]]_vars

\* LCK-23: the server cannot give the host one statement of an owner's in place of another of hers, such as a revocation.
OneBranchEach == \A h \in Hashes(trust["h1"]) \cap DOMAIN signed : \A other \in DOMAIN signed :
  signed[other].key = signed[h].key /\ signed[other].seq = signed[h].seq => other = h

-----------------------------------------------------------------------------
(* These are false.                                                        *)

\* Alice attaches again by herself to the program that she has opened.
NoHonestSession == [][~(Began /\ step'.who = "alice" /\ step'.channel.token.att = "attach" /\ step'.opening.nonce # 0)]_vars

\* LCK-19: a revocation counts from the moment at which it is signed.
RevokedAtOnce == [][Began => BeganDespite(DOMAIN signed)]_vars
=============================================================================
