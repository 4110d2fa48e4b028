--------------------------- MODULE AdmissionEdges ---------------------------
(* One host of Admission.tla, and anyone who presents it the Offers in any *)
(* order. TLC prints every transition, for the Go tests and the vectors.   *)
EXTENDS Admission, FiniteSets, TLC

CONSTANTS Offers, Clocks, Leeways, ServerHost, MaxSpent

VARIABLES h, waiting, step   \* waiting: the admitted tokens whose start has not come
View == <<h, waiting>>

\* A token, and the session `on` whose data connection brings it with the key e.
Good == [signer |-> "server", iss |-> "instance", aud |-> "h1", sid |-> 1, on |-> 1,
         jti |-> 1, exp |-> 1, cek |-> "e1", e |-> "e1", sub |-> "alice", osu |-> "u1",
         prf |-> "shell", wdi |-> NoIndex, own |-> TRUE, att |-> "open"]

\* One good token, and a second with any one or two of these changes.
Changes ==
  {[signer |-> "relay"], [iss |-> "another"], [aud |-> "h2"], [on |-> 1], [exp |-> -1],
   [jti |-> 1], [e |-> "relay"], [att |-> "attach"], [sid |-> 1, on |-> 1],
   [sid |-> 1, on |-> 1, att |-> "attach"], [prf |-> "unknown"], [prf |-> "claude"],
   [osu |-> "unknown"], [osu |-> "u2"], [sub |-> "bob"], [wdi |-> 0],
   [prf |-> "claude", wdi |-> 1], [own |-> FALSE]}
Second == [jti |-> 2, sid |-> 2, on |-> 2] @@ Good
SingleOffers == {Good} \cup {a @@ Second : a \in Changes \cup
  {[sub |-> "bob", osu |-> "u2"], [prf |-> "claude", wdi |-> 0], [prf |-> "claude", att |-> "attach", jti |-> 3]}}
OrderOffers == {Good} \cup {a @@ b @@ Second : a, b \in Changes}

SessionOffers ==
  {change @@ Good : change \in
     {[jti |-> 1], [jti |-> 2], [jti |-> 3, att |-> "attach"],
      [jti |-> 4, sid |-> 2, on |-> 2, sub |-> "bob"],
      [jti |-> 5, sid |-> 2, on |-> 2, sub |-> "bob", osu |-> "u2"]}}

TimeOffers ==
  {[e |-> e] @@ change @@ Good : e \in {"e1", "relay"},
     change \in {[jti |-> 1], [jti |-> 2], [jti |-> 3, exp |-> 2]}}

Init == /\ h \in {[NewHost("h1", 1) EXCEPT !.serverHost = b] : b \in ServerHost}
        /\ waiting = {} /\ step = [do |-> "Init"]

\* Where time passes no PTY starts, which keeps that graph small.
Timeless == Clocks = {0}

Present(t) ==
  LET check == Failed(h, t.on, t, t.e) IN
  /\ Cardinality(h.spent) < MaxSpent
  /\ h' = AfterPresent(h, t, check)
  /\ waiting' = IF check = 0 /\ Timeless THEN {w \in waiting : w.sid # t.sid} \cup {t} ELSE waiting
  /\ step' = [do |-> "Present", token |-> t, check |-> check, answer |-> Answer(check)]

Start(t) ==
  LET check == FailedAtStart(h, t) IN
  /\ h' = IF check = 0 THEN AfterStart(h, t) ELSE h
  /\ waiting' = waiting \ {t}
  /\ step' = [do |-> "Start", token |-> t, check |-> check, answer |-> Answer(check)]

Becomes(record, what) == h' = record /\ step' = what /\ UNCHANGED waiting

Next ==
  \/ \E t \in Offers : Present(t)
  \/ \E t \in waiting : Start(t)
  \/ \E p \in h.ptys : Becomes(AfterEnd(h, p.sid), [do |-> "End", sid |-> p.sid])
  \/ \E n \in Clocks \ {h.clock} : Becomes([h EXCEPT !.clock = n], [do |-> "SetClock", now |-> n])
  \/ \E n \in Leeways \ {h.leeway} : Becomes([h EXCEPT !.leeway = n], [do |-> "SetLeeway", leeway |-> n])
  \/ Becomes(AfterForget(h), [do |-> "Forget"])
  \/ h' = AfterRestart(h) /\ waiting' = {} /\ step' = [do |-> "Restart"]

Spec == Init /\ [][Next]_<<View, step>>

\* ADM-7, ADM-8, ADM-10, ADM-11: the tokens of Handshake.tla all fit the host's configuration, so that is stated here.
Configured(t) ==
  /\ <<t.prf, t.att, t.wdi>> \in {<<"shell", "open", NoIndex>>, <<"claude", "open", 0>>} \cup (Profiles \X {"attach"} \X {NoIndex})
  /\ t.osu \in SessionUsers /\ (t.own \/ ~h.serverHost)
AdmitsWhatIsConfigured == [][step'.do = "Present" /\ step'.check \in {0, 7, 8, 10, 11} =>
  (step'.check = 0 <=> Configured(step'.token))]_<<View, step>>

\* ADM-2, ADM-12: check 2 refuses exactly the tokens that are not for this data connection.
RefusesStrangers == [][step'.do = "Present" => LET t == step'.token IN
  step'.check = 2 <=> <<t.signer, t.iss, t.aud, t.sid>> # <<"server", "instance", h.id, t.on>>]_<<View, step>>

\* ADM-6, ADM-9: Handshake.tla says whom these checks keep out. They keep out nobody else.
RefusesForCause == [][step'.do = "Present" => LET t == step'.token IN
  /\ step'.check = 6 /\ t.att = "open" => PtysOf(h, t.sid) # {}
  /\ step'.check = 6 /\ t.att = "attach" => <<t.sid, t.sub, t.osu, t.prf>> \notin {<<p.sid, p.sub, p.osu, p.prf>> : p \in h.ptys}
  /\ step'.check = 9 => \E b \in h.bound : b.osu = t.osu /\ b.sub # t.sub]_<<View, step>>

\* ADM-4: a token is spent from check 4 on, and one that fails earlier leaves no trace.
SpentFromCheck4 == [][step'.do = "Present" =>
  IF step'.check \in {2, 3, 4} THEN h' = h ELSE [jti |-> step'.token.jti, exp |-> step'.token.exp] \in h'.spent]_<<View, step>>

Node == [waiting |-> {w.jti : w \in waiting},
         ptys |-> {[sid |-> p.sid, sub |-> p.sub, osu |-> p.osu, prf |-> p.prf] : p \in h.ptys}] @@ h
PrintEdge == PrintT(<<Node, step', Node'>>)
=============================================================================
